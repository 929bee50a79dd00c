package elf

import (
	"fmt"

	"github.com/symdrop/symdrop/symtab"
)

func (f *file) describe() (symtab.Description, error) {
	order := "little-endian"
	if f.bigEndian {
		order = "big-endian"
	}
	facts := []symtab.Fact{
		{Name: "type", Value: f.role()},
		{Name: "encoding", Value: fmt.Sprintf("%d-bit, %s", 8*f.word, order)},
	}
	if link := f.supplementLink(); link.path != "" {
		facts = append(facts, symtab.Fact{Name: "dwz file", Value: link.path})
	}
	sections := symtab.Listing{Name: "sections", Columns: []string{"name", "address", "size", "content"}, Rows: f.sectionRows}
	return symtab.Description{Facts: facts, Listings: []symtab.Listing{sections}}, nil
}

func (f *file) role() string {
	switch {
	case f.detail() == symtab.Companion:
		return "part of another file's DWARF"
	case f.isDebugOnly():
		return "debug-only file"
	case f.kind == typeRelocatable:
		return "relocatable object"
	case f.kind == typeExecutable:
		return "executable"
	case f.kind == typeShared:
		return "shared library or position-independent executable"
	}
	return fmt.Sprintf("unknown (%#x)", f.kind)
}

// sectionRows lists the sections that hold code or tell about it.
func (f *file) sectionRows(yield func([]any) bool) {
	for i := range f.sections {
		s := &f.sections[i]
		switch {
		case s.isCode(), isDebugData(s), s.kind == sectionSymtab, s.kind == sectionDynsym:
		case s.name == ".eh_frame", s.name == miniDebugSection, s.name == ".gopclntab":
		default:
			continue
		}
		content := "present"
		if s.kind == sectionNoBits {
			content = "left out"
		} else if s.flags&flagCompressed != 0 {
			content = "compressed"
		}
		if !yield([]any{s.name, fmt.Sprintf("%#x", s.address), s.size, content}) {
			return
		}
	}
}
