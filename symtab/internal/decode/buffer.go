// Package decode reads binary structures from raw bytes without allocating.
package decode

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
)

// A Buffer reads Data from Pos onward. It keeps its first error and then reads zeros,
// so a decoder reads straight through and checks Err once.
type Buffer struct {
	// Name and Origin place Data in messages: a section's name, and Data's offset within it.
	Name      string
	Origin    uint64
	Data      []byte
	Pos       int
	BigEndian bool
	Err       error
}

// Failf records an error at the current position, unless there is one already, and ends the data.
func (b *Buffer) Failf(format string, args ...any) {
	if b.Err == nil {
		b.Err = fmt.Errorf("%s at offset %#x: %w", b.Name, b.Origin+uint64(b.Pos), fmt.Errorf(format, args...))
	}
	b.Data, b.Pos = nil, 0
}

func (b *Buffer) cut() {
	if b.Err == nil {
		b.Failf("the data ends too early")
	}
}

// Left returns the number of unread bytes.
func (b *Buffer) Left() int { return len(b.Data) - b.Pos }

// MoveTo sets the position.
func (b *Buffer) MoveTo(pos uint64) {
	if pos > uint64(len(b.Data)) {
		b.Failf("offset %#x is past the end", b.Origin+pos)
		return
	}
	b.Pos = int(pos)
}

// Bytes returns the next n bytes without copying them, or nil if there are fewer.
func (b *Buffer) Bytes(n uint64) []byte {
	if n > uint64(b.Left()) {
		b.cut()
		return nil
	}
	b.Pos += int(n)
	return b.Data[b.Pos-int(n) : b.Pos]
}

// U8 reads one byte.
func (b *Buffer) U8() uint8 {
	if b.Pos >= len(b.Data) {
		b.cut()
		return 0
	}
	b.Pos++
	return b.Data[b.Pos-1]
}

// U16 reads two bytes.
func (b *Buffer) U16() uint16 { return uint16(b.Uint(2)) }

// U32 reads four bytes.
func (b *Buffer) U32() uint32 { return uint32(b.Uint(4)) }

// U64 reads eight bytes.
func (b *Buffer) U64() uint64 { return b.Uint(8) }

// Uint reads an integer of 1 to 8 bytes.
func (b *Buffer) Uint(size int) uint64 {
	var value uint64
	switch {
	case size < 1 || size > 8:
		b.Failf("an integer of %d bytes is not supported", size)
		return 0
	case b.Left() >= 8:
		value = binary.LittleEndian.Uint64(b.Data[b.Pos:])
		b.Pos += size
	default:
		for i, octet := range b.Bytes(uint64(size)) {
			value |= uint64(octet) << (8 * i)
		}
	}
	unused := uint(64 - 8*size)
	if b.BigEndian {
		return bits.ReverseBytes64(value) >> unused
	}
	return value << unused >> unused
}

// ULEB reads an unsigned LEB128 number.
func (b *Buffer) ULEB() uint64 {
	var value uint64
	for shift := uint(0); b.Pos < len(b.Data); shift += 7 {
		octet := b.Data[b.Pos]
		b.Pos++
		value |= uint64(octet&0x7f) << shift
		if octet < 0x80 {
			return value
		}
	}
	b.cut()
	return 0
}

// SLEB reads a signed LEB128 number.
func (b *Buffer) SLEB() int64 {
	start := b.Pos
	value := int64(b.ULEB())
	if width := 7 * (b.Pos - start); width > 0 && width < 64 {
		return value << (64 - width) >> (64 - width)
	}
	return value
}

// CString reads a string that ends in a zero byte, without copying it.
func (b *Buffer) CString() []byte {
	length := bytes.IndexByte(b.Data[b.Pos:], 0)
	if length < 0 {
		b.cut()
		return nil
	}
	return b.Bytes(uint64(length) + 1)[:length]
}
