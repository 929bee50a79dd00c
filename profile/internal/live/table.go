package live

import (
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/symtab"
)

// A table holds a module's symbols at their run-time addresses.
type table struct {
	*symtab.Index
	// uses counts the functions of each name.
	uses map[string]int
	// labels name ranges inside functions, such as bytecode spans. They are not listed as symbols.
	labels *symtab.Index
	// source is the file that the symbols came from, and origins maps their run-time addresses to
	// those in the file. Symbols that the process listed itself have neither.
	source  symtab.Table
	origins map[uint64]uint64
}

func newTable(builder *symtab.IndexBuilder) *table {
	t := &table{Index: builder.Build(symtab.Layout{}), uses: map[string]int{}, labels: new(symtab.Index)}
	for symbol := range t.All() {
		t.uses[symbol.Name]++
	}
	return t
}

// Lookup implements symtab.Table. Names repeat, so a function's identity is its address.
func (t *table) Lookup(pcs []uint64) ([]symtab.Location, error) {
	locations, _ := t.Index.Lookup(pcs) // An Index cannot fail.
	err := t.addLines(pcs, locations)
	for i := range locations {
		location := &locations[i]
		if span, ok := t.labels.At(pcs[i]); ok {
			location.Label = span.Name
		}
		if n := len(location.Frames); n > 0 && t.uses[location.Frames[n-1].Name] > 1 {
			f := &location.Frames[n-1]
			f.Display, f.Name = f.DisplayName(), fmt.Sprintf("%s@%x", f.Name, location.Start)
		}
	}
	return locations, err
}

// addLines takes files, lines and inlined calls from a source that has them, such as a dSYM.
func (t *table) addLines(pcs []uint64, locations []symtab.Location) error {
	if t.source == nil {
		return nil
	}
	listed := func(i int) uint64 { return t.origins[locations[i].Start] + pcs[i] - locations[i].Start }
	var asked []uint64
	for i := range locations {
		if len(locations[i].Frames) > 0 {
			asked = append(asked, listed(i))
		}
	}
	slices.Sort(asked)
	found, err := t.source.Lookup(asked)
	for i := range locations {
		if len(locations[i].Frames) == 0 {
			continue
		}
		at, _ := slices.BinarySearch(asked, listed(i))
		if chain := slices.Clone(found[at].Frames); len(chain) > 0 && chain[0].File != "" {
			chain[len(chain)-1].Name = locations[i].Frames[0].Name
			locations[i].Frames = chain
		}
	}
	return err
}
