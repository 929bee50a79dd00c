package variables

import (
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// ReadOnly reads the sections of a binary that a process cannot change, where string literals are.
type ReadOnly struct {
	File     input.File
	Sections []symtab.Segment
	// recent holds the bytes from address onward, since a string is read one character at a time.
	recent  []byte
	address uint64
}

// Constant implements a method of machine.Image.
func (r *ReadOnly) Constant(address uint64, size int) (uint64, bool) {
	const readAhead = 512
	if at := address - r.address; at >= uint64(len(r.recent)) || at+uint64(size) > uint64(len(r.recent)) {
		r.recent, r.address = nil, address
		for _, s := range r.Sections {
			if at := address - s.Address; at < s.Size {
				// What a cut file lacks is simply not there.
				r.recent, _ = decode.Range(r.File, s.Offset+at, min(readAhead, s.Size-at), "read-only data")
				break
			}
		}
	}
	b := decode.Buffer{Data: r.recent, Pos: int(address - r.address)}
	return b.Uint(size), b.Err == nil
}
