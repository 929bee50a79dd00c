package sourcemap

import (
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/jsscan"
)

// A wasmTable takes offsets in a WebAssembly module, which its map holds as the columns of one line.
type wasmTable struct {
	symtab.Index
	*sourceMap
}

func openWasm(load func() (*sourceMap, error)) (symtab.Table, error) {
	m, err := load()
	if err != nil {
		return nil, err
	}
	return &wasmTable{sourceMap: m}, nil
}

// Lookup implements symtab.Table.
func (t *wasmTable) Lookup(addrs []uint64) ([]symtab.Location, error) {
	locations := make([]symtab.Location, len(addrs))
	for i, addr := range addrs {
		if found, ok := t.find(jsscan.Position(addr)); ok {
			s := t.segments[found]
			locations[i].Frames = []symtab.Frame{{File: t.sources[s.source].path, Line: s.original.Line() + 1}}
		}
	}
	return locations, nil
}

// Boundaries implements symtab.Table.
func (t *wasmTable) Boundaries() ([]uint64, error) {
	bounds := make([]uint64, 0, len(t.segments)+1)
	for _, s := range t.segments {
		bounds = append(bounds, uint64(s.generated))
	}
	return slices.Compact(bounds), nil
}

// Layout implements symtab.Table.
func (*wasmTable) Layout() symtab.Layout {
	return symtab.Layout{TakesOffsets: true, Segments: []symtab.Segment{{Size: 1 << 32, Executable: true}}}
}
