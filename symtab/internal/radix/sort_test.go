package radix

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortEqualsTheStandardStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		mask := random.Uint64() & random.Uint64() >> random.IntN(64) << random.IntN(64)
		items := make([][2]uint64, random.IntN(200))
		for i := range items {
			items[i] = [2]uint64{random.Uint64() & mask, uint64(i)}
		}
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b [2]uint64) int { return cmp.Compare(a[0], b[0]) })
		if Sort(items, func(item *[2]uint64) uint64 { return item[0] }); !slices.Equal(items, want) {
			t.Fatalf("keys of %#x: got %x, want %x", mask, items, want)
		}
	}
}
