package symbolicate_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestListingTellsOfDamage(t *testing.T) {
	const text = "MODULE Linux x86_64 1C27C25F957DD57476A3AC3ACF627EFE0 demo\nFUNC 1000 10 0 first\nFUNC 1010 zz 0 second\n"
	result, err := addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{}, input.Bytes("demo.sym", []byte(text))).Resolve("")
	if err != nil {
		t.Fatal(err)
	}
	var notes string
	symbols := slices.Collect(result.Symbols(symbolicate.Query{Note: func(note string) { notes += note }}))
	if len(symbols) != 2 || !strings.Contains(notes, "line 3") {
		t.Errorf("symbols %v, notes %q", symbols, notes)
	}
}

func TestKeysAreListedInOrder(t *testing.T) {
	result := resolveOnly(t, sessionOf(t, "avm/synthetic-edge.samples64.bin", "avm/synthetic-edge.names.tsv"))
	symbols := slices.Collect(result.Symbols(symbolicate.Query{Kinds: []string{"public"}}))
	if len(symbols) != 7 || !slices.IsSortedFunc(symbols, func(a, b symbolicate.Symbol) int { return cmp.Compare(a.Start, b.Start) }) {
		t.Errorf("symbols = %v", symbols)
	}
	if places := result.Places(); len(places) != 8 || places[0].Address != 0x7f0000000100 || places[0].Frames[0].Function != "Main/run" {
		t.Errorf("places = %v", places)
	}
}

// Whatever kind of source named an address, asking about it gives the same answer.
func TestAtAgreesWithTheProfile(t *testing.T) {
	for _, files := range [][]string{
		{"perf-lld/perf.data", lldNM},
		{"node-jit/perf.data", "node-jit/perf-13308.map"},
		{"factor/demo.perf-script.txt", "factor/demo.layout.image.gz"},
		{"b2g/synthetic.json", "b2g/symbols"},
	} {
		result, compared := resolveOnly(t, sessionOf(t, files...)), 0
		for _, want := range result.Places() {
			if len(want.Frames) == 0 || len(drop.Report(t, result, want.Module).Files) == 0 {
				continue
			}
			// A return address was looked up one byte back, and one in Thumb code two.
			agrees := func(back uint64) bool {
				got, _ := result.At(uint64(want.Address) - back)
				return len(got) == 1 && got[0].Path == want.Path && slices.Equal(got[0].Frames, want.Frames)
			}
			if compared++; !slices.ContainsFunc([]uint64{0, 1, 2}, agrees) {
				t.Fatalf("%s: no query gives %+v", files[0], want)
			}
		}
		if compared == 0 {
			t.Errorf("%s has no named address", files[0])
		}
	}
}

func TestQueriesUseProcessAddresses(t *testing.T) {
	result := resolveOnly(t, sessionOf(t, "perf-lld/perf-script-mmap.txt", lldDebug))
	// The recording maps the library's code at 0x7f4e0e976000, one page above its base.
	const base = 0x7f4e0e975000
	var want symbolicate.Symbol
	for line := range strings.Lines(string(fixture.Bytes(t, lldNM+"-SC"))) {
		if strings.Contains(line, "geom::potential") {
			var start, size uint64
			if _, err := fmt.Sscanf(line, "%x %x", &start, &size); err != nil {
				t.Fatal(err)
			}
			want = symbolicate.Symbol{Start: symbolicate.Address(base + start), End: symbolicate.Address(base + start + size)}
		}
	}
	got := slices.Collect(result.Symbols(symbolicate.Query{Module: "libgeom.so", Kinds: []string{"public"}, Text: "POTENTIAL"}))
	if len(got) != 1 || got[0].Start != want.Start || got[0].End != want.End {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	if inRange := slices.Collect(result.Symbols(symbolicate.Query{Kinds: []string{"public", "private"}, From: uint64(want.End) - 1, To: uint64(want.End)})); !slices.Equal(inRange, got) {
		t.Errorf("by range: %+v", inRange)
	}
	places, err := result.At(uint64(want.Start) + 2)
	if err != nil || len(places) != 1 || places[0].Offset != 2 || !strings.HasPrefix(places[0].Frames[len(places[0].Frames)-1].Function, "geom::potential") {
		t.Errorf("got %+v, %v", places, err)
	}
	if places, _ := result.At(0x10); len(places) > 0 {
		t.Errorf("an address in no module gives %+v", places)
	}
}

// The name of an unknown frame is a file offset, an address from the module's base or a function's start, by the input.
func TestAtOffsetTakesTheNamesOfUnknownFrames(t *testing.T) {
	for _, files := range [][]string{
		{"perf-lld/perf.data", lldDebug},
		{"perf-gcc/perf.data", "program/debug/gcc/libgeom.so.debug"},
		{"samply-import/samply-gcc.json.gz", "program/debug/gcc/libgeom.so.debug"},
	} {
		bare, named, compared := resolveOnly(t, sessionOf(t, files[0])), resolveOnly(t, sessionOf(t, files...)), 0
		for id, frame := range bare.Frames {
			var offset uint64
			printed := bare.Strings[bare.Funcs[bare.Sites[frame.Site].Func].Name]
			if _, err := fmt.Sscanf(printed, "libgeom.so+0x%x", &offset); err != nil || frame.Return {
				continue
			}
			want := named.Sites[named.Frames[id].Site]
			places, err := named.AtOffset("libgeom.so", offset)
			if compared++; err != nil || len(places) != 1 || len(places[0].Frames) == 0 ||
				places[0].Frames[0].Line != want.Line || places[0].Frames[0].Function != named.Strings[named.Funcs[want.Func].Name] {
				t.Fatalf("%s: %s gives %+v, %v", files[0], printed, places, err)
			}
		}
		if compared == 0 {
			t.Errorf("%s has no unknown frame in libgeom.so", files[0])
		}
	}
}
