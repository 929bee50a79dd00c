package dwarf

import (
	"cmp"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/verbatim"
)

// Verbatim returns what the DWARF of a table from NewTable records. Any other table records nothing.
func Verbatim(t symtab.Table) verbatim.File {
	if own, ok := t.(*table); ok {
		return own.Verbatim()
	}
	return verbatim.File{}
}

// Verbatim implements verbatim.Table.
func (t *table) Verbatim() verbatim.File {
	if !t.file.HasLines() {
		return verbatim.File{}
	}
	k := &keeper{table: t, outlines: map[*unit]*outline{}, lineTables: map[*unit]*lineTable{}}
	return verbatim.File{Calls: k.callsAt}
}

// A keeper answers one address at a time. Unlike a batch, it decodes a unit whole and keeps it.
type keeper struct {
	*table
	// units maps code to the offsets of units: those of .debug_aranges, and all once knowsAllUnits.
	units         rangeMap[uint64]
	knowsAllUnits bool
	outlines      map[*unit]*outline
	lineTables    map[*unit]*lineTable
	spareRows     []fullRow
}

func (k *keeper) callsAt(addr uint64) ([]verbatim.Call, error) {
	if k.prepare(1); !k.code.contains(addr) {
		return nil, k.err
	}
	for _, offset := range k.unitsAt(addr) {
		if u := k.main.unitAt(offset); u != nil {
			if calls := k.callsIn(u, addr); len(calls) > 0 {
				return calls, k.err
			}
		}
	}
	return nil, k.err
}

// unitsAt returns, in file order, the offsets of the units that cover an address.
func (k *keeper) unitsAt(addr uint64) []uint64 {
	if k.units == nil {
		k.mapUnits()
	}
	offsets := k.units.at(addr)
	if len(offsets) == 0 && !k.knowsAllUnits {
		k.knowsAllUnits = true
		for position := 0; k.spend(1); position++ {
			offset, more := k.main.unitStart(position)
			if !more {
				break
			}
			k.unitRanges(offset)
		}
		k.mapUnits()
		offsets = k.units.at(addr)
	}
	slices.Sort(offsets)
	return offsets
}

func (k *keeper) mapUnits() {
	k.units = rangeMap[uint64]{}
	for offset, ranges := range k.coverage {
		for _, r := range ranges {
			k.units.add(r, offset)
		}
	}
	k.units.sort()
}

func (k *keeper) callsIn(u *unit, addr uint64) (calls []verbatim.Call) {
	place, hasLine := k.placeIn(k.lineTableOf(u), addr)
	for n := k.outlineOf(u).at(addr); n != nil; n = n.caller {
		if n.function == nil {
			k.describe(n)
		}
		place.Function = n.function
		calls, place = append(calls, place), n.site
	}
	if len(calls) == 0 && hasLine {
		return []verbatim.Call{place}
	}
	return calls
}

func (k *keeper) lineTableOf(u *unit) *lineTable {
	if k.lineTables[u] == nil {
		k.lineTables[u] = newLineTable(u)
	}
	return k.lineTables[u]
}

// An outline maps a unit's code to its functions and inlined calls.
type outline struct{ rangeMap[*node] }

// A node is a function, or a call that was inlined into caller.
type node struct {
	entry  reference
	caller *node
	start  uint64
	// function and site, the place of the call, are read on first need.
	function *verbatim.Function
	site     verbatim.Call
}

// at returns the innermost node at an address, which is the last in the unit. Of folded functions, the last is taken.
func (o *outline) at(addr uint64) *node {
	nodes := o.rangeMap.at(addr)
	if len(nodes) == 0 {
		return nil
	}
	return slices.MaxFunc(nodes, func(a, b *node) int { return cmp.Compare(a.entry.offset, b.entry.offset) })
}

func (k *keeper) outlineOf(home *unit) *outline {
	o := k.outlines[home]
	if o != nil {
		return o
	}
	o = &outline{}
	k.outlines[home] = o
	u := k.withEntriesFrom(home.text(home.root.get(atCompDir)), home)
	if !u.load(&k.spare) {
		return o
	}
	defer u.unload()
	var (
		e       entry
		ranges  []Range
		inside  *node
		outside []*node
	)
	b := u.entries()
	for ; b.Left() > 0; u.skipData(&b, roleData) {
		if !u.readEntry(&b, &e) {
			if last := len(outside) - 1; last >= 0 {
				inside, outside = outside[last], outside[:last]
			}
			continue
		}
		n := inside
		if e.role == roleFunction || e.role == roleInlined && inside != nil {
			n = nil
			if ranges = u.ranges(&e, ranges); e.role == roleFunction {
				ranges = k.code.keepLive(ranges)
			}
			if len(ranges) > 0 {
				n = &node{entry: reference{u, e.offset}, start: ranges[0].Start}
			}
			if e.role == roleInlined {
				// A call with no code of its own may still hold calls that have some.
				n = cmp.Or(n, &node{entry: reference{u, e.offset}})
				n.caller = inside
			}
			for _, r := range ranges {
				o.add(r, n)
			}
		}
		if e.hasChildren {
			inside, outside = n, append(outside, inside)
		}
	}
	k.ok(b.Err)
	o.sort()
	return o
}

func (k *keeper) describe(n *node) {
	const (
		name, declFile, declLine, linkageName = 0x03, 0x3a, 0x3b, 0x6e
		callColumn, callFile, callLine        = 0x57, 0x58, 0x59
		mipsLinkageName, gnuDiscriminator     = 0x2007, 0x2136
	)
	e := n.entry.read()
	path := func(v Value) verbatim.Path {
		if !v.Exists() {
			return verbatim.Path{}
		}
		return k.lineTableOf(v.Owner.unit.home).parts(v.Number())
	}
	n.function = &verbatim.Function{
		Name: e.Get(name).Text(), LinkageName: cmp.Or(e.Get(linkageName).Text(), e.Get(mipsLinkageName).Text()),
		Language: n.entry.unit.root.get(atLanguage).number,
		Start:    n.start, HasLowPC: e.Own(attrLowPC).Exists(),
		File: path(e.Get(declFile)), Line: uint32(e.Get(declLine).Number()),
	}
	n.site = verbatim.Call{
		File: path(e.Own(callFile)), Line: uint32(e.Own(callLine).Number()),
		Column: uint32(e.Own(callColumn).Number()), Discriminator: uint32(e.Own(gnuDiscriminator).Number()),
	}
}

// A rangeMap finds the values of all the ranges that hold an address. It must be sorted after the last add.
type rangeMap[T any] []mappedRange[T]

type mappedRange[T any] struct {
	Range
	value T
	// enclosing is the position of the nearest earlier range that holds Start, or -1.
	enclosing int
}

func (m *rangeMap[T]) add(r Range, value T) { *m = append(*m, mappedRange[T]{Range: r, value: value}) }

func (m rangeMap[T]) sort() {
	slices.SortFunc(m, func(a, b mappedRange[T]) int { return cmp.Compare(a.Start, b.Start) })
	for i := range m {
		at := i - 1
		for at >= 0 && m[at].End <= m[i].Start {
			at = m[at].enclosing
		}
		m[i].enclosing = at
	}
}

func (m rangeMap[T]) at(addr uint64) (values []T) {
	for i := sort.Search(len(m), func(i int) bool { return m[i].Start > addr }) - 1; i >= 0; i = m[i].enclosing {
		if addr < m[i].End {
			values = append(values, m[i].value)
		}
	}
	return values
}
