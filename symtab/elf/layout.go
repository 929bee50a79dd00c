package elf

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
)

// isDebugOnly reports whether f has the headers of its code but not the code.
func (f *file) isDebugOnly() bool {
	return f.find(func(s *section) bool { return s.isCode() && s.kind == sectionNoBits }) != nil &&
		f.find(func(s *section) bool { return s.isCode() && s.kind != sectionNoBits }) == nil
}

func (f *file) layout() symtab.Layout {
	var layout symtab.Layout
	if text := f.objectText; text != nil {
		layout.Segments = []symtab.Segment{{Size: text.size, Executable: true}}
		return layout
	}
	// objcopy rewrites the offsets of a debug-only file. Linkers put each segment at the first
	// offset past the one before that equals its address modulo the alignment.
	layout.Inferred = f.isDebugOnly() && !f.keepsOffsets()
	var next uint64
	for _, s := range f.segments {
		if s.kind != segmentLoad {
			continue
		}
		if len(layout.Segments) == 0 {
			layout.Base = s.address
		}
		loaded := symtab.Segment{Address: s.address, Offset: s.offset, Size: s.fileSize, Executable: s.executable}
		if layout.Inferred {
			loaded.Offset, loaded.Size = next+(s.address-next)%max(s.align, 1), s.size
			next = loaded.Offset + loaded.Size
		}
		layout.Segments = append(layout.Segments, loaded)
	}
	return layout
}

// keepsOffsets reports whether a debug-only file has its binary's program headers unchanged, as
// eu-strip leaves them: they then claim file content for code that the file does not hold.
func (f *file) keepsOffsets() bool {
	return slices.ContainsFunc(f.segments, func(s segment) bool {
		return s.kind == segmentLoad && s.executable && s.size > 0 && s.fileSize == s.size
	})
}

// findObjectText returns the .text of a relocatable file if its code starts with that. Every section
// is at 0 until it is linked or loaded, so the others must answer nothing.
func (f *file) findObjectText() *section {
	// The kernel loads a module's initialisation code apart from the rest.
	first := f.find(func(s *section) bool { return s.isCode() && !strings.HasPrefix(s.name, ".init") })
	if f.kind != typeRelocatable || first == nil || first.name != ".text" {
		return nil
	}
	return first
}

// moduleSectionsStart is where a kernel module's other sections of code are put: far above any .text, and low
// enough for the signed 32-bit relocations of its DWARF.
const moduleSectionsStart = 1 << 30

// placeModuleSections gives addresses to the code that a kernel module has outside .text, such as .init.text
// and .text.unlikely. An oops counts from a function, so it can be resolved wherever that is put.
func (f *file) placeModuleSections() {
	const mostCode = 1 << 30
	if f.kind != typeRelocatable || !strings.HasSuffix(strings.TrimSuffix(f.Base(), ".debug"), ".ko") {
		return
	}
	var used uint64
	for i := range f.sections {
		if s := &f.sections[i]; s.isCode() && s != f.objectText && s.size < mostCode-used {
			s.address, used = moduleSectionsStart+used, used+s.size+1
		}
	}
}

// loadAddress returns what to add to the value of a symbol in s. In a linked file, values are addresses already.
func (f *file) loadAddress(s *section) uint64 {
	if f.kind == typeRelocatable && s.address >= moduleSectionsStart {
		return s.address
	}
	return 0
}

// holdsCode reports whether s is code that has addresses.
func (f *file) holdsCode(s *section) bool {
	return s != nil && s.isCode() && (f.kind != typeRelocatable || s == f.objectText || f.loadAddress(s) != 0)
}

// code returns the addresses that DWARF may describe. Leaving out the stubs, which it never does,
// spares a search of every unit for them.
func (f *file) code() []dwarf.Range {
	var code []dwarf.Range
	for i := range f.sections {
		if s := &f.sections[i]; f.holdsCode(s) && !isPLT(s) {
			code = append(code, dwarf.Range{Start: s.address, End: s.address + s.size})
		}
	}
	return code
}
