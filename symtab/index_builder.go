package symtab

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab/internal/radix"
)

// MaxName is the limit on the length of a symbol's name, in bytes.
const MaxName = 1 << 20

// Unsized is the size of a symbol that runs to the next function or end. A label with it
// also ends at the next label. With nothing after it, it covers only its first byte.
const Unsized = math.MaxUint64

// An IndexBuilder collects symbols in any order. The zero value is ready to use.
type IndexBuilder struct {
	names             strings.Builder
	functions, labels []entry
	ends              []uint64
}

// Grow makes room for that many more functions and bytes of names.
func (b *IndexBuilder) Grow(functions, nameBytes int) {
	b.functions = slices.Grow(b.functions, functions)
	b.names.Grow(nameBytes)
}

// Add adds a symbol and copies its name. Of aliases of one Kind, the first added gives the name.
// A name past MaxName, or past 4 GiB of names, is left out and its function stays unknown.
func (b *IndexBuilder) Add(name []byte, start, size uint64, kind Kind) {
	if len(name) > MaxName || b.names.Len()+len(name) > math.MaxUint32 {
		name = nil
	}
	e := entry{start: start, size: size, naming: naming{uint32(b.names.Len()), uint32(len(name)), kind}}
	if size != Unsized {
		e.size = min(size, math.MaxUint64-start)
	}
	b.names.Write(name)
	if kind == Label {
		b.labels = append(b.labels, e)
	} else {
		b.functions = append(b.functions, e)
	}
}

// End notes an address that no Unsized symbol runs past: a section's end or a data symbol.
func (b *IndexBuilder) End(addr uint64) { b.ends = append(b.ends, addr) }

// Build returns the Index. The builder must not be used again.
func (b *IndexBuilder) Build(layout Layout) *Index {
	radix.Sort(b.ends, func(end *uint64) uint64 { return *end })
	for _, entries := range [][]entry{b.functions, b.labels} {
		radix.Sort(entries, func(e *entry) uint64 { return e.start })
		b.measure(entries)
		linkEnclosing(entries)
	}
	return &Index{names: b.names.String(), functions: b.functions, labels: b.labels, layout: layout}
}

// compareAliases puts first the alias that gives the name.
func compareAliases(a, b entry) int {
	// Names lie in the order of their adding, which makes the sort stable.
	return cmp.Or(cmp.Compare(min(b.nameLen, 1), min(a.nameLen, 1)), cmp.Compare(a.kind, b.kind), cmp.Compare(a.nameAt, b.nameAt))
}

// measure orders aliases, and gives each Unsized entry the size of an alias that has one, or else
// runs it to what follows.
func (b *IndexBuilder) measure(entries []entry) {
	ends, functions := b.ends, b.functions
	for len(entries) > 0 {
		start, aliases, size := entries[0].start, 0, uint64(Unsized)
		for ; aliases < len(entries) && entries[aliases].start == start; aliases++ {
			if stated := entries[aliases].size; stated > 0 {
				size = min(size, stated)
			}
		}
		if aliases > 1 {
			slices.SortFunc(entries[:aliases], compareAliases)
		}
		if size == Unsized {
			for len(ends) > 0 && ends[0] <= start {
				ends = ends[1:]
			}
			for len(functions) > 0 && functions[0].start <= start {
				functions = functions[1:]
			}
			if aliases < len(entries) {
				size = entries[aliases].start - start
			}
			if len(functions) > 0 {
				size = min(size, functions[0].start-start)
			}
			if len(ends) > 0 {
				size = min(size, ends[0]-start)
			}
		}
		if size == Unsized {
			size = min(1, math.MaxUint64-start)
		}
		for i := range entries[:aliases] {
			if entries[i].size == Unsized {
				entries[i].size = size
			}
		}
		entries = entries[aliases:]
	}
}

// linkEnclosing lets a search step out of a symbol that lies inside a larger one.
func linkEnclosing(entries []entry) {
	var open []uint32
	for i := range entries {
		for len(open) > 0 {
			if top := entries[open[len(open)-1]-1]; entries[i].start-top.start < top.size {
				entries[i].enclosing = open[len(open)-1]
				break
			}
			open = open[:len(open)-1]
		}
		open = append(open, uint32(i+1))
	}
}
