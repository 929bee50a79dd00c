package crash

import (
	"errors"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
)

// spaces is a file of spaces that takes no memory.
type spaces struct{}

func (spaces) ReadAt(p []byte, _ int64) (int, error) {
	for filled := copy(p, " "); filled < len(p); {
		filled += copy(p[filled:], p[:filled])
	}
	return len(p), nil
}

func TestTextPastTheLimit(t *testing.T) {
	if _, err := read(input.File{Name: "log", Size: 256<<20 + 1, ReaderAt: spaces{}}, nil); !errors.Is(err, input.ErrLimit) {
		t.Errorf("the error is %v", err)
	}
}
