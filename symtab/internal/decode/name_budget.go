package decode

import (
	"fmt"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// ErrLongName refuses a name past symtab.MaxName.
var ErrLongName = fmt.Errorf("a name is %w of 1 MiB", input.ErrLimit)

// A NameBudget bounds the names copied out of a file. Symbols may share their text,
// so a small file could otherwise name gigabytes.
type NameBudget struct{ left int64 }

// NewNameBudget returns a budget that is ample for any real file of f's size.
func NewNameBudget(f input.File) NameBudget { return NameBudget{left: 16*f.Size + 1<<20} }

// Spend returns an error for a name that is too long, or once the names together are.
func (b *NameBudget) Spend(name []byte) error {
	if len(name) > symtab.MaxName {
		return ErrLongName
	}
	if b.left -= int64(len(name)); b.left < 0 {
		return fmt.Errorf("its names together are %w of 16 times the file's size", input.ErrLimit)
	}
	return nil
}
