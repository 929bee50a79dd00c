package factor

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

type blockKind uint8

const (
	unoptimized blockKind = iota
	optimized
	inlineCache
	free
)

var kindNames = [...]string{"unoptimized", "optimized", "inline cache", "free"}

// headerCells lie between a block's start and its entry point.
const headerCells = 4

// A block is a piece of the code heap. Its size includes its header.
type block struct {
	owner        uint64
	offset, size uint32
	frame        uint16
	kind         blockKind
}

// eachBlock streams the code heap, and returns the damage that ended it. The code that visit
// gets runs from the entry point to the block's end, and is valid only during the call.
func (m *image) eachBlock(visit func(b block, code []byte) bool) error {
	r, err := m.open(m.code, m.codeOffset())
	blocks := blockReader{r: r, width: m.width, left: m.code.size}
	for err == nil && blocks.left > 0 {
		var b block
		var code []byte
		if b, code, err = blocks.next(); err == nil {
			b.offset = uint32(m.code.size - blocks.left)
			if blocks.left -= uint64(b.size); !visit(b, code) {
				break
			}
		}
	}
	if err != nil {
		return damageAt("code", m.code, m.codeOffset(), m.code.size-blocks.left, err)
	}
	return nil
}

type blockReader struct {
	r      io.Reader
	width  cellSize
	left   uint64
	buffer []byte
}

func (r *blockReader) next() (b block, code []byte, err error) {
	r.buffer = r.buffer[:0]
	if err := r.read(alignment); err != nil {
		return block{}, nil, err
	}
	first := r.width.cell(r.buffer, 0)
	size, smallest := first&0xfffff8, r.width.times(headerCells)
	b = block{kind: blockKind(first >> 1 & 3), frame: uint16(first >> 20 & 0xff0)}
	isFree := first&1 != 0
	if isFree {
		b, size, smallest = block{kind: free}, first&^7, alignment
	}
	b.size = uint32(size)
	switch {
	case size < smallest || size%alignment != 0:
		return block{}, nil, fmt.Errorf("a block cannot have %d bytes", size)
	case size > r.left:
		return block{}, nil, fmt.Errorf("a block of %d bytes runs past the end of the heap", size)
	case isFree:
		_, err := io.CopyN(io.Discard, r.r, int64(size-alignment))
		return b, nil, err
	case b.kind == free:
		return block{}, nil, errors.New("a block is of an unknown kind")
	}
	if err := r.read(int(size - alignment)); err != nil {
		return block{}, nil, err
	}
	b.owner = r.width.cell(r.buffer, 1)
	return b, r.buffer[smallest:], nil
}

// read appends n bytes to the buffer. A block's size has 24 bits, which bounds n.
func (r *blockReader) read(n int) error {
	have := len(r.buffer)
	r.buffer = slices.Grow(r.buffer, n)[:have+n]
	_, err := io.ReadFull(r.r, r.buffer[have:])
	return err
}
