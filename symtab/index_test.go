package symtab

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/testdata/fixture"
)

// scan answers by the rules themselves, with no sorting and no bisection.
func scan(symbols []Symbol, ends []uint64, addr uint64) (best Symbol, found bool) {
	for _, s := range symbols {
		if s.Size == Unsized {
			s.Size = sizeByScan(symbols, ends, s.Start)
		}
		better := !found || s.Start > best.Start || s.Start == best.Start && s.Kind < best.Kind
		if s.Start <= addr && addr-s.Start < s.Size && better {
			best, found = s, true
		}
	}
	return best, found
}

func sizeByScan(symbols []Symbol, ends []uint64, start uint64) uint64 {
	var stated, following []uint64
	for _, s := range symbols {
		if s.Start == start && s.Size != Unsized && s.Size > 0 {
			stated = append(stated, s.Size)
		}
		ends = append(slices.Clip(ends), s.Start)
	}
	for _, end := range ends {
		if end > start {
			following = append(following, end-start)
		}
	}
	switch {
	case len(stated) > 0:
		return slices.Min(stated)
	case len(following) > 0:
		return slices.Min(following)
	}
	return 1
}

func TestBisectionEqualsALinearScan(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		var builder IndexBuilder
		var symbols []Symbol
		for i := range rapid.IntRange(0, 30).Draw(t, "count") {
			s := Symbol{
				Name:  fmt.Sprint("f", i),
				Start: rapid.Uint64Range(0, 100).Draw(t, "start"),
				Size:  rapid.OneOf(rapid.Uint64Range(0, 40), rapid.Just[uint64](Unsized)).Draw(t, "size"),
				Kind:  rapid.SampledFrom([]Kind{Public, Weak, Private}).Draw(t, "kind"),
			}
			symbols = append(symbols, s)
			builder.Add([]byte(s.Name), s.Start, s.Size, s.Kind)
		}
		ends := rapid.SliceOfN(rapid.Uint64Range(0, 120), 0, 3).Draw(t, "ends")
		for _, end := range ends {
			builder.End(end)
		}
		index := builder.Build(Layout{})
		bounds, _ := index.Boundaries()
		var previous Symbol
		for addr := range uint64(150) {
			want, wantFound := scan(symbols, ends, addr)
			got, found := index.At(addr)
			if got != want || found != wantFound {
				t.Fatalf("at %d: got %+v, want %+v", addr, got, want)
			}
			if got != previous && !slices.Contains(bounds, addr) {
				t.Fatalf("the answer changes at %d, which is no boundary", addr)
			}
			previous = got
		}
	})
}

func TestALabelEndsAtTheNextSymbolAndEndsNoFunction(t *testing.T) {
	var builder IndexBuilder
	builder.Add([]byte("Lsecond"), 0x20, Unsized, Label)
	builder.Add([]byte("next"), 0x30, Unsized, Private)
	builder.Add([]byte("interpret"), 0x00, Unsized, Public)
	builder.Add([]byte("Lfirst"), 0x10, Unsized, Label)
	builder.End(0x40)
	locations, _ := builder.Build(Layout{}).Lookup([]uint64{0x0f, 0x10, 0x2f, 0x30, 0x40})
	var got []string
	for _, location := range locations {
		got = append(got, fmt.Sprint(len(location.Frames), location.Size, " ", location.Label))
	}
	if want := []string{"1 48 ", "1 48 Lfirst", "1 48 Lsecond", "1 16 ", "0 0 "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnOverlongNameLeavesItsFunctionUnknown(t *testing.T) {
	var builder IndexBuilder
	builder.Add([]byte("before"), 0, Unsized, Public)
	builder.Add(make([]byte, MaxName+1), 16, 16, Public)
	if symbol, _ := builder.Build(Layout{}).At(20); symbol.Name != "" || symbol.Start != 16 {
		t.Errorf("got %.20q at %d", symbol.Name, symbol.Start)
	}
}
