package factor

import (
	"github.com/symdrop/symdrop/symtab"
)

// maxNamePart cuts a vocabulary or a name. Many blocks can share one string, so without it
// the names of a small image could fill the memory.
const maxNamePart = 500

// A namer names blocks after their owners.
type namer struct {
	heap *dataHeap
	// holders gives the offset of the word that holds a quotation, by the quotation's offset.
	holders map[uint32]uint32
}

// newNamer gives each quotation to the first word whose definition reaches it.
func newNamer(h *dataHeap) namer {
	n := namer{heap: h, holders: make(map[uint32]uint32, h.count[tagQuotation])}
	seen := newOffsetSet(len(h.data))
	var pending []object
	reach := func(slot uint64) {
		if t := tag(slot & tagMask); t == tagQuotation || t == tagArray {
			if o, ok := h.follow(slot, t); ok && h.starts.has(o.offset) && !seen.has(o.offset) {
				seen.add(o.offset)
				pending = append(pending, o)
			}
		}
	}
	for word := range h.all() {
		if word.tag == tagWord {
			reach(h.cell(word, definitionCell))
		}
		for len(pending) > 0 {
			o := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if o.tag == tagQuotation {
				n.holders[uint32(o.offset)] = uint32(word.offset)
				reach(h.cell(o, elementsCell))
				continue
			}
			for slot := range h.slots(o) {
				reach(slot)
			}
		}
	}
	return n
}

// appendName appends nothing if the block's owner is lost or damaged.
func (n namer) appendName(name []byte, b block) []byte {
	h := n.heap
	if b.kind == free {
		return append(name, "[free]"...)
	}
	if b.owner == falseValue {
		return append(name, "[no owner]"...)
	}
	if word, ok := h.follow(b.owner, tagWord); ok && b.kind == inlineCache {
		return append(h.appendWord(append(name, "[PIC "...), word), ']')
	} else if ok {
		return h.appendWord(name, word)
	}
	quotation, ok := h.follow(b.owner, tagQuotation)
	if !ok {
		return name
	}
	if holder, ok := n.holders[uint32(quotation.offset)]; ok {
		word, _ := h.at(uint64(holder)) // The walk found it there.
		return append(h.appendWord(append(name, "[quot in "...), word), ']')
	}
	return append(name, "[quot]"...)
}

// appendWord appends VOCABULARY:NAME, or for a method the name alone.
func (h *dataHeap) appendWord(text []byte, word object) []byte {
	name, ok := h.follow(h.cell(word, nameCell), tagString)
	if !ok {
		return text
	}
	if vocabulary, ok := h.follow(h.cell(word, vocabularyCell), tagString); ok {
		text = append(h.appendString(text, vocabulary, maxNamePart), ':')
	}
	return h.appendString(text, name, maxNamePart)
}

func (b block) symbolKind() symtab.Kind {
	if tag(b.owner&tagMask) == tagWord && b.kind != inlineCache {
		return symtab.Public
	}
	return symtab.Private
}

// table returns the blocks as they lie once loaded at base. What follows them, up to end,
// was compiled after the image was saved.
func (m *image) table(base, end uint64) *symtab.Index {
	const usualName = 32
	var builder symtab.IndexBuilder
	builder.Grow(len(m.blocks)+1, usualName*len(m.blocks))
	names := newNamer(m.heap)
	var name []byte
	for _, b := range m.blocks {
		name = names.appendName(name[:0], b)
		builder.Add(name, base+uint64(b.offset), uint64(b.size), b.symbolKind())
	}
	if saved := base + m.code.size; end > saved {
		builder.Add([]byte("[runtime code]"), saved, end-saved, symtab.Private)
	}
	return builder.Build(symtab.Layout{Base: base})
}
