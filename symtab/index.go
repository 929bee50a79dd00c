package symtab

import (
	"iter"
	"slices"
)

// A Kind tells what a Symbol is. Among aliases, the lowest Kind gives the name.
type Kind uint8

// The kinds of symbol.
const (
	Public Kind = iota
	Weak
	Private
	// Label is a place inside a function. It does not end the function.
	Label
)

func (k Kind) String() string { return [...]string{"public", "weak", "private", "label"}[k] }

// A Symbol is a function or label that covers [Start, Start+Size).
type Symbol struct {
	// Name is the linkage name. It is empty for a function of which only the bounds are known.
	Name        string
	Start, Size uint64
	Kind        Kind
}

// An Index is a compact list of symbols, sorted by address and searched by bisection.
// It is a Table, and is safe for concurrent use. The zero Index is empty.
type Index struct {
	names             string
	functions, labels []entry
	layout            Layout
}

// An entry holds no pointer, so the collector never scans an Index.
// Go keeps a struct of up to four fields in registers; copying a larger one is slow in WebAssembly.
type entry struct {
	start, size uint64
	naming
	// enclosing is 1 + the position of the nearest earlier entry that covers start, or 0.
	enclosing uint32
}

type naming struct {
	nameAt, nameLen uint32
	kind            Kind
}

func (x *Index) symbol(e entry) Symbol {
	return Symbol{Name: x.names[e.nameAt:][:e.nameLen], Start: e.start, Size: e.size, Kind: e.kind}
}

// firstAfter returns the position of the first entry that starts above addr.
func firstAfter(entries []entry, addr uint64) int {
	low, high := 0, len(entries)
	for low < high {
		if middle := int(uint(low+high) >> 1); entries[middle].start <= addr {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// covering returns the best name among the nearest entries that cover addr.
func covering(entries []entry, addr uint64) (entry, bool) {
	for next := firstAfter(entries, addr); next > 0; {
		first, start := 0, entries[next-1].start
		if start > 0 {
			first = firstAfter(entries[:next], start-1)
		}
		for _, alias := range entries[first:] {
			if alias.start != start {
				break
			}
			if addr-start < alias.size {
				return alias, true
			}
		}
		next = int(entries[first].enclosing)
	}
	return entry{}, false
}

// At returns the function that covers addr.
func (x *Index) At(addr uint64) (Symbol, bool) {
	e, ok := covering(x.functions, addr)
	return x.symbol(e), ok
}

// SharingStart returns the functions that start at an address if there are several, and otherwise nil.
func (x *Index) SharingStart(start uint64) []Symbol {
	end := firstAfter(x.functions, start)
	first := end
	for first > 0 && x.functions[first-1].start == start {
		first--
	}
	if end-first < 2 {
		return nil
	}
	symbols := make([]Symbol, 0, end-first)
	for _, e := range x.functions[first:end] {
		symbols = append(symbols, x.symbol(e))
	}
	return symbols
}

// Len returns the number of symbols, aliases and labels included.
func (x *Index) Len() int { return len(x.functions) + len(x.labels) }

// All yields every symbol by address. At one address the chosen name comes first and labels last.
func (x *Index) All() iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		functions, labels := x.functions, x.labels
		for len(functions)+len(labels) > 0 {
			from := &functions
			if len(functions) == 0 || len(labels) > 0 && labels[0].start < functions[0].start {
				from = &labels
			}
			if !yield(x.symbol((*from)[0])) {
				return
			}
			*from = (*from)[1:]
		}
	}
}

// Lookup implements Table.
func (x *Index) Lookup(addrs []uint64) ([]Location, error) {
	locations := make([]Location, len(addrs))
	frames := make([]Frame, len(addrs))
	for i, addr := range addrs {
		function, ok := x.At(addr)
		if !ok {
			continue
		}
		locations[i] = Location{Start: function.Start, Size: function.Size}
		if function.Name != "" {
			frames[i].Name = function.Name
			locations[i].Frames = frames[i : i+1 : i+1]
		}
		if label, ok := covering(x.labels, addr); ok {
			locations[i].Label = x.symbol(label).Name
		}
	}
	return locations, nil
}

// Symbols implements Table.
func (x *Index) Symbols() (*Index, error) { return x, nil }

// Boundaries implements Table.
func (x *Index) Boundaries() ([]uint64, error) {
	bounds := make([]uint64, 0, 2*x.Len())
	for symbol := range x.All() {
		bounds = append(bounds, symbol.Start, symbol.Start+symbol.Size)
	}
	slices.Sort(bounds)
	return slices.Compact(bounds), nil
}

// Layout implements Table.
func (x *Index) Layout() Layout { return x.layout }
