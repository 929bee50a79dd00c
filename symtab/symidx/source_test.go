package symidx

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// steps is a synthetic table that answers with locations[i] from starts[i] on.
type steps struct {
	starts    []uint64
	locations []symtab.Location
	symbols   []symtab.Symbol
	layout    symtab.Layout
	damage    error
}

func (s *steps) add(start uint64, at symtab.Location) {
	s.starts, s.locations = append(s.starts, start), append(s.locations, at)
}

func (s *steps) Lookup(addrs []uint64) ([]symtab.Location, error) {
	answers := make([]symtab.Location, len(addrs))
	for i, addr := range addrs {
		if n := sort.Search(len(s.starts), func(n int) bool { return s.starts[n] > addr }); n > 0 {
			answers[i] = s.locations[n-1]
		}
	}
	return answers, s.damage
}

func (s *steps) Symbols() (*symtab.Index, error) {
	var b symtab.IndexBuilder
	for _, symbol := range s.symbols {
		b.Add([]byte(symbol.Name), symbol.Start, symbol.Size, symbol.Kind)
	}
	return b.Build(s.layout), nil
}

func (s *steps) Boundaries() ([]uint64, error) { return s.starts, nil }
func (s *steps) Layout() symtab.Layout         { return s.layout }

// sample uses every field of the format. testdata/frozen/v1.symidx was written from it.
func sample() Source {
	outer := symtab.Frame{Name: "_ZN4demo4fillEv", File: "src/main.cpp", Line: 27}
	inner := symtab.Frame{Name: "_Z3mixi", File: "src/größe.h", Line: 16}
	s := &steps{
		symbols: []symtab.Symbol{
			{Name: "_ZN4demo4fillEv", Start: 0x401000, Size: 0x40, Kind: symtab.Public},
			{Name: "fill_alias", Start: 0x401000, Size: 0x40, Kind: symtab.Weak},
			{Name: "loop", Start: 0x401020, Size: 0x20, Kind: symtab.Label},
			{Start: 0x402000, Size: 8, Kind: symtab.Private},
		},
		layout: symtab.Layout{
			Base: 0x400000, Inferred: true, Entries: []uint64{symtab.NoEntry, 0x401000},
			Segments: []symtab.Segment{{Address: 0x400000, Size: 0x100}, {Address: 0x401000, Offset: 0x1000, Size: 0x2000, Executable: true}},
		},
	}
	s.add(0x401000, symtab.Location{Frames: []symtab.Frame{outer}, Start: 0x401000, Size: 0x40})
	s.add(0x401010, symtab.Location{Frames: []symtab.Frame{inner, outer}, Start: 0x401000, Size: 0x40})
	s.add(0x401020, symtab.Location{Frames: []symtab.Frame{outer}, Start: 0x401000, Size: 0x40, Label: "loop"})
	s.add(0x401040, symtab.Location{})
	s.add(0x402000, symtab.Location{Start: 0x402000, Size: 8})
	s.add(0x402008, symtab.Location{})
	s.add(math.MaxUint64-1, symtab.Location{Frames: []symtab.Frame{{Name: "gc", Display: "[collector]", Runtime: true}}})
	module := &symtab.Object{
		Names: []string{"demo", "demo.so.1"}, Arch: "x86_64", Detail: symtab.Lines,
		IDs:  []symtab.ID{{Code: "go/build/id"}, {Code: "0925b4629282c75b2c4073e69c35dd682e38625a", Debug: "62B4250982925BC72C4073E69C35DD680"}},
		Link: symtab.DebugLink{Name: "demo.debug", CRC: 0xfeedc0de},
	}
	return Source{Module: module, Table: s, Notes: func() []string { return []string{"demo.dwo is missing"} }}
}

// large has n functions of 16 bytes whose names differ enough to fill many blocks.
func large(n int) Source {
	s := &steps{}
	for i := range uint64(n) {
		name := fmt.Sprintf("function_%x_%x", i*0x9e3779b97f4a7c15, i*i*0xc2b2ae3d27d4eb4f)
		s.add(16*i, symtab.Location{Frames: []symtab.Frame{{Name: name, File: "a.c", Line: uint32(i)}}, Start: 16 * i, Size: 16})
		s.symbols = append(s.symbols, symtab.Symbol{Name: name, Start: 16 * i, Size: 16})
	}
	return Source{Module: &symtab.Object{Names: []string{"large"}}, Table: s}
}

// Fataler is what the helpers need of a test or of a property check.
type Fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func written(t Fataler, source Source) []byte {
	t.Helper()
	var data bytes.Buffer
	if _, err := Write(&data, source); err != nil {
		t.Fatalf("Write: %v", err)
	}
	return data.Bytes()
}

type notes []string

func (*notes) Find(string, symtab.ID) []*symtab.Object { return nil }
func (n *notes) Note(message string)                   { *n = append(*n, message) }

func opened(t Fataler, f input.File, n *notes) (*symtab.Object, symtab.Table) {
	t.Helper()
	objects, err := Format.Read(f)
	if err != nil {
		t.Fatalf("Read: %v", err)
	}
	table, err := objects[0].Open(n)
	if err != nil {
		t.Fatalf("Open: %v", err)
	}
	return objects[0], table
}

// CheckIndex fails unless an index answers as source does: at each boundary of either, a byte
// to each side, and at the extra addresses.
func CheckIndex(t Fataler, index []byte, source Source, extra []uint64) {
	t.Helper()
	module, table := opened(t, input.Bytes("x.symidx", index), new(notes))
	describe := func(o *symtab.Object, table symtab.Table) string {
		return fmt.Sprintf("%q %q %q %v %d %+v", o.Names, o.Arch, o.IDs, o.Link, o.Detail, table.Layout())
	}
	if got, want := describe(module, table), describe(source.Module, source.Table); got != want {
		t.Fatalf("the index describes\n%s, and its source\n%s", got, want)
	}

	addrs := append([]uint64{0, math.MaxUint64}, extra...)
	for _, either := range []symtab.Table{table, source.Table} {
		for _, bound := range must(t, either.Boundaries) {
			addrs = append(addrs, bound-1, bound, bound+1)
		}
	}
	slices.Sort(addrs)
	addrs = slices.Compact(addrs)
	got := must(t, func() ([]symtab.Location, error) { return table.Lookup(addrs) })
	for i, want := range must(t, func() ([]symtab.Location, error) { return source.Table.Lookup(addrs) }) {
		if len(want.Frames) == 0 {
			want.Frames = nil
		}
		if !reflect.DeepEqual(got[i], want) {
			t.Fatalf("at %#x the index says\n%+v, and its source\n%+v", addrs[i], got[i], want)
		}
	}

	if !slices.Equal(slices.Collect(must(t, table.Symbols).All()), slices.Collect(must(t, source.Table.Symbols).All())) {
		t.Fatalf("the index and its source list different symbols")
	}
}

func must[T any](t Fataler, f func() (T, error)) T {
	t.Helper()
	value, err := f()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return value
}
