package bodies

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestBisectionEqualsALinearScan(t *testing.T) {
	const depths, size = 4, 40
	fixture.Property(t, func(t *rapid.T) {
		// Spans of one depth do not overlap, but may touch or be empty.
		var spans Spans
		for depth := range depths {
			ends := slices.Sorted(slices.Values(rapid.SliceOfN(rapid.Uint64Range(0, size), 0, 10).Draw(t, "ends")))
			for pair := range slices.Chunk(ends, 2) {
				spans = append(spans, Span{Start: pair[0], End: pair[len(pair)-1], Depth: depth, Name: fmt.Sprint("f", depth), Line: uint32(len(spans) + 1)})
			}
		}
		sorted := rapid.Permutation(spans).Draw(t, "order")
		sorted.Sort()
		for addr := range uint64(size + 1) {
			want := []symtab.Frame{{Name: "f0"}}
			for _, span := range spans {
				if span.Start <= addr && addr < span.End && span.Depth <= len(want) {
					want = append(want[:span.Depth], symtab.Frame{Name: span.Name, Line: span.Line})
				}
			}
			slices.Reverse(want)
			if got := sorted.AppendChain(nil, "f0", addr); !slices.Equal(got, want) {
				t.Fatalf("at %d: got %v, want %v", addr, got, want)
			}
		}
	})
}
