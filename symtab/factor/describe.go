package factor

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

func (m *image) describe() (symtab.Description, error) {
	// The right layout fits every map. After damage, it is the one that fits most.
	misfits := slices.Min(m.misfits[:])
	layout := gcLayouts[slices.Index(m.misfits[:], misfits)]
	names := newNamer(m.heap)
	description := symtab.Description{Facts: m.facts(), Listings: []symtab.Listing{
		{Name: "objects by type", Columns: []string{"type", "count", "bytes"}, Rows: m.heap.typeRows},
		{Name: "special objects", Columns: []string{"index", "cell", "value"}, Rows: m.specialRows, OnRequest: true},
		{Name: "objects", Columns: []string{"offset", "type", "bytes", "value"}, Rows: m.heap.objectRows, OnRequest: true},
		m.blockListing(names),
		m.gcListing(names, layout),
	}}
	var badMaps error
	if misfits > 0 {
		badMaps = fmt.Errorf("%d of the GC maps do not fit their blocks; the listing marks them as damaged", misfits)
	}
	return description, errors.Join(m.damage(), badMaps)
}

func (m *image) facts() []symtab.Fact {
	facts := []symtab.Fact{
		{Name: "version", Value: version},
		{Name: "cell size", Value: uint64(m.width)},
		{Name: "header offset", Value: hex(m.origin)},
		{Name: "escape form", Value: m.escaped},
		{Name: "special objects", Value: m.specials},
	}
	for _, heap := range []struct {
		name string
		extent
	}{{"data", m.data}, {"code", m.code}} {
		facts = append(facts, symtab.Fact{Name: heap.name + " base", Value: hex(heap.base)}, symtab.Fact{Name: heap.name + " size", Value: heap.size})
		if heap.stored != heap.size {
			facts = append(facts, symtab.Fact{Name: heap.name + " size compressed", Value: heap.stored})
		}
	}
	facts = append(facts, symtab.Fact{Name: "objects", Value: m.heap.objects}, symtab.Fact{Name: "blocks", Value: len(m.blocks)})
	if m.code.size == 0 {
		facts = append(facts, symtab.Fact{Name: "note", Value: "a boot image: it holds no code, and so names no address"})
	}
	return facts
}

func (m *image) specialRows(yield func([]any) bool) {
	// If the file ends before them there are no rows, and the heaps report the damage.
	cells, _ := decode.Range(m.file, m.origin+m.width.times(fixedCells), m.width.times(m.specials), "the special objects")
	for i := range uint64(len(cells)) / uint64(m.width) {
		if slot := m.width.cell(cells, i); !yield([]any{i, hex(slot), m.heap.brief(slot)}) {
			return
		}
	}
}

func (h *dataHeap) typeRows(yield func([]any) bool) {
	for t, count := range h.count {
		if count > 0 && !yield([]any{tagNames[t], count, h.bytes[t]}) {
			return
		}
	}
}

func (h *dataHeap) objectRows(yield func([]any) bool) {
	for o := range h.all() {
		if !yield([]any{hex(o.offset), tagNames[o.tag], o.size(), h.spell(o)}) {
			return
		}
	}
}

func (m *image) blockListing(names namer) symtab.Listing {
	rows := func(yield func([]any) bool) {
		for _, b := range m.blocks {
			if !yield([]any{hex(uint64(b.offset)), int(b.size), kindNames[b.kind], int(b.frame), string(names.appendName(nil, b))}) {
				return
			}
		}
	}
	return symtab.Listing{Name: "blocks", Columns: []string{"offset", "bytes", "kind", "frame", "name"}, Rows: rows}
}

// gcListing has a row for each call site.
func (m *image) gcListing(names namer, layout gcLayout) symtab.Listing {
	columns := slices.Concat([]string{"block", "return address"}, layout, []string{"bases", "name"})
	rows := func(yield func([]any) bool) {
		// The first walk has reported any damage.
		_ = m.eachBlock(func(b block, code []byte) bool {
			gc, fits := parseGCMap(code, layout)
			if !fits {
				row := slices.Repeat([]any{"damaged"}, len(columns))
				row[0], row[len(row)-1] = hex(uint64(b.offset)), string(names.appendName(nil, b))
				return yield(row)
			}
			for site := range gc.sites {
				row := []any{hex(uint64(b.offset)), gc.returnAddress(site)}
				for bitmap := range layout {
					row = append(row, fmt.Sprintf("{%s} of %d", join(gc.bits(bitmap, site)), gc.width(bitmap)))
				}
				if !yield(append(row, "["+join(gc.basePointers(site))+"]", string(names.appendName(nil, b)))) {
					return false
				}
			}
			return true
		})
	}
	return symtab.Listing{Name: "GC maps", Columns: columns, Rows: rows}
}

func join(numbers []int64) string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.FormatInt(number, 10)
	}
	return strings.Join(texts, ", ")
}
