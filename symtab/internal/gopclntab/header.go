package gopclntab

import (
	"encoding/binary"
	"fmt"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A version is the first release of Go that wrote a layout.
type version int

const (
	go12 version = iota + 1
	go116
	go118
	go120
)

// A header is the start of the table, with the parts that it points to.
type header struct {
	version   version
	bigEndian bool
	// quantum is the unit of code offsets; fieldSize is the size of an entry of functions.
	quantum, pointerSize, fieldSize int
	count                           int
	// statedText is runtime.text as Go 1.18 to 1.25 record it, or 0.
	statedText  uint64
	namesOffset uint64

	// names and fileNames are strings so that looking one up copies nothing.
	names, fileNames string
	// units maps a unit's file numbers to offsets in fileNames.
	units, values, functions, records []byte
}

func versionOf(data []byte) (v version, bigEndian bool) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		switch order.Uint32(data) {
		case 0xfffffffb:
			v = go12
		case 0xfffffffa:
			v = go116
		case 0xfffffff0:
			v = go118
		case 0xfffffff1:
			v = go120
		default:
			continue
		}
		return v, order == binary.BigEndian
	}
	return 0, false
}

// plausible reports whether data starts as a table does.
func plausible(data []byte) bool {
	if len(data) < 8 || data[4] != 0 || data[5] != 0 {
		return false
	}
	v, _ := versionOf(data)
	return v != 0 && (data[6] == 1 || data[6] == 2 || data[6] == 4) && (data[7] == 4 || data[7] == 8)
}

func (h *header) buffer(data []byte) decode.Buffer {
	return decode.Buffer{Name: sectionName, Data: data, BigEndian: h.bigEndian}
}

func readHeader(data []byte) (header, error) {
	if !plausible(data) {
		return header{}, fmt.Errorf("%s starts with %x: it is damaged, or of an unknown release of Go", sectionName, data[:min(len(data), 8)])
	}
	h := header{quantum: int(data[6]), pointerSize: int(data[7]), fieldSize: int(data[7])}
	h.version, h.bigEndian = versionOf(data)
	if h.version >= go118 {
		h.fieldSize = 4
	}
	b := h.buffer(data)
	b.Bytes(8)
	count := b.Uint(h.pointerSize)
	if count == 0 || count > uint64(len(data)) {
		b.Failf("it cannot hold %d functions", count)
	}
	h.count = int(count)
	if h.version == go12 {
		h.readSinglePart(&b)
	} else {
		h.readParts(&b)
	}
	if b.Err != nil {
		return header{}, b.Err
	}
	return h, nil
}

// readSinglePart reads the layout before Go 1.16, in which every offset counts from the header.
func (h *header) readSinglePart(b *decode.Buffer) {
	data := b.Data
	h.functions = b.Bytes(h.functionsSize())
	b.MoveTo(uint64(b.U32()))
	if h.units = b.Bytes(uint64(b.Left())); b.Err == nil {
		h.names = string(data)
		h.fileNames, h.values, h.records = h.names, data, data
	}
}

func (h *header) readParts(b *decode.Buffer) {
	b.Uint(h.pointerSize) // The number of files.
	if h.version >= go118 {
		h.statedText = b.Uint(h.pointerSize)
	}
	var offsets [5]uint64
	for i := range offsets {
		offsets[i] = b.Uint(h.pointerSize)
	}
	h.namesOffset = offsets[0]
	b.MoveTo(offsets[0])
	names, units, fileNames := b.Bytes(offsets[1]-offsets[0]), b.Bytes(offsets[2]-offsets[1]), b.Bytes(offsets[3]-offsets[2])
	h.units, h.values, h.records = units, b.Bytes(offsets[4]-offsets[3]), b.Data[b.Pos:]
	if h.functions = b.Bytes(h.functionsSize()); b.Err == nil {
		h.names, h.fileNames = string(names), string(fileNames)
	}
}

// functionsSize allows for each function's entry and record offset, and for the end of the last one.
func (h *header) functionsSize() uint64 { return (2*uint64(h.count) + 1) * uint64(h.fieldSize) }

func (h *header) functionField(i int) uint64 {
	b := h.buffer(h.functions[i*h.fieldSize:])
	return b.Uint(h.fieldSize)
}

func (h *header) fileName(unit uint32, number int32) string {
	if number < 0 {
		return ""
	}
	at := 4 * (uint64(unit) + uint64(number))
	if at+4 > uint64(len(h.units)) {
		return ""
	}
	b := h.buffer(h.units[at:])
	return cString(h.fileNames, b.U32())
}
