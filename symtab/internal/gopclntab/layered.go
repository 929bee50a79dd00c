package gopclntab

import (
	"errors"
	"slices"

	"github.com/symdrop/symdrop/symtab"
)

// A layered table answers for Go code from the Go table, and for C code from the file's symbols.
type layered struct {
	symtab.Table
	rest  symtab.Table
	index *symtab.Index
	err   error
}

func (t *layered) Lookup(addrs []uint64) ([]symtab.Location, error) {
	locations, err := t.Table.Lookup(addrs)
	others, otherErr := t.rest.Lookup(addrs)
	for i := range locations {
		if len(locations[i].Frames) == 0 {
			locations[i] = others[i]
		}
	}
	return locations, errors.Join(err, otherErr)
}

func (t *layered) Symbols() (*symtab.Index, error) {
	if t.index == nil {
		own, err := t.Table.Symbols()
		others, otherErr := t.rest.Symbols()
		var builder symtab.IndexBuilder
		for symbol := range own.All() {
			builder.Add([]byte(symbol.Name), symbol.Start, symbol.Size, symbol.Kind)
		}
		for symbol := range others.All() {
			if _, known := own.At(symbol.Start); !known {
				builder.Add([]byte(symbol.Name), symbol.Start, symbol.Size, symbol.Kind)
			}
		}
		t.index, t.err = builder.Build(t.Layout()), errors.Join(err, otherErr)
	}
	return t.index, t.err
}

func (t *layered) Boundaries() ([]uint64, error) {
	bounds, err := t.Table.Boundaries()
	others, otherErr := t.rest.Boundaries()
	bounds = append(bounds, others...)
	slices.Sort(bounds)
	return slices.Compact(bounds), errors.Join(err, otherErr)
}
