package nm

import (
	"errors"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/folds"
)

// rules say what the symbols of one kind of listing mean.
type rules interface {
	// isFunction reports whether s ends whatever has no size before it.
	isFunction(s symbol) bool
	// add adds neighbouring symbols. limit, unless it is 0, is where the text or the next function starts.
	add(builder *symtab.IndexBuilder, symbols []symbol, limit uint64)
}

// A table cuts the sorted symbols into short blocks that do not affect one another. A profile hits few
// of them, and indexing only those halves the time that a large listing takes in a browser.
type table struct {
	rules
	layout  symtab.Layout
	symbols []symbol
	// limit is the end of text, or 0 where it is unknown.
	limit uint64
	// blocks holds the position of each block's first symbol.
	blocks []int
	// whole is made when all symbols are asked for, and then answers lookups too.
	whole *symtab.Index
}

// table returns the part's table. moduleNames help to tell a library from a program.
func (p *part) table(moduleNames []string) (*table, error) {
	p.once.Do(func() { p.opened, p.err = p.newTable(moduleNames) })
	return p.opened, p.err
}

func (p *part) newTable(moduleNames []string) (*table, error) {
	if p.looksDecimal() {
		return nil, errors.New("its addresses seem to be decimal; run nm again without -t or --radix")
	}
	if p.looksSizeSorted() {
		return nil, errors.New("it seems to hold sizes where addresses belong, as --size-sort prints them; run nm again with -S")
	}
	p.symbols = sortByAddress(p.symbols)
	var t *table
	if p.isMachO() {
		t = p.machOTable()
	} else {
		t = p.elfTable(moduleNames)
	}
	if !slices.ContainsFunc(t.symbols, t.isFunction) {
		return nil, errors.New("it lists no function; run nm on the file as it was before stripping")
	}
	t.cut()
	return t, nil
}

// cut starts a block at a function that nothing earlier reaches or shares an address with.
func (t *table) cut() {
	const shortest = 16
	t.blocks = []int{0}
	var reach uint64
	next := shortest
	for i, s := range t.symbols {
		if i >= next && s.address > reach && t.isFunction(s) {
			t.blocks, next = append(t.blocks, i), i+shortest
		}
		if reach = max(reach, s.address); s.size > 0 && s.isCode() {
			reach = max(reach, s.address+uint64(s.size)-1)
		}
	}
}

func (t *table) Lookup(addrs []uint64) ([]symtab.Location, error) {
	if t.whole != nil {
		return lookUp(t.whole, addrs)
	}
	var builder symtab.IndexBuilder
	added := 0
	for _, addr := range addrs {
		next := sort.Search(len(t.blocks), func(i int) bool { return t.symbols[t.blocks[i]].address > addr })
		if next <= added {
			continue
		}
		if added = next; next < len(t.blocks) {
			t.add(&builder, t.symbols[t.blocks[next-1]:t.blocks[next]], t.symbols[t.blocks[next]].address)
		} else {
			t.add(&builder, t.symbols[t.blocks[next-1]:], t.limit)
		}
	}
	return lookUp(builder.Build(t.layout), addrs)
}

func lookUp(symbols *symtab.Index, addrs []uint64) ([]symtab.Location, error) {
	locations, err := symbols.Lookup(addrs)
	folds.Mark(locations, symbols, nil)
	return locations, err
}

func (t *table) Symbols() (*symtab.Index, error) {
	if t.whole == nil {
		var builder symtab.IndexBuilder
		nameBytes := 0
		for _, s := range t.symbols {
			nameBytes += int(s.text.length)
		}
		builder.Grow(len(t.symbols), nameBytes)
		t.add(&builder, t.symbols, t.limit)
		t.whole = builder.Build(t.layout)
	}
	return t.whole, nil
}

func (t *table) Boundaries() ([]uint64, error) {
	whole, _ := t.Symbols() // It cannot fail.
	return whole.Boundaries()
}

func (t *table) Layout() symtab.Layout { return t.layout }
