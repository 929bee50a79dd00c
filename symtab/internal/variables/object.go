package variables

import (
	"encoding/binary"

	"github.com/symdrop/symdrop/symtab/internal/expression"
)

// An object is a variable or a part of one: the bits of its pieces from offset onward.
type object struct {
	pieces []expression.Piece
	offset uint64
}

func whole(p expression.Piece) object {
	p.Bits = expression.Whole
	return object{pieces: []expression.Piece{p}}
}

func inMemory(address uint64) object { return whole(expression.Piece{Address: address}) }
func holding(bytes []byte) object    { return whole(expression.Piece{Bytes: bytes}) }
func unknown(err error) object       { return whole(expression.Piece{Err: err}) }

// plus returns the part of o that starts this many bytes into it.
func (o object) plus(bytes uint64) object { return object{o.pieces, o.offset + 8*bytes} }

// address returns where o is, if it lies in memory in one piece.
func (o object) address() (uint64, bool) {
	p := o.pieces[0]
	return p.Address + o.offset/8, len(o.pieces) == 1 && p.Bytes == nil && p.Err == nil && p.Skip == 0
}

// absence returns why nothing of o is known, or nil if something may be.
func (o object) absence() error {
	for _, p := range o.pieces {
		if p.Err == nil || len(o.pieces) > 1 && p.Err == expression.ErrSynthetic { //nolint:errorlint // Never wrapped.
			return nil
		}
	}
	return o.pieces[0].Err
}

// bits reads the first count bits of o, up to 64.
func (f *frame) bits(o object, count uint64) (value uint64, err error) {
	if !f.spend(len(o.pieces)) {
		return 0, expression.ErrUnsupported
	}
	var got uint64
	for _, p := range o.pieces {
		// Four bytes at a time leave room in a word for a start inside a byte.
		for got < count && o.offset < p.Bits {
			size := min(count-got, p.Bits-o.offset, 32)
			part, err := f.pieceBits(p, p.Skip+o.offset, size)
			if err != nil {
				return 0, err
			}
			value, got, o.offset = value|part<<got, got+size, o.offset+size
		}
		if got == count {
			return value, nil
		}
		o.offset -= p.Bits
	}
	return 0, expression.ErrOptimizedOut
}

func (f *frame) pieceBits(p expression.Piece, offset, count uint64) (uint64, error) {
	start, size := offset/8, (offset%8+count+7)/8
	var word uint64
	switch {
	case p.Err != nil:
		return 0, p.Err
	case p.Bytes == nil:
		var ok bool
		if word, ok = f.process.Word(p.Address+start, int(size)); !ok {
			return 0, expression.ErrNotInDump
		}
	case start+size > uint64(len(p.Bytes)):
		return 0, expression.ErrOptimizedOut
	default:
		var padded [8]byte
		copy(padded[:], p.Bytes[start:])
		word = binary.LittleEndian.Uint64(padded[:])
	}
	return word >> (offset % 8) & (1<<count - 1), nil
}

// equal reports whether two objects of size bytes have the same content, and are unknown in the same places.
func (f *frame) equal(a, b object, size uint64) bool {
	for at := uint64(0); at < size; at += 4 {
		count := 8 * min(4, size-at)
		left, leftErr := f.bits(a.plus(at), count)
		right, rightErr := f.bits(b.plus(at), count)
		if left != right || leftErr != rightErr || !f.spend(0) { //nolint:errorlint // Never wrapped.
			return false
		}
	}
	return true
}
