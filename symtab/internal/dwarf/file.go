// Package dwarf finds functions, lines and inlined calls in DWARF 2 to 5, whatever container holds it.
//
// It builds no tree and no line table. A lookup takes a sorted batch of addresses, visits the
// units that cover them in file order, and matches each unit's entries and line rows against
// the batch as it decodes them. So a compressed section is inflated once, front to back, and
// only the answers are allocated. For variables and types, an Entry reads the tree on demand.
package dwarf

import (
	"encoding/binary"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

// A File is the DWARF of one binary. Its container fills it in and calls Add for each section.
type File struct {
	BigEndian bool
	// Code lists the executable addresses. What starts outside them was discarded by the linker.
	Code []Range
	// Supplement returns the file that holds what dwz moved out of this one, or nil.
	// It is called on first need, and may be nil itself.
	Supplement func() *File
	// Split offers try each .dwp or .dwo file that may hold the unit split off under name,
	// until try accepts one. It may be nil.
	Split   func(name string, try func(*File) bool)
	Folding Folding

	sections [sectionCount]Section
}

// A Range is the addresses from Start up to, but not including, End.
type Range struct{ Start, End uint64 }

// A Section is Size bytes at Offset in File.
type Section struct {
	File         input.File
	Offset, Size uint64
	Compression  Compression
	// Unpacked is the size of a compressed section's content.
	Unpacked uint64
}

// Compression tells how a Section's bytes are packed. Zero is not at all.
type Compression uint32

// The kinds of compression, numbered as in ELF.
const (
	Zlib Compression = iota + 1
	Zstd
)

type sectionID int

const (
	secInfo sectionID = iota
	secAbbrev
	secAranges
	secLine
	secStr
	secLineStr
	secStrOffsets
	secAddr
	secRanges
	secRnglists
	secUnitIndex
	secLoc
	secLoclists
	sectionCount
)

var sectionNames = [sectionCount]string{
	".debug_info", ".debug_abbrev", ".debug_aranges", ".debug_line", ".debug_str", ".debug_line_str",
	".debug_str_offsets", ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_cu_index", ".debug_loc", ".debug_loclists",
}

// Add takes a section under its ELF, Mach-O or split name, and ignores any that is not needed.
func (f *File) Add(name string, s Section) {
	name = strings.TrimSuffix(strings.TrimLeft(name, "._"), ".dwo")
	name, legacy := strings.CutPrefix(name, "z")
	if strings.HasPrefix(name, "debug_str_off") { // Mach-O cuts names at 16 bytes.
		name = "debug_str_offsets"
	}
	for id, known := range sectionNames {
		if name == known[1:] || legacy && len(name) == 13 && strings.HasPrefix(known[1:], name) {
			if legacy {
				s = s.lessLegacyHeader()
			}
			f.sections[id] = s
			return
		}
	}
}

// lessLegacyHeader reads the header of a .zdebug section. One that would not shrink has none.
func (s Section) lessLegacyHeader() Section {
	var header [12]byte
	if n, _ := s.File.ReadAt(header[:], int64(s.Offset)); n < len(header) || s.Size < 12 || string(header[:4]) != "ZLIB" {
		return s
	}
	return Section{s.File, s.Offset + 12, s.Size - 12, Zlib, binary.BigEndian.Uint64(header[4:])}
}

// HasLines reports whether f has the sections that lookups start from.
func (f *File) HasLines() bool {
	return f.sections[secInfo].Size > 0 && f.sections[secAbbrev].Size > 0
}
