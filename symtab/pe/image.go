package pe

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/coff"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// An image is the headers of a PE file. debug/pe is not used, since opening a file with it reads every symbol.
type image struct {
	file        input.File
	arch        string
	time, size  uint32
	base        uint64
	directories [debugDirectory + 1]directory
	sections    []coff.Section
	// extent is the size that the headers say the file has, at the least.
	extent uint64

	symbolsAt, symbolCount uint64

	pdbID   symtab.ID
	pdbPath string
}

// A directory is a table that the loader knows, by its address relative to the image's base.
type directory struct{ address, size uint64 }

const (
	exportDirectory    = 0
	exceptionDirectory = 3
	debugDirectory     = 6

	symbolSize = 18
	// maxSections is the Windows loader's limit, with room for MinGW's debug sections.
	maxSections = 256
)

func (m *image) read(offset, size uint64, name string) *decode.Buffer {
	data, err := decode.Range(m.file, offset, size, name)
	return &decode.Buffer{Name: name, Data: data, Err: err}
}

func readImage(f input.File) (*image, error) {
	const headerSize = 24
	m := &image{file: f}
	at := uint64(m.read(signatureField, 4, "the DOS header").U32())
	b := m.read(at, headerSize, "the PE header")
	b.U32()
	m.arch = coff.Arch(b.U16())
	sections := uint64(b.U16())
	m.time, m.symbolsAt, m.symbolCount = b.U32(), uint64(b.U32()), uint64(b.U32())
	optionalSize := uint64(b.U16())
	if sections > maxSections {
		b.Failf("%d sections are %w of %d", sections, input.ErrLimit, maxSections)
	}
	if b.Err != nil {
		return nil, b.Err
	}
	if err := m.readOptionalHeader(m.read(at+headerSize, optionalSize, "the optional header")); err != nil {
		return nil, err
	}
	if b = m.read(at+headerSize+optionalSize, sections*coff.SectionSize, "the section table"); b.Err != nil {
		return nil, b.Err
	}
	m.sections = coff.ReadSections(b.Data)
	for i, s := range m.sections {
		m.sections[i].Name = m.longName(s.Name)
		m.extent = max(m.extent, s.Offset+s.Stored)
	}
	if m.symbolsAt != 0 {
		m.extent = max(m.extent, m.namesAt()+max(m.namesSize(), 4))
	}
	m.readDebugDirectory()
	return m, nil
}

func (m *image) readOptionalHeader(b *decode.Buffer) error {
	const magic32, magic64 = 0x10b, 0x20b
	directoriesAt := uint64(92)
	switch magic := b.U16(); magic {
	case magic32:
		b.MoveTo(28)
		m.base = uint64(b.U32())
	case magic64:
		b.MoveTo(24)
		m.base, directoriesAt = b.U64(), 108
	default:
		b.Failf("its magic number %#x is unknown", magic)
	}
	b.MoveTo(56)
	m.size = b.U32()
	b.MoveTo(directoriesAt)
	for i := range min(b.U32(), uint32(len(m.directories))) {
		m.directories[i] = directory{uint64(b.U32()), uint64(b.U32())}
	}
	return b.Err
}

// namesAt and namesSize place the string table, which follows the symbols.
func (m *image) namesAt() uint64   { return m.symbolsAt + m.symbolCount*symbolSize }
func (m *image) namesSize() uint64 { return uint64(m.read(m.namesAt(), 4, "the string table").U32()) }

// longName resolves "/4", by which MinGW gives a section a name of more than 8 bytes.
func (m *image) longName(name string) string {
	digits, isLong := strings.CutPrefix(name, "/")
	offset, err := strconv.ParseUint(digits, 10, 32)
	if !isLong || err != nil {
		return name
	}
	var text [64]byte
	n, _ := m.file.ReadAt(text[:], int64(m.namesAt()+offset)) // Open tells of a cut file.
	if long, _, ended := bytes.Cut(text[:n], []byte{0}); ended {
		return string(long)
	}
	return name
}

// sectionOf returns the position of the section whose content in the file holds address.
func (m *image) sectionOf(address uint64) int {
	return slices.IndexFunc(m.sections, func(s coff.Section) bool { return address-s.Address < s.Stored })
}

// readDirectory gives no data for a directory that is absent, or that a debug-only file has dropped.
func (m *image) readDirectory(number int, name string) *decode.Buffer {
	d := m.directories[number]
	i := m.sectionOf(d.address)
	if i < 0 || d.size == 0 {
		return &decode.Buffer{}
	}
	return m.read(m.sections[i].Offset+d.address-m.sections[i].Address, d.size, name)
}

// readDebugDirectory finds the CodeView record. Without it the file only has no id.
func (m *image) readDebugDirectory() {
	const entrySize, codeView, maxEntries, maxRecord = 28, 2, 64, 4096
	data := m.readDirectory(debugDirectory, "the debug directory").Data
	for entry := range slices.Chunk(data[:min(len(data)/entrySize, maxEntries)*entrySize], entrySize) {
		word := func(at int) uint64 { return uint64(binary.LittleEndian.Uint32(entry[at:])) }
		if word(12) != codeView {
			continue
		}
		b := m.read(word(24), min(word(16), maxRecord), "the CodeView record")
		if signature, guid, age := b.Bytes(4), b.Bytes(16), b.U32(); string(signature) == "RSDS" && b.Err == nil {
			m.pdbID, m.pdbPath = coff.ID(guid, age), string(b.CString())
			return
		}
	}
}

func (m *image) layout() symtab.Layout {
	layout := symtab.Layout{Base: m.base}
	for _, s := range m.sections {
		if s.Stored > 0 {
			layout.Segments = append(layout.Segments, symtab.Segment{Address: m.base + s.Address, Offset: s.Offset, Size: s.Stored, Executable: s.Executable})
		}
	}
	return layout
}

// A memory reads an image by relative addresses, loading each section at most once.
type memory struct {
	*image
	loaded map[int][]byte
	// left keeps sections that overlap in the file from multiplying its size.
	left uint64
}

func (m *image) memory() memory {
	return memory{image: m, loaded: map[int][]byte{}, left: uint64(m.file.Size)}
}

func (m *memory) at(address uint64, name string) decode.Buffer {
	i := m.sectionOf(address)
	if i < 0 {
		return decode.Buffer{Err: fmt.Errorf("%s is at %#x, in no section", name, address)}
	}
	s := &m.sections[i]
	if m.loaded[i] == nil {
		if s.Stored > m.left {
			return decode.Buffer{Err: fmt.Errorf("%s is in section %s, which does not fit in the file", name, s.Name)}
		}
		b := m.read(s.Offset, s.Stored, name)
		if b.Err != nil {
			return *b
		}
		m.loaded[i], m.left = b.Data, m.left-s.Stored
	}
	return decode.Buffer{Name: name, Origin: s.Offset, Data: m.loaded[i], Pos: int(address - s.Address)}
}
