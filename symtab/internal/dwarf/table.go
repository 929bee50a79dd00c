package dwarf

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/folds"
)

// NewTable returns the table of a binary with this DWARF, which may have no sections, and these
// symbols. The symbols name what DWARF does not. They are asked for at most once, on first use.
func NewTable(f *File, symbols func() (*symtab.Index, error), layout symtab.Layout) symtab.Table {
	return &table{file: f, symbols: sync.OnceValues(symbols), layout: layout}
}

type table struct {
	effort
	file    *File
	symbols func() (*symtab.Index, error)
	layout  symtab.Layout

	main       *reader
	splitFiles map[*File]*reader
	code       codeMap
	// coverage holds the live ranges of units by their offsets, as far as they are known.
	coverage map[uint64][]Range
	// calls remembers the answers of Calls, since threads and recursion repeat their addresses.
	calls map[uint64][]*Entry

	// definitions holds the plain name of every function, once a fold had to be told from an alias.
	definitions map[string]bool

	lines lineProgram
	spare []byte
}

func (t *table) Layout() symtab.Layout { return t.layout }

func (t *table) Symbols() (*symtab.Index, error) {
	symbols, err := t.symbols()
	return cmp.Or(symbols, &symtab.Index{}), err
}

// prepare starts a call that asks about this many addresses.
func (t *table) prepare(addresses int) {
	symbols, err := t.Symbols()
	if t.main == nil {
		t.main, t.splitFiles = newReader(t.file, &t.effort), map[*File]*reader{}
		t.code = newCodeMap(t.file.Code, symbols)
		t.readAranges()
	}
	t.begin(addresses)
	t.ok(err)
}

func (t *table) Lookup(addrs []uint64) ([]symtab.Location, error) {
	if parts := t.partsFor(len(addrs)); parts > 1 {
		return t.lookUpInParts(addrs, parts)
	}
	return t.lookUp(addrs)
}

func (t *table) lookUp(addrs []uint64) ([]symtab.Location, error) {
	t.prepare(len(addrs))
	locations, err := t.code.symbols.Lookup(addrs)
	b := newBatch(t, addrs, locations)
	if t.ok(err); t.file.HasLines() {
		b.resolve()
	}
	folds.Mark(locations, t.code.symbols, b.evidence)
	if len(addrs) >= leastPart && cap(t.spare) >= largeUnit {
		t.releaseRoom()
	}
	return locations, t.err
}

// largeUnit is the size of a unit whose buffers are worth a collection.
const largeUnit = 8 << 20

// releaseRoom frees the buffers that a pass over large units has grown, so that naming the answers takes no more memory.
func (t *table) releaseRoom() {
	t.spare, t.lines.rows = nil, nil
	for i := range t.main.sections {
		t.main.sections[i].releaseRoom()
	}
	runtime.GC()
}

func (t *table) Boundaries() ([]uint64, error) {
	t.prepare(0)
	bounds, err := t.code.symbols.Boundaries()
	if t.ok(err); !t.file.HasLines() {
		return bounds, t.err
	}
	bounds = appendBounds(bounds, t.code.ranges)
	for offset, ranges := range t.covered(func() bool { return true }) {
		if u := t.main.unitAt(offset); u != nil {
			from := len(bounds)
			bounds = t.appendUnitBounds(appendBounds(bounds, ranges), u)
			// Most of a unit's boundaries are repeats, which would triple the memory.
			slices.Sort(bounds[from:])
			bounds = bounds[:from+len(slices.Compact(bounds[from:]))]
		}
	}
	slices.Sort(bounds)
	return slices.Compact(bounds), t.err
}

func appendBounds(bounds []uint64, ranges []Range) []uint64 {
	for _, r := range ranges {
		bounds = append(bounds, r.Start, r.End)
	}
	return bounds
}

func (t *table) appendUnitBounds(bounds []uint64, u *unit) []uint64 {
	if t.lines.open(u) {
		for rows := range t.lines.sequences(&t.code) {
			for i, r := range rows {
				if i == 0 || i == len(rows)-1 || r.line != rows[i-1].line || r.file != rows[i-1].file {
					bounds = append(bounds, r.address)
				}
			}
		}
	}
	if u = t.withEntries(u); !u.load(&t.spare) {
		return bounds
	}
	defer u.unload()
	var (
		e      entry
		ranges []Range
	)
	b := u.entries()
	for ; b.Left() > 0; u.skipData(&b, roleNone) {
		if u.readEntry(&b, &e) && (e.role == roleFunction || e.role == roleInlined) {
			ranges = u.ranges(&e, ranges)
			bounds = appendBounds(bounds, slices.DeleteFunc(ranges, func(r Range) bool { return !t.code.contains(r.Start) }))
		}
	}
	t.ok(b.Err)
	return bounds
}
