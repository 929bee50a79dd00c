package perf

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// fields reads a structure of perf.data from its start. Past the end it reads zeros and sets
// short, so a decoder reads straight through and checks once.
type fields struct {
	data      []byte
	bigEndian bool
	short     bool
}

func (f *fields) bytes(size uint64) []byte {
	if size > uint64(len(f.data)) {
		f.data, f.short = nil, true
		return nil
	}
	taken := f.data[:size]
	f.data = f.data[size:]
	return taken
}

// part takes size bytes as a structure of their own.
func (f *fields) part(size uint64) fields {
	data := f.bytes(size)
	return fields{data: data, bigEndian: f.bigEndian, short: f.short}
}

// array takes count elements, where count may be large enough to overflow.
func (f *fields) array(count, size uint64) fields { return f.part(min(count, 1<<32) * size) }

func (f *fields) u64() uint64 {
	if len(f.data) < 8 {
		f.data, f.short = nil, true
		return 0
	}
	value := binary.LittleEndian.Uint64(f.data)
	f.data = f.data[8:]
	if f.bigEndian {
		return bits.ReverseBytes64(value)
	}
	return value
}

// u64If reads a field that is there only if present is not 0.
func (f *fields) u64If(present uint64) uint64 {
	if present == 0 {
		return 0
	}
	return f.u64()
}

func (f *fields) u32() uint32 {
	data := f.bytes(4)
	switch {
	case data == nil:
		return 0
	case f.bigEndian:
		return binary.BigEndian.Uint32(data)
	}
	return binary.LittleEndian.Uint32(data)
}

func (f *fields) i32() int32 { return int32(f.u32()) }

func (f *fields) u16() uint16 {
	data := f.bytes(2)
	if data == nil {
		return 0
	}
	return f.order().Uint16(data)
}

func (f *fields) order() binary.ByteOrder {
	if f.bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// name reads what is left, up to a zero byte.
func (f *fields) name() string {
	name, _, _ := bytes.Cut(f.data, []byte{0})
	return string(name)
}

// sizedName reads a name that has its padded size before it.
func (f *fields) sizedName() string {
	padded := f.part(uint64(f.u32()))
	return padded.name()
}
