package decode

import (
	"fmt"

	"github.com/symdrop/symdrop/symtab/input"
)

// Range reads size bytes of f at offset. It checks them against the file's size before
// allocating, since both usually come from the file. what names the range in errors.
func Range(f input.File, offset, size uint64, what string) ([]byte, error) {
	return RangeInto(nil, f, offset, size, what)
}

// RangeInto is Range, and uses room if that is large enough.
func RangeInto(room []byte, f input.File, offset, size uint64, what string) ([]byte, error) {
	if offset > uint64(f.Size) || size > uint64(f.Size)-offset {
		return nil, fmt.Errorf("%s (%d bytes at offset %#x) would run past the end of the file, which has %d bytes",
			what, size, offset, f.Size)
	}
	if size > uint64(cap(room)) || room == nil {
		room = make([]byte, size)
	}
	data := room[:size]
	if n, err := f.ReadAt(data, int64(offset)); n < len(data) {
		return nil, fmt.Errorf("reading %s at offset %#x: %w", what, offset, err)
	}
	return data, nil
}
