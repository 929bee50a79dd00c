// Package macho reads Mach-O files: programs, libraries and the DWARF file of a dSYM bundle,
// thin or universal.
package macho

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/gopclntab"
)

// Format reads a Mach-O file: one Object for each architecture in it.
var Format = symtab.Format{Name: "Mach-O file", Sniff: sniff, Read: read}

const (
	magic32 = 0xfeedface
	magic64 = 0xfeedfacf
	// magicFat64 differs from the magic of a universal file with 32-bit offsets only in bit 0.
	magicFat64 = 0xcafebabf
	// maxSlices tells a universal file from a Java class, which has the same magic and then a version of 45 or more.
	maxSlices = 44
)

func sniff(head input.Head) bool {
	if len(head.Bytes) < 8 {
		return false
	}
	return isFat(head.Bytes) || binary.BigEndian.Uint32(head.Bytes)|1 == magic64 || binary.LittleEndian.Uint32(head.Bytes)|1 == magic64
}

func isFat(head []byte) bool {
	return binary.BigEndian.Uint32(head)|1 == magicFat64 && binary.BigEndian.Uint32(head[4:])-1 < maxSlices
}

func read(f input.File) ([]*symtab.Object, error) {
	f, unpackErr := f.Unpacked()
	parts, err := split(f)
	var objects []*symtab.Object
	for i, part := range parts {
		m, partErr := readImage(part)
		if partErr == nil {
			objects = append(objects, m.object())
		} else if len(parts) == 1 {
			err = partErr
		} else {
			err = errors.Join(err, fmt.Errorf("architecture %d of %d: %w", i+1, len(parts), partErr))
		}
	}
	return objects, cmp.Or(unpackErr, err)
}

// split returns the slices of a universal file, or a thin file itself.
func split(f input.File) ([]input.File, error) {
	head, err := decode.Range(f, 0, 8, "the header")
	if err != nil {
		return nil, err
	}
	if !isFat(head) {
		return []input.File{f}, nil
	}
	count, wordSize, entrySize := uint64(head[7]), 4, uint64(20)
	if binary.BigEndian.Uint32(head) == magicFat64 {
		wordSize, entrySize = 8, 32
	}
	data, err := decode.Range(f, 8, count*entrySize, "the list of architectures")
	var parts []input.File
	for entry := range slices.Chunk(data, int(entrySize)) {
		b := decode.Buffer{Data: entry, Pos: 8, BigEndian: true}
		offset := min(b.Uint(wordSize), uint64(f.Size))
		size := int64(min(b.Uint(wordSize), uint64(f.Size)-offset)) // What is left of a cut slice is still of use.
		parts = append(parts, input.File{Name: f.Name, Size: size, ReaderAt: io.NewSectionReader(f, int64(offset), size)})
	}
	return parts, err
}

func (m *image) object() *symtab.Object {
	object := &symtab.Object{Names: m.names(), Arch: m.arch(), Detail: symtab.Exports, Describe: m.describe}
	if id := symtab.UUID(m.uuid); !id.IsZero() {
		object.IDs = []symtab.ID{id}
	}
	debug := m.dwarf()
	goTable, isGo := m.section("__gopclntab")
	isGo = isGo && goTable.inFile
	switch {
	case debug.HasLines() || isGo:
		object.Detail = symtab.Lines
	case m.hasLocals():
		object.Detail = symtab.Functions
	}
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		if m.extent > uint64(m.file.Size) {
			companions.Note(fmt.Sprintf("%s is cut short: its %s code has %d of %d bytes. Copy it again.", m.file.Base(), m.arch(), m.file.Size, m.extent))
		}
		debug.Folding = dwarf.NoAliases
		table := dwarf.NewTable(debug, func() (*symtab.Index, error) {
			index, hasDebugMap, err := m.readSymbols()
			if hasDebugMap && object.Detail < symtab.Lines {
				m.askForBundle(companions)
			}
			return index, err
		}, m.layout())
		if isGo && !debug.HasLines() {
			table = gopclntab.Open(gopclntab.Binary{File: m.file, Table: goTable.Segment, Sections: m.loadedSections(), Layout: m.layout(), Rest: table})
		}
		return m.table(table), nil
	}
	return object
}

// askForBundle serves a binary whose DWARF stayed in the object files that its debug map lists.
func (m *image) askForBundle(companions symtab.Companions) {
	id := symtab.UUID(m.uuid)
	if !id.IsZero() && slices.ContainsFunc(companions.Find("", id), func(o *symtab.Object) bool { return o.Detail == symtab.Lines }) {
		return
	}
	companions.Note(fmt.Sprintf("%s has names but no lines, which stayed in its object files. For lines and inlined calls "+
		"add %[1]s.dSYM, which dsymutil makes on the machine that built it.", m.file.Base()))
}

func (m *image) names() []string {
	name := m.file.Base()
	names := []string{name}
	if ext := path.Ext(name); strings.EqualFold(ext, ".dSYM") || ext == ".dwarf" || ext == ".debug" {
		names[0] = strings.TrimSuffix(name, ext)
	}
	if installed := path.Base(m.installName); m.installName != "" && installed != names[0] {
		names = append(names, installed)
	}
	return names
}

func (m *image) dwarf() *dwarf.File {
	debug := &dwarf.File{BigEndian: m.bigEndian}
	for _, s := range m.sections {
		if s.Executable {
			debug.Code = append(debug.Code, dwarf.Range{Start: s.Address, End: s.Address + s.Size})
		}
		if s.segment == "__DWARF" {
			debug.Add(s.name, dwarf.Section{File: m.file, Offset: s.Offset, Size: s.Size})
		}
	}
	return debug
}

func (m *image) describe() (symtab.Description, error) {
	kind, known := map[uint32]string{1: "object file", 2: "executable", 6: "library", 8: "bundle", typeDSYM: "dSYM", 11: "kernel extension"}[m.fileType]
	if !known {
		kind = fmt.Sprintf("type %d", m.fileType)
	}
	_, hasDebugMap, err := m.readSymbols()
	return symtab.Description{
		Facts: []symtab.Fact{
			{Name: "type", Value: kind},
			{Name: "DWARF", Value: m.dwarf().HasLines()},
			{Name: "debug map", Value: hasDebugMap},
		},
		Listings: []symtab.Listing{{
			Name:    "sections",
			Columns: []string{"name", "address", "size"},
			Rows: func(yield func([]any) bool) {
				for _, s := range m.sections {
					if !yield([]any{s.segment + "," + s.name, fmt.Sprintf("%#x", s.Address), s.Size}) {
						return
					}
				}
			},
		}},
	}, err
}
