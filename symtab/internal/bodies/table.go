// Package bodies makes a Table for formats that keep lines and inlined calls function by function.
// The list of functions is read on first use, and a function's body only when an address hits it.
package bodies

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/folds"
)

// MaxDepth is the limit on how deep inlined calls may nest.
const MaxDepth = 1024

// ErrTooDeep refuses a function whose inlined calls nest past MaxDepth.
var ErrTooDeep = fmt.Errorf("inlined calls are %w of %d deep", input.ErrLimit, MaxDepth)

// A Source reads one symbol file. It holds one function's body at a time.
type Source interface {
	// Functions lists the functions, or with an error as many as it can. It is called once, first.
	Functions(*symtab.IndexBuilder) error
	// Load decodes a function's body. After an error the function has only its name.
	Load(symtab.Symbol) error
	// AppendChain appends the frames at an address of the loaded function, innermost first.
	AppendChain(frames []symtab.Frame, addr uint64) ([]symtab.Frame, error)
	// AppendBoundaries appends, in any order, the addresses at which the loaded function's chain changes.
	AppendBoundaries([]uint64) []uint64
}

// NewTable returns the Table over source.
func NewTable(source Source, layout symtab.Layout) symtab.Table {
	return &table{source: source, layout: layout}
}

type table struct {
	source Source
	layout symtab.Layout

	index    *symtab.Index
	indexErr error

	loaded  symtab.Symbol
	loadErr error
}

func (t *table) Layout() symtab.Layout { return t.layout }

func (t *table) Symbols() (*symtab.Index, error) {
	if t.index == nil {
		var builder symtab.IndexBuilder
		t.indexErr = t.source.Functions(&builder)
		t.index = builder.Build(t.layout)
	}
	return t.index, t.indexErr
}

func (t *table) load(function symtab.Symbol) error {
	if function != t.loaded {
		t.loaded, t.loadErr = function, t.source.Load(function)
	}
	return t.loadErr
}

func (t *table) Lookup(addrs []uint64) ([]symtab.Location, error) {
	index, firstErr := t.Symbols()
	locations := make([]symtab.Location, len(addrs))
	frames := make([]symtab.Frame, 0, len(addrs))
	for i, addr := range addrs {
		function, ok := index.At(addr)
		if !ok {
			continue
		}
		locations[i] = symtab.Location{Start: function.Start, Size: function.Size}
		if function.Name == "" {
			continue
		}
		first, err := len(frames), t.load(function)
		if err == nil {
			frames, err = t.source.AppendChain(frames, addr)
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			frames = append(frames[:first], symtab.Frame{Name: function.Name})
		}
		locations[i].Frames = frames[first:len(frames):len(frames)]
	}
	folds.Mark(locations, index, nil)
	return locations, firstErr
}

func (t *table) Boundaries() ([]uint64, error) {
	index, firstErr := t.Symbols()
	var bounds []uint64
	var previous symtab.Symbol
	for function := range index.All() {
		bounds = append(bounds, function.Start, function.Start+function.Size)
		// Lookup never answers with an alias that is no longer than the one before it.
		if function.Name == "" || function.Start == previous.Start && function.Size <= previous.Size {
			continue
		}
		previous = function
		if err := t.load(function); err != nil {
			firstErr = cmp.Or(firstErr, err)
			continue
		}
		bounds = t.source.AppendBoundaries(bounds)
	}
	slices.Sort(bounds)
	return slices.Compact(bounds), firstErr
}
