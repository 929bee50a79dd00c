package elf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

const magic = "\x7fELF"

// Types of file.
const (
	typeRelocatable = 1
	typeExecutable  = 2
	typeShared      = 3
	typeCore        = 4
)

// Types of section.
const (
	sectionSymtab  = 2
	sectionRela    = 4
	sectionDynamic = 6
	sectionNote    = 7
	sectionNoBits  = 8
	sectionRel     = 9
	sectionDynsym  = 11
)

// Flags of a section.
const (
	flagAlloc      = 0x2
	flagCode       = 0x4
	flagGroup      = 0x200
	flagCompressed = 0x800
)

// Types of segment.
const (
	segmentLoad = 1
	segmentNote = 4
)

// A file is the headers of an ELF file. debug/elf would bring debug/dwarf into the wasm build.
type file struct {
	input.File
	// word is the size of an address.
	word          int
	bigEndian     bool
	kind, machine uint16
	segments      []segment
	sections      []section
	// objectText is the one section of a relocatable file that has addresses, or nil.
	objectText *section
}

type segment struct {
	kind                                   uint32
	executable                             bool
	offset, address, fileSize, size, align uint64
}

type section struct {
	name                                           string
	nameAt, kind, link, info                       uint32
	flags, address, offset, size, align, entrySize uint64
}

func (s *section) isCode() bool { return s.flags&flagAlloc != 0 && s.flags&flagCode != 0 && s.size > 0 }

// hasContent is false for no section, and for one that a debug-only file has only the header of.
func (s *section) hasContent() bool { return s != nil && s.kind != sectionNoBits && s.size > 0 }

// A headerTable is where the file header says that the program or section headers are.
type headerTable struct{ offset, entrySize, count uint64 }

func parse(source input.File) (*file, error) {
	f := &file{File: source}
	b := f.buffer(0, min(64, uint64(f.Size)), "the ELF header")
	identity := b.Bytes(16)
	if b.Err != nil {
		return nil, b.Err
	}
	class, order := identity[4], identity[5]
	if string(identity[:4]) != magic || class < 1 || class > 2 || order < 1 || order > 2 {
		return nil, errors.New("the ELF header at offset 0 gives no known word size and byte order")
	}
	f.word, f.bigEndian, b.BigEndian = 4*int(class), order == 2, order == 2
	f.kind, f.machine = b.U16(), b.U16()
	b.Bytes(4 + uint64(f.word)) // The version and the entry point.
	segments, sections := headerTable{offset: b.Uint(f.word)}, headerTable{offset: b.Uint(f.word)}
	b.Bytes(6) // The flags and this header's size.
	segments.entrySize, segments.count = b.Uint(2), b.Uint(2)
	sections.entrySize, sections.count = b.Uint(2), b.Uint(2)
	names := uint32(b.U16())
	if b.Err != nil {
		return nil, b.Err
	}
	if f.kind == typeCore {
		return nil, errors.New("it is a core dump, which holds no symbols; give the program that crashed")
	}
	if err := f.readSections(sections, names); err != nil {
		return nil, err
	}
	f.objectText = f.findObjectText()
	f.placeModuleSections()
	return f, f.eachHeader(segments, 8+6*uint64(f.word), "the program headers", f.readSegment)
}

func (f *file) buffer(offset, size uint64, what string) decode.Buffer {
	data, err := decode.Range(f.File, offset, size, what)
	return decode.Buffer{Name: what, Origin: offset, Data: data, BigEndian: f.bigEndian, Err: err}
}

// content returns a decoder of a section, which is empty if the section has no content.
func (f *file) content(s *section) decode.Buffer {
	if !s.hasContent() {
		return decode.Buffer{}
	}
	return f.buffer(s.offset, s.size, "section "+s.name)
}

func (f *file) eachHeader(t headerTable, leastSize uint64, what string, read func(*decode.Buffer)) error {
	if t.offset == 0 || t.count == 0 {
		return nil
	}
	if t.entrySize < leastSize || t.count > uint64(f.Size) {
		return fmt.Errorf("%s at offset %#x cannot be %d of %d bytes each", what, t.offset, t.count, t.entrySize)
	}
	b := f.buffer(t.offset, t.count*t.entrySize, what)
	for i := uint64(0); i < t.count && b.Err == nil; i++ {
		b.MoveTo(i * t.entrySize)
		read(&b)
	}
	return b.Err
}

func (f *file) readSegment(b *decode.Buffer) {
	s := segment{kind: b.U32()}
	if f.word == 8 {
		s.executable = b.U32()&1 != 0
	}
	s.offset, s.address, _ = b.Uint(f.word), b.Uint(f.word), b.Uint(f.word)
	s.fileSize, s.size = b.Uint(f.word), b.Uint(f.word)
	if f.word == 4 {
		s.executable = b.U32()&1 != 0
	}
	s.align = b.Uint(f.word)
	f.segments = append(f.segments, s)
}

func (f *file) readSection(b *decode.Buffer) {
	f.sections = append(f.sections, section{
		nameAt: b.U32(), kind: b.U32(), flags: b.Uint(f.word), address: b.Uint(f.word), offset: b.Uint(f.word),
		size: b.Uint(f.word), link: b.U32(), info: b.U32(), align: b.Uint(f.word), entrySize: b.Uint(f.word),
	})
}

// extendedIndex stands for a section number too large for its field.
const extendedIndex = 0xffff

func (f *file) readSections(t headerTable, names uint32) error {
	const what, longestName = "the section headers", 256
	leastSize := 16 + 6*uint64(f.word)
	if t.offset != 0 && (t.count == 0 || names == extendedIndex) {
		// Numbers too large for the file header are kept in the first section's.
		if err := f.eachHeader(headerTable{t.offset, t.entrySize, 1}, leastSize, what, f.readSection); err != nil {
			return err
		}
		if t.count = cmp.Or(t.count, f.sections[0].size); names == extendedIndex {
			names = f.sections[0].link
		}
		f.sections = nil
	}
	if err := f.eachHeader(t, leastSize, what, f.readSection); err != nil {
		return err
	}
	b := f.content(f.sectionAt(names))
	text := string(b.Data)
	for i := range f.sections {
		if s := &f.sections[i]; uint64(s.nameAt) < uint64(len(text)) {
			s.name = text[s.nameAt:][:len(stringAt(b.Data, uint64(s.nameAt), longestName))]
		}
	}
	return b.Err
}

// stringAt returns at most limit bytes of the zero-terminated string at an offset in a string table.
func stringAt(table []byte, offset uint64, limit int) []byte {
	rest := table[min(offset, uint64(len(table))):]
	text, _, _ := bytes.Cut(rest[:min(len(rest), limit)], []byte{0})
	return text
}

// sectionAt returns the section with this number, or nil.
func (f *file) sectionAt(number uint32) *section {
	if number == 0 || uint64(number) >= uint64(len(f.sections)) {
		return nil
	}
	return &f.sections[number]
}

// find returns the first section that matches, or nil. Inlining it would only enlarge the engine.
//
//go:noinline
func (f *file) find(matches func(*section) bool) *section {
	for i := range f.sections {
		if s := &f.sections[i]; matches(s) {
			return s
		}
	}
	return nil
}

// named returns the first section with this name, or nil.
func (f *file) named(name string) *section {
	return f.find(func(s *section) bool { return s.name == name })
}

// ofKind returns the first section of this type, or nil.
func (f *file) ofKind(kind uint32) *section {
	return f.find(func(s *section) bool { return s.kind == kind })
}

func (f *file) order() binary.ByteOrder {
	if f.bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}
