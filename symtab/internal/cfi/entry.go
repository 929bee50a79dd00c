package cfi

import (
	"bytes"
	"math"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// An entry is a buffer that stands after an entry's length and id, and ends with the entry.
type entry struct {
	decode.Buffer
	// Padding between entries is neither.
	isCommon, isFunction bool
	// commonAt is the offset of a function's common entry.
	commonAt uint64
}

// A common is a common information entry, whose program Data[program:end] runs before each function's.
type common struct {
	codeAlign      uint64
	dataAlign      int64
	returnRegister uint64
	addressSize    int
	encoding       uint8
	// augmented is set when functions have augmentation data, and signal when they are signal frames.
	augmented, signal bool
	program, end      int
	err               error
}

func (t *Table) entryAt(offset uint64) entry {
	e := entry{Buffer: t.buffer(0, len(t.section.Data))}
	e.MoveTo(offset)
	length, idSize := uint64(e.U32()), 4
	if length == math.MaxUint32 {
		length = e.U64()
		if t.section.Debug {
			idSize = 8
		}
	}
	if length > uint64(e.Left()) {
		e.Failf("an entry of %d bytes runs past the end", length)
	}
	if e.Err != nil {
		return e
	}
	e.Data = e.Data[:e.Pos+int(length)]
	if length == 0 {
		return e
	}
	idAt := uint64(e.Pos)
	id := e.Uint(idSize)
	if t.section.Debug {
		e.isCommon, e.commonAt = id == allOnes(idSize), id
	} else {
		e.isCommon, e.commonAt = id == 0, idAt-id
	}
	e.isFunction = !e.isCommon
	return e
}

func allOnes(size int) uint64 { return math.MaxUint64 >> (64 - 8*size) }

func (t *Table) addFunction(e *entry) {
	c := t.commons[e.commonAt]
	if c == nil {
		c = t.readCommon(e.commonAt)
		t.commons[e.commonAt] = c
	}
	if c.err != nil {
		e.Err = c.err
		return
	}
	start := t.pointer(&e.Buffer, c, c.encoding)
	size := t.pointer(&e.Buffer, c, c.encoding&formatMask)
	if c.augmented {
		e.Bytes(e.ULEB())
	}
	// A linker leaves the entries of code that it discarded at 0 or at all ones.
	if e.Err == nil && size > 0 && start > 0 && size <= allOnes(c.addressSize)-start {
		t.functions = append(t.functions, function{start: start, size: size, common: c, program: e.Pos, end: len(e.Data)})
	}
}

// maxAugmentation is far more letters than are defined.
const maxAugmentation = 16

func (t *Table) readCommon(offset uint64) *common {
	e := t.entryAt(offset)
	if !e.isCommon {
		e.Failf("a function's common entry is not there")
	}
	c := &common{addressSize: t.section.AddressSize}
	version := e.U8()
	if version != 1 && version != 3 && version != 4 {
		e.Failf("version %d is not supported", version)
	}
	if bytes.IndexByte(e.Data[e.Pos:min(e.Pos+maxAugmentation, len(e.Data))], 0) < 0 {
		e.Failf("the augmentation has no end")
	}
	augmentation := e.CString()
	if version == 4 {
		c.addressSize = int(e.U8())
		if e.U8() != 0 {
			e.Failf("segmented addresses are not supported")
		}
	}
	if c.addressSize < 1 || c.addressSize > 8 {
		e.Failf("an address of %d bytes is not supported", c.addressSize)
	}
	c.codeAlign, c.dataAlign = e.ULEB(), e.SLEB()
	if version == 1 {
		c.returnRegister = uint64(e.U8())
	} else {
		c.returnRegister = e.ULEB()
	}
	t.readAugmentation(&e.Buffer, c, augmentation)
	c.program, c.end, c.err = e.Pos, len(e.Data), e.Err
	return c
}

func (t *Table) readAugmentation(b *decode.Buffer, c *common, letters []byte) {
	var end uint64
	for i, letter := range letters {
		switch {
		case letter == 'z' && i == 0:
			size := b.ULEB()
			c.augmented, end = true, uint64(b.Pos)+size
		case letter == 'S':
			c.signal = true
		case letter == 'B' || letter == 'G':
			// arm64's signing key and memory tagging have no data.
		case letter == 'R' && c.augmented:
			c.encoding = b.U8()
		case letter == 'L' && c.augmented:
			b.U8()
		case letter == 'P' && c.augmented:
			t.pointer(b, c, b.U8()&formatMask)
		default:
			b.Failf("augmentation %q is not supported", letters)
		}
	}
	if c.augmented {
		b.MoveTo(end)
	}
}

// The parts of a DW_EH_PE pointer encoding.
const (
	formatMask = 0x0f
	signedBit  = 0x08
	pcRelative = 0x10
)

func (t *Table) pointer(b *decode.Buffer, c *common, encoding uint8) uint64 {
	at := t.section.Address + uint64(b.Pos)
	var value uint64
	switch format, signed := encoding&formatMask&^signedBit, encoding&signedBit != 0; {
	case format == 0:
		value = b.Uint(c.addressSize)
	case format == 1 && signed:
		value = uint64(b.SLEB())
	case format == 1:
		value = b.ULEB()
	case format <= 4:
		value = fixed(b, 1<<(format-1), signed)
	default:
		b.Failf("pointer encoding %#x is not supported", encoding)
	}
	switch encoding &^ formatMask {
	case 0:
	case pcRelative:
		value += at
	default:
		b.Failf("pointer encoding %#x is not supported", encoding)
	}
	if b.Err != nil {
		return 0
	}
	return value & allOnes(c.addressSize)
}

func fixed(b *decode.Buffer, size int, signed bool) uint64 {
	value := b.Uint(size)
	if unused := 64 - 8*size; signed {
		return uint64(int64(value) << unused >> unused)
	}
	return value
}
