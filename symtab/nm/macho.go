package nm

import (
	"bytes"
	"slices"

	"github.com/symdrop/symdrop/symtab"
)

// machORules are for Mach-O listings, in which all code lies in one section.
type machORules struct{ *part }

// machOTable keeps the symbols up to the first that is not text, which is the end of text.
func (p *part) machOTable() *table {
	t := &table{rules: machORules{p}, layout: symtab.Layout{Base: p.base}}
	first := slices.IndexFunc(p.symbols, isText)
	if first < 0 {
		return t
	}
	text := p.symbols[first:]
	if end := slices.IndexFunc(text, func(s symbol) bool { return !isText(s) && s.address > text[0].address }); end >= 0 {
		t.limit = text[end].address
		for text[end-1].address == t.limit {
			end--
		}
		text = text[:end]
	}
	if t.symbols = text; t.limit > p.base {
		t.layout.Segments = []symtab.Segment{{Address: p.base, Size: t.limit - p.base, Executable: true}}
	}
	return t
}

func isText(s symbol) bool { return s.letter|0x20 == 't' && s.address != 0 }

func (r machORules) isFunction(s symbol) bool {
	return isText(s) && (s.text.length == 0 || r.name(s)[0] != 'L' || isReadable(r.name(s)))
}

func (r machORules) add(builder *symtab.IndexBuilder, symbols []symbol, limit uint64) {
	builder.End(limit)
	for _, s := range symbols {
		switch name := r.name(s); {
		case !isText(s):
		case !r.isFunction(s):
			builder.Add(name, s.address, symtab.Unsized, symtab.Label)
		case len(name) > 0 && name[0] == '_' && !bytes.Contains(name, []byte("(")): // -C has dropped the underscore of the others.
			builder.Add(name[1:], s.address, symtab.Unsized, s.kind())
		default:
			builder.Add(name, s.address, symtab.Unsized, s.kind())
		}
	}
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
