// Package coff holds what a PE file and its PDB both record: sections, machines, ids and C names.
package coff

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// SectionSize is the size of a section's header.
const SectionSize = 40

// A Section's Address counts from the image's base, and its Size is that in memory.
type Section struct {
	symtab.Segment
	Name string
	// Stored is how many of its bytes are in the file.
	Stored uint64
}

// ReadSections decodes a table of section headers.
func ReadSections(data []byte) []Section {
	const holdsCode, executable = 0x20, 0x2000_0000
	var sections []Section
	for b := (decode.Buffer{Data: data}); b.Left() >= SectionSize; {
		name, _, _ := bytes.Cut(b.Bytes(8), []byte{0})
		s := Section{Name: string(name)}
		s.Size, s.Address, s.Stored, s.Offset = uint64(b.U32()), uint64(b.U32()), uint64(b.U32()), uint64(b.U32())
		s.Size = cmp.Or(s.Size, s.Stored)
		s.Stored = min(s.Stored, s.Size) // The rest is padding.
		b.Bytes(12)
		s.Executable = b.U32()&(holdsCode|executable) != 0
		sections = append(sections, s)
	}
	return sections
}

// CodeAddress returns the address of an offset in the section with this number, counted from 1.
// It reports false unless that is code.
func CodeAddress(sections []Section, number uint16, offset uint32) (uint64, bool) {
	if number == 0 || int(number) > len(sections) {
		return 0, false
	}
	s := &sections[number-1]
	return s.Address + uint64(offset), s.Executable && uint64(offset) < s.Size
}

// Arch returns the name of a machine, or "" if it is unknown.
func Arch(machine uint16) string {
	switch machine {
	case 0x14c:
		return "x86"
	case 0x8664:
		return "x86_64"
	case 0x1c0, 0x1c2, 0x1c4:
		return "arm"
	case 0xaa64:
		return "arm64"
	}
	return ""
}

// ID returns the id of a build with this GUID, as its 16 bytes are stored, and age.
func ID(guid []byte, age uint32) symtab.ID {
	if len(guid) != 16 || !slices.ContainsFunc(guid, func(b byte) bool { return b != 0 }) {
		return symtab.ID{}
	}
	order := binary.LittleEndian
	return symtab.ID{Debug: fmt.Sprintf("%08X%04X%04X%X%X", order.Uint32(guid), order.Uint16(guid[4:]), order.Uint16(guid[6:]), guid[8:], age)}
}

// Undecorate removes what x86 calling conventions add to a name: _cdecl, _stdcall@8, @fastcall@8.
func Undecorate(name []byte, arch string) []byte {
	if arch != "x86" || len(name) < 2 || name[0] != '_' && name[0] != '@' {
		return name
	}
	name = name[1:]
	if bare := bytes.TrimRight(name, "0123456789"); len(bare) < len(name) && bytes.HasSuffix(bare, []byte("@")) {
		return bare[:len(bare)-1]
	}
	return name
}

// ListSections describes the sections of an image that is loaded at base.
func ListSections(sections []Section, base uint64) symtab.Listing {
	return symtab.Listing{Name: "sections", Columns: []string{"name", "address", "size"}, Rows: func(yield func([]any) bool) {
		for _, s := range sections {
			if !yield([]any{s.Name, fmt.Sprintf("%#x", base+s.Address), s.Size}) {
				return
			}
		}
	}}
}
