package symbolicate

import (
	"errors"
	"slices"

	"github.com/symdrop/symdrop/symtab"
)

// A combined table answers from all the files of one module, richest first.
type combined struct {
	parts  []*openTable
	layout symtab.Layout
}

func (s *Session) combine(objects []*object) *combined {
	c := &combined{}
	best := -1
	for _, o := range objects {
		part := s.open(o)
		c.parts = append(c.parts, part)
		if trust := trustIn(part.layout); trust > best {
			best, c.layout = trust, part.layout
		}
	}
	return c
}

// trustIn ranks layouts: a binary's own headers beat a debug file's, which beat a listing.
func trustIn(layout symtab.Layout) int {
	trust := 0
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

// shift is how far below the link-time addresses a part's own lie. Breakpad and PDB files count
// from the module's base, wherever it was linked.
func (c *combined) shift(part *openTable) uint64 {
	if part.layout.Base == 0 {
		return c.layout.Base
	}
	return 0
}

func outerName(location symtab.Location) string {
	if len(location.Frames) == 0 {
		return ""
	}
	outer := location.Frames[len(location.Frames)-1]
	if outer.Name == "" {
		return outer.Display
	}
	return outer.Name
}

// Lookup implements symtab.Table.
func (c *combined) Lookup(addrs []uint64) ([]symtab.Location, error) {
	locations := make([]symtab.Location, len(addrs))
	var faults error
	for _, part := range c.parts {
		shift := c.shift(part)
		var asked []uint64
		var positions []int
		for i, addr := range addrs {
			if addr >= shift && outerName(locations[i]) == "" {
				asked, positions = append(asked, addr-shift), append(positions, i)
			}
		}
		found, err := part.Lookup(asked)
		faults = errors.Join(faults, err)
		for i, location := range found {
			if location.Size > 0 || len(location.Frames) > 0 {
				location.Start += shift
				locations[positions[i]] = fillIn(locations[positions[i]], location)
			}
		}
	}
	return locations, faults
}

// fillIn completes a richer file's answer, which has no name, with a poorer file's.
func fillIn(rich, poor symtab.Location) symtab.Location {
	switch {
	case outerName(poor) == "" && (rich.Size > 0 || len(rich.Frames) > 0):
		return rich
	case len(rich.Frames) > 0:
		frames := slices.Clone(rich.Frames)
		outer, named := &frames[len(frames)-1], poor.Frames[len(poor.Frames)-1]
		outer.Name, outer.Display = named.Name, named.Display
		poor.Frames = frames
	}
	return poor
}

// Symbols implements symtab.Table.
func (c *combined) Symbols() (*symtab.Index, error) {
	if len(c.parts) == 1 {
		return c.parts[0].Symbols()
	}
	var builder symtab.IndexBuilder
	var richer []func(addr uint64) bool
	var faults error
	for _, part := range c.parts {
		index, err := part.Symbols()
		faults = errors.Join(faults, err)
		shift := c.shift(part)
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
	return builder.Build(c.layout), faults
}

// Boundaries implements symtab.Table.
func (c *combined) Boundaries() ([]uint64, error) {
	if len(c.parts) == 1 {
		return c.parts[0].Boundaries()
	}
	var all []uint64
	var faults error
	for _, part := range c.parts {
		bounds, err := part.Boundaries()
		faults = errors.Join(faults, err)
		for _, bound := range bounds {
			all = append(all, bound+c.shift(part))
		}
	}
	slices.Sort(all)
	return slices.Compact(all), faults
}

// Layout implements symtab.Table.
func (c *combined) Layout() symtab.Layout { return c.layout }

func (c *combined) notes() []string {
	var notes []string
	for _, part := range c.parts {
		for _, note := range part.notes {
			notes = addNote(notes, note)
		}
	}
	return notes
}

func (c *combined) arch() string {
	for _, part := range c.parts {
		if part.object.Arch != "" {
			return part.object.Arch
		}
	}
	return ""
}
