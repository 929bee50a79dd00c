package nm

import (
	"bytes"
	"slices"

	"github.com/symdrop/symdrop/symtab"
)

// addMachO adds the symbols of a Mach-O listing. All code lies in one section, so the first
// symbol of another type is the end of text.
func (p *part) addMachO(builder *symtab.IndexBuilder) symtab.Layout {
	layout := symtab.Layout{Base: p.base}
	isText := func(s symbol) bool { return s.letter|0x20 == 't' && s.address != 0 }
	first := slices.IndexFunc(p.symbols, isText)
	if first < 0 {
		return layout
	}
	text := p.symbols[first:]
	if end := slices.IndexFunc(text, func(s symbol) bool { return !isText(s) && s.address > text[0].address }); end >= 0 {
		limit := text[end].address
		for text[end-1].address == limit {
			end--
		}
		text = text[:end]
		builder.End(limit)
		if limit > p.base {
			layout.Segments = []symtab.Segment{{Address: p.base, Size: limit - p.base, Executable: true}}
		}
	}
	for _, s := range text {
		if !isText(s) {
			continue
		}
		name, kind := p.name(s), s.kind()
		switch {
		case name[0] == 'L' && !isReadable(name):
			kind = symtab.Label
		case name[0] == '_' && !bytes.Contains(name, []byte("(")): // -C has already dropped the underscore.
			name = name[1:]
		}
		builder.Add(name, s.address, symtab.Unsized, kind)
	}
	return layout
}

func (s symbol) kind() symtab.Kind {
	switch s.letter {
	case 'T', 'i':
		return symtab.Public
	case 'W':
		return symtab.Weak
	}
	return symtab.Private
}
