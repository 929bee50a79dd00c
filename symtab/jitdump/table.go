package jitdump

import (
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
)

// A table takes process addresses, and gives the answers that hold at any time.
type table struct {
	*dump
	note func(message string)
	// lines is by function, and scripts is made on first use.
	lines   map[int32][]line
	scripts map[scriptKey]string
	index   *symtab.Index
}

// A timedTable is a table whose times are on the clock of a recording's samples.
type timedTable struct{ *table }

// History tells the resolver when an address got other code, and what that was.
func (t timedTable) History(addr uint64) (times []uint64, after func(change int) symtab.Location) {
	spans := t.covering(addr)
	for _, s := range spans {
		times = append(times, s.time)
	}
	return times, func(change int) symtab.Location { return t.locate(spans[change], addr) }
}

func (t *table) locate(s *span, addr uint64) symtab.Location {
	if s.function == vacated {
		return symtab.Location{}
	}
	frame, lines := symtab.Frame{Name: t.functions[s.function].name}, t.linesOf(s.function)
	if after := sort.Search(len(lines), func(i int) bool { return lines[i].offset > addr-s.start }); after > 0 {
		frame.File, frame.Line = lines[after-1].file, lines[after-1].number
	}
	return symtab.Location{Frames: []symtab.Frame{frame}, Start: s.start, Size: s.size}
}

// onlyName returns the spans of the functions that an address ever held, and counts their names up to 2.
func (t *table) onlyName(addr uint64) (held []*span, names int) {
	for _, s := range t.covering(addr) {
		if s.function == vacated {
			continue
		}
		if held = append(held, s); t.functions[s.function].name != t.functions[held[0].function].name {
			return nil, 2
		}
	}
	return held, min(len(held), 1)
}

// Lookup implements symtab.Table. An address that held several functions has no name, and
// one that held several compilations of one function has no line.
func (t *table) Lookup(addrs []uint64) ([]symtab.Location, error) {
	locations := make([]symtab.Location, len(addrs))
	for i, addr := range addrs {
		if held, _ := t.onlyName(addr); len(held) == 1 {
			locations[i] = t.locate(held[0], addr)
		} else if len(held) > 1 {
			locations[i].Frames = []symtab.Frame{{Name: t.functions[held[0].function].name}}
		}
	}
	return locations, nil
}

// Symbols implements symtab.Table.
func (t *table) Symbols() (*symtab.Index, error) {
	if t.index == nil {
		var builder symtab.IndexBuilder
		for _, s := range t.spans {
			if s.function != vacated && s.size > 0 {
				builder.Add([]byte(t.functions[s.function].name), s.start, s.size, symtab.Public)
			}
		}
		t.index = builder.Build(symtab.Layout{})
	}
	return t.index, nil
}

// Boundaries implements symtab.Table.
func (t *table) Boundaries() (bounds []uint64, _ error) {
	for _, s := range t.spans {
		if bounds = append(bounds, s.start, s.start+s.size); s.function != vacated {
			for _, l := range t.linesOf(s.function) {
				bounds = append(bounds, s.start+l.offset)
			}
		}
	}
	slices.Sort(bounds)
	return slices.Compact(bounds), nil
}

// Layout implements symtab.Table.
func (*table) Layout() symtab.Layout { return symtab.Layout{} }

// ReadCode implements machine.Code. It gives nothing for a range in which other code ever lay, since
// samples could then be put on the instructions of another time.
func (t *table) ReadCode(address uint64, p []byte) int {
	held, _ := t.onlyName(address)
	if len(held) != 1 || t.functions[held[0].function].codeAt == 0 {
		return 0
	}
	own := held[0]
	end := address + min(uint64(len(p)), own.start+own.size-address)
	for i := range t.spans {
		if s := &t.spans[i]; s != own && s.function != vacated && s.size > 0 && s.start < end && address < s.start+s.size {
			return 0
		}
	}
	n, _ := t.file.ReadAt(p[:end-address], t.functions[own.function].codeAt+int64(address-own.start)) // The count tells.
	return n
}
