package macho

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// An image is the header and load commands of one architecture. debug/macho is not used,
// since opening a file with it reads every symbol.
type image struct {
	file          input.File
	bigEndian     bool
	wordSize      int
	cpu, fileType uint32

	uuid        [16]byte
	installName string
	base        uint64
	segments    []symtab.Segment
	sections    []section
	// extent is the size that the segments say the file has.
	extent uint64

	symbols, symbolNames, functionStarts, exports extent
	// locals counts the local symbols, if hasLocalCount.
	locals        uint32
	hasLocalCount bool
}

// An extent is a range of the file.
type extent struct{ offset, size uint64 }

type section struct {
	symtab.Segment
	name, segment string
	// inFile is clear for zero-filled sections, and for those of which a dSYM keeps only the header.
	inFile bool
}

const (
	typeDSYM = 10
	cpuARM   = 12

	commandSegment        = 0x01
	commandSymbols        = 0x02
	commandDynamicSymbols = 0x0b
	commandLibraryID      = 0x0d
	commandSegment64      = 0x19
	commandUUID           = 0x1b
	commandLoaderInfo     = 0x22
	commandFunctionStarts = 0x26
	commandExports        = 0x33
	commandRequired       = 0x8000_0000
)

func (m *image) buffer(name string, data []byte) decode.Buffer {
	return decode.Buffer{Name: name, Data: data, BigEndian: m.bigEndian}
}

func (m *image) read(e extent, name string) (decode.Buffer, error) {
	if e.size == 0 {
		return decode.Buffer{}, nil
	}
	data, err := decode.Range(m.file, e.offset, e.size, name)
	return m.buffer(name, data), err
}

func readImage(f input.File) (*image, error) {
	header, err := decode.Range(f, 0, 28, "the header")
	if err != nil {
		return nil, err
	}
	m := &image{file: f, bigEndian: binary.BigEndian.Uint32(header)|1 == magic64, wordSize: 4}
	b := m.buffer("the header", header)
	if magic := b.U32(); magic == magic64 {
		m.wordSize = 8
	} else if magic != magic32 {
		return nil, errors.New("it is not a linked program or library; for a static library, add what it was linked into")
	}
	m.cpu, _, m.fileType = b.U32(), b.U32(), b.U32()
	count, size := b.U32(), b.U32()
	if b, err = m.read(extent{24 + uint64(m.wordSize), uint64(size)}, "the list of load commands"); err != nil {
		return nil, err
	}
	for i := range count {
		kind, length := b.U32(), b.U32()
		command := m.buffer("its content", b.Bytes(uint64(length)-8))
		if b.Err != nil {
			return nil, fmt.Errorf("load command %d of %d does not fit in their %d bytes", i+1, count, size)
		}
		if m.readCommand(kind&^commandRequired, &command); command.Err != nil {
			return nil, fmt.Errorf("load command %d: %w", i+1, command.Err)
		}
	}
	return m, nil
}

func readExtent(b *decode.Buffer) extent { return extent{uint64(b.U32()), uint64(b.U32())} }

func (m *image) readCommand(kind uint32, b *decode.Buffer) {
	switch kind {
	case commandSegment, commandSegment64:
		m.readSegment(b)
	case commandSymbols:
		m.symbols, m.symbolNames = readExtent(b), readExtent(b)
		m.symbols.size *= m.symbolSize()
	case commandDynamicSymbols:
		b.U32()
		m.locals, m.hasLocalCount = b.U32(), true
	case commandLibraryID:
		b.MoveTo(uint64(b.U32()) - 8)
		m.installName = string(b.CString())
	case commandUUID:
		copy(m.uuid[:], b.Bytes(16))
	case commandLoaderInfo:
		b.Bytes(32)
		m.exports = readExtent(b)
	case commandExports:
		m.exports = readExtent(b)
	case commandFunctionStarts:
		m.functionStarts = readExtent(b)
	}
}

func readName(b *decode.Buffer) string {
	name, _, _ := bytes.Cut(b.Bytes(16), []byte{0})
	return string(name)
}

func (m *image) readSegment(b *decode.Buffer) {
	const execute = 4
	name := readName(b)
	address, size, offset, fileSize := b.Uint(m.wordSize), b.Uint(m.wordSize), b.Uint(m.wordSize), b.Uint(m.wordSize)
	_, protection, sections, _ := b.U32(), b.U32(), b.U32(), b.U32()
	segment := symtab.Segment{Address: address, Offset: offset, Size: fileSize, Executable: protection&execute != 0}
	if name == "__TEXT" {
		m.base = address
	}
	if fileSize > 0 {
		m.extent = max(m.extent, offset+fileSize)
	}
	switch {
	case m.fileType == typeDSYM && segment.Executable: // The offsets are lost, but code lies in the file as in memory.
		m.segments = append(m.segments, symtab.Segment{Address: address, Offset: address - m.base, Size: size, Executable: true})
	case m.fileType != typeDSYM && size > 0 && fileSize > 0:
		m.segments = append(m.segments, segment)
	}
	for i := uint32(0); i < sections && b.Err == nil; i++ {
		s := m.readSection(b)
		if fileSize > math.MaxUint32 { // A section's own offset has only 32 bits.
			s.Offset = offset + s.Address - address
		}
		m.sections = append(m.sections, s)
	}
}

func (m *image) readSection(b *decode.Buffer) section {
	const pureInstructions, someInstructions = 0x8000_0000, 0x400
	s := section{name: readName(b), segment: readName(b)}
	s.Address, s.Size, s.Offset = b.Uint(m.wordSize), b.Uint(m.wordSize), uint64(b.U32())
	b.Bytes(12) // The alignment and the relocations.
	s.Executable, s.inFile = b.U32()&(pureInstructions|someInstructions) != 0, s.Offset != 0
	b.Bytes(4 + uint64(m.wordSize))
	return s
}

func (m *image) section(name string) (section, bool) {
	for _, s := range m.sections {
		if s.name == name {
			return s, true
		}
	}
	return section{}, false
}

func (m *image) loadedSections() []symtab.Segment {
	var loaded []symtab.Segment
	for _, s := range m.sections {
		if s.inFile && s.segment != "__DWARF" {
			loaded = append(loaded, s.Segment)
		}
	}
	return loaded
}

func (m *image) layout() symtab.Layout { return symtab.Layout{Base: m.base, Segments: m.segments} }

func (m *image) symbolSize() uint64 { return 8 + uint64(m.wordSize) }

// hasLocals allows for the one local symbol that Apple's strip leaves behind.
func (m *image) hasLocals() bool { return m.locals > 1 || !m.hasLocalCount && m.symbols.size > 0 }

func (m *image) arch() string {
	const wide, narrowPointers = 0x100_0000, 0x200_0000
	switch m.cpu {
	case 7:
		return "x86"
	case 7 | wide:
		return "x86_64"
	case cpuARM:
		return "arm"
	case cpuARM | wide:
		return "arm64"
	case cpuARM | narrowPointers:
		return "arm64_32"
	case 18:
		return "ppc"
	case 18 | wide:
		return "ppc64"
	}
	return ""
}
