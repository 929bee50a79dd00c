package elf

import (
	"strings"

	"github.com/symdrop/symdrop/symtab/internal/dwarf"
)

// dwarf returns f's own DWARF, without its companions. It reads only the sections' headers.
func (f *file) dwarf() *dwarf.File {
	d := &dwarf.File{BigEndian: f.bigEndian, Code: f.code()}
	for i := range f.sections {
		// Sections in groups hold type units, which have no code.
		s := &f.sections[i]
		if !isDebugData(s) || !s.hasContent() || s.flags&flagGroup != 0 || strings.HasSuffix(s.name, ".dwo") {
			continue
		}
		if f.objectText == nil {
			d.Add(s.name, f.debugSection(s))
		} else if f.canRelocate(s) {
			d.Add(s.name, f.relocated(uint32(i)))
		}
	}
	return d
}

// splitDWARF returns the split half of f's DWARF.
func (f *file) splitDWARF() *dwarf.File {
	d := &dwarf.File{BigEndian: f.bigEndian}
	for i := range f.sections {
		s := &f.sections[i]
		if (strings.HasSuffix(s.name, ".dwo") || s.name == ".debug_cu_index") && s.hasContent() && s.flags&flagGroup == 0 {
			d.Add(s.name, f.debugSection(s))
		}
	}
	return d
}

func (f *file) debugSection(s *section) dwarf.Section {
	stored := dwarf.Section{File: f.File, Offset: s.offset, Size: s.size}
	headerSize := 3 * uint64(f.word)
	if s.flags&flagCompressed == 0 || s.size < headerSize {
		return stored
	}
	b := f.buffer(s.offset, headerSize, s.name)
	stored.Compression = dwarf.Compression(b.U32())
	b.Bytes(uint64(f.word) - 4)
	stored.Offset, stored.Size, stored.Unpacked = s.offset+headerSize, s.size-headerSize, b.Uint(f.word)
	return stored
}
