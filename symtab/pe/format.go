// Package pe reads Windows programs and libraries: their exports, function bounds and the id of
// their PDB, and the symbols and DWARF that MinGW and Go put in them.
package pe

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/coff"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/gopclntab"
)

// Format reads a PE file. Its addresses include the image base, as those of its DWARF do.
var Format = symtab.Format{Name: "PE file", Sniff: sniff, Read: read}

// signatureField is where the DOS header gives the offset of the PE header.
const signatureField = 0x3c

func sniff(head input.Head) bool {
	if len(head.Bytes) < signatureField+4 || !bytes.HasPrefix(head.Bytes, []byte("MZ")) {
		return false
	}
	at := uint64(binary.LittleEndian.Uint32(head.Bytes[signatureField:]))
	return at < uint64(len(head.Bytes)) && bytes.HasPrefix(head.Bytes[at:], []byte("PE\x00\x00"))
}

func read(f input.File) ([]*symtab.Object, error) {
	f, unpackErr := f.Unpacked()
	m, err := readImage(f)
	if err != nil {
		return nil, cmp.Or(unpackErr, err)
	}
	object := &symtab.Object{
		Names: []string{strings.TrimSuffix(strings.TrimSuffix(f.Base(), ".debug"), ".dbg")},
		Arch:  m.arch, Link: m.debugLink(), Detail: symtab.Exports, Describe: m.describe,
	}
	debug, isGo := m.dwarf(), m.isGo()
	switch {
	case debug.HasLines() || isGo:
		object.Detail = symtab.Lines
	case m.symbolCount > 0:
		object.Detail = symtab.Functions
	}
	// Two libraries of one build can share a time and a size, and stripping changes the size,
	// so that id serves only a file that has nothing else.
	if !m.pdbID.IsZero() {
		object.IDs = []symtab.ID{m.pdbID}
	} else if m.time != 0 && object.Detail == symtab.Exports {
		object.IDs = []symtab.ID{{Code: m.codeID()}}
	}
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		if m.extent > uint64(f.Size) {
			companions.Note(fmt.Sprintf("%s is cut short: it has %d of %d bytes. Copy it again.", f.Base(), f.Size, m.extent))
		}
		table := dwarf.NewTable(debug, func() (*symtab.Index, error) {
			if m.lacksBounds() {
				companions.Note(f.Base() + " does not record where its functions end, so that was estimated from padding. " +
					"A local function may still take the name of the export before it.")
			}
			return m.readSymbols()
		}, m.layout())
		if isGo && !debug.HasLines() {
			table = gopclntab.Open(gopclntab.Binary{File: f, Sections: m.layout().Segments, Layout: m.layout(), Rest: table})
		}
		return m.table(table), nil
	}
	return []*symtab.Object{object}, unpackErr
}

func (m *image) codeID() string { return fmt.Sprintf("%08X%x", m.time, m.size) }

func (m *image) dwarf() *dwarf.File {
	debug := &dwarf.File{}
	for _, s := range m.sections {
		if s.Executable {
			debug.Code = append(debug.Code, dwarf.Range{Start: m.base + s.Address, End: m.base + s.Address + s.Size})
		}
		debug.Add(s.Name, dwarf.Section{File: m.file, Offset: s.Offset, Size: s.Stored})
	}
	return debug
}

// sectionStart returns the first bytes of the section with this name, or nil.
func (m *image) sectionStart(name string) []byte {
	const enough = 4096
	for _, s := range m.sections {
		if s.Name == name {
			data, _ := decode.Range(m.file, s.Offset, min(s.Stored, enough), name) // Open tells of a cut file.
			return data
		}
	}
	return nil
}

// isGo looks for the Go linker's marks. Its function table has no section of its own in a PE file.
func (m *image) isGo() bool {
	return bytes.Contains(m.sectionStart(".data"), []byte("\xff Go buildinf:")) ||
		bytes.HasPrefix(m.sectionStart(".text"), []byte("\xff Go build ID:"))
}

func (m *image) debugLink() symtab.DebugLink {
	b := decode.Buffer{Data: m.sectionStart(".gnu_debuglink")}
	name := b.CString()
	b.Bytes(uint64(-b.Pos & 3))
	if crc := b.U32(); b.Err == nil {
		return symtab.DebugLink{Name: string(name), CRC: crc}
	}
	return symtab.DebugLink{}
}

func (m *image) describe() (symtab.Description, error) {
	facts := []symtab.Fact{{Name: "code id", Value: m.codeID()}, {Name: "DWARF", Value: m.dwarf().HasLines()}}
	if m.pdbPath != "" {
		facts = append(facts, symtab.Fact{Name: "PDB", Value: m.pdbPath})
	}
	return symtab.Description{Facts: facts, Listings: []symtab.Listing{coff.ListSections(m.sections, m.base)}}, nil
}
