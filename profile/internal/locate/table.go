package locate

import (
	"cmp"
	"errors"
	"slices"

	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A Table answers from all the files of one module, richest first. Every error that it returns is also among its Notes.
type Table struct {
	locator *Locator
	objects []*catalog.Object
	layout  symtab.Layout
	// need is set by ForCode.
	need *binaryNeed
}

// Table opens objects, which are of one build and richest first.
func (l *Locator) Table(objects ...*catalog.Object) *Table {
	t := &Table{locator: l, objects: objects}
	best := -1
	for _, o := range objects {
		if layout := l.open(o).layout; trustIn(layout) > best {
			best, t.layout = trustIn(layout), layout
		}
	}
	return t
}

// parts yields the open table of each file.
func (t *Table) parts(yield func(*openTable) bool) {
	for _, o := range t.objects {
		if !yield(t.locator.open(o)) {
			return
		}
	}
}

// IsEmpty reports whether the table has no files.
func (t *Table) IsEmpty() bool { return len(t.objects) == 0 }

// Split returns a table for each file by itself.
func (t *Table) Split() []symtab.Table {
	var tables []symtab.Table
	for _, o := range t.objects {
		tables = append(tables, t.locator.Table(o))
	}
	return tables
}

// Files yields each file's own table, and what to add to its addresses, for copying from them into an index or a pack.
func (t *Table) Files(yield func(table symtab.Table, shift uint64) bool) {
	for part := range t.parts {
		if !yield(part.table, t.shift(part)) {
			return
		}
	}
}

// trustIn ranks layouts: a binary's own headers beat a debug file's, which beat a listing.
func trustIn(layout symtab.Layout) int {
	trust := 0
	if layout.TakesOffsets {
		return 0
	}
	if len(layout.Segments) > 0 {
		trust = 4
		if layout.Inferred {
			trust = 2
		}
	}
	if layout.Base != 0 {
		trust++
	}
	return trust
}

// shift is what to add to a part's addresses to get link-time ones. Breakpad and PDB files count
// from the module's base, wherever it was linked.
func (t *Table) shift(part *openTable) uint64 {
	if part.layout.TakesOffsets && len(t.layout.Segments) > 0 {
		return t.layout.Segments[0].Address - t.layout.Segments[0].Offset // It wraps, and so does taking it off again.
	}
	if part.layout.Base == 0 {
		return t.layout.Base
	}
	return 0
}

// OuterName returns the name of the real, not inlined, function at a location, or "" if it has none.
func OuterName(location symtab.Location) string {
	if len(location.Frames) == 0 {
		return ""
	}
	outer := location.Frames[len(location.Frames)-1]
	return cmp.Or(outer.Name, outer.Display)
}

// Lookup implements symtab.Table. Each file is asked about the addresses that the richer ones left unnamed.
// The result must not be changed.
func (t *Table) Lookup(addrs []uint64) ([]symtab.Location, error) {
	if len(t.objects) == 1 {
		return t.locator.open(t.objects[0]).Lookup(addrs)
	}
	locations := make([]symtab.Location, len(addrs))
	var faults error
	for part := range t.parts {
		asked, positions := t.toAsk(part, addrs, locations)
		found, err := part.Lookup(asked)
		faults = errors.Join(faults, err)
		for i, location := range found {
			if location.Size > 0 || len(location.Frames) > 0 {
				location.Start += t.shift(part)
				locations[positions[i]] = fillIn(locations[positions[i]], location)
			}
		}
	}
	return locations, faults
}

// toAsk returns the addresses whose locations have no name yet, as part counts them, and their positions in addrs.
func (t *Table) toAsk(part *openTable, addrs []uint64, locations []symtab.Location) (asked []uint64, positions []int) {
	shift := t.shift(part)
	for i, addr := range addrs {
		if (addr >= shift || part.layout.TakesOffsets) && OuterName(locations[i]) == "" {
			asked, positions = append(asked, addr-shift), append(positions, i)
		}
	}
	return asked, positions
}

// fillIn completes a richer file's answer, which has no name, with a poorer file's.
func fillIn(rich, poor symtab.Location) symtab.Location {
	switch {
	case OuterName(poor) == "" && (rich.Size > 0 || len(rich.Frames) > 0):
		return rich
	case len(rich.Frames) > 0:
		frames := slices.Clone(rich.Frames)
		outer, named := &frames[len(frames)-1], poor.Frames[len(poor.Frames)-1]
		outer.Name, outer.Display = named.Name, named.Display
		poor.Frames = frames
	}
	return poor
}

// Symbols implements symtab.Table. A poorer file adds the symbols that start where no richer one has a name.
func (t *Table) Symbols() (*symtab.Index, error) {
	if len(t.objects) == 1 {
		return t.locator.open(t.objects[0]).Symbols()
	}
	var builder symtab.IndexBuilder
	var richer []func(addr uint64) bool
	var faults error
	for part := range t.parts {
		index, err := part.Symbols()
		faults = errors.Join(faults, err)
		shift := t.shift(part)
		for symbol := range index.All() {
			start := symbol.Start + shift
			if !slices.ContainsFunc(richer, func(names func(uint64) bool) bool { return names(start) }) {
				builder.Add([]byte(symbol.Name), start, symbol.Size, symbol.Kind)
			}
		}
		richer = append(richer, func(addr uint64) bool {
			symbol, _ := index.At(addr - shift)
			return symbol.Name != ""
		})
	}
	return builder.Build(t.layout), faults
}

// Boundaries implements symtab.Table.
func (t *Table) Boundaries() ([]uint64, error) {
	if len(t.objects) == 1 {
		return t.locator.open(t.objects[0]).Boundaries()
	}
	var all []uint64
	var faults error
	for part := range t.parts {
		bounds, err := part.Boundaries()
		faults = errors.Join(faults, err)
		for _, bound := range bounds {
			all = append(all, bound+t.shift(part))
		}
	}
	slices.Sort(all)
	return slices.Compact(all), faults
}

// Layout implements symtab.Table.
func (t *Table) Layout() symtab.Layout { return t.layout }

// Caller implements machine.Unwinder. It asks each file in turn, since the binary has .eh_frame
// and the debug file may have .debug_frame.
func (t *Table) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	for part := range t.parts {
		if unwinder, ok := part.table.(machine.Unwinder); ok {
			if err := unwinder.Caller(address-t.shift(part), regs, memory); !errors.Is(err, symtab.ErrNoUnwindInfo) {
				return err
			}
		}
	}
	t.lacksRules(address)
	return symtab.ErrNoUnwindInfo
}

// ReadCode implements machine.Code.
func (t *Table) ReadCode(address uint64, p []byte) int {
	for part := range t.parts {
		if code, ok := part.table.(machine.Code); ok {
			if n := code.ReadCode(address-t.shift(part), p); n > 0 {
				return n
			}
		}
	}
	t.lacksCode()
	return 0
}

// Notes tells of the damage and the absent companion files that the table has met so far.
func (t *Table) Notes() []string {
	var notes []string
	for part := range t.parts {
		notes = lists.AppendNotes(notes, part.notes...)
	}
	return notes
}

// Arch returns the architecture that the files state, or "".
func (t *Table) Arch() (arch string) {
	for _, o := range t.objects {
		arch = cmp.Or(arch, o.Arch)
	}
	return arch
}
