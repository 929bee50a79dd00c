package symbolicate

import (
	"cmp"
	"encoding/binary"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestListingTellsOfDamage(t *testing.T) {
	const text = "MODULE Linux x86_64 1C27C25F957DD57476A3AC3ACF627EFE0 demo\nFUNC 1000 10 0 first\nFUNC 1010 zz 0 second\n"
	result, err := addAll(t, NewSession(Options{}), Source{}, input.Bytes("demo.sym", []byte(text))).Resolve("")
	if err != nil {
		t.Fatal(err)
	}
	var notes string
	symbols := slices.Collect(result.Symbols(Query{Note: func(note string) { notes += note }}))
	if len(symbols) != 2 || !strings.Contains(notes, "line 3") {
		t.Errorf("symbols %v, notes %q", symbols, notes)
	}
}

func TestKeysAreListedInOrder(t *testing.T) {
	result := resolveOnly(t, sessionOf(t, "avm/synthetic-edge.samples64.bin", "avm/synthetic-edge.names.tsv"))
	symbols := slices.Collect(result.Symbols(Query{Kinds: []string{"public"}}))
	if len(symbols) != 7 || !slices.IsSortedFunc(symbols, func(a, b Symbol) int { return cmp.Compare(a.Start, b.Start) }) {
		t.Errorf("symbols = %v", symbols)
	}
	if places := result.Places(); len(places) != 8 || places[0].Address != 0x7f0000000100 || places[0].Frames[0].Function != "Main/run" {
		t.Errorf("places = %v", places)
	}
}

func TestInspectCountsSamplesAndNotRows(t *testing.T) {
	for name, want := range map[string]int64{"cog/example/synthetic-64.cog.json": 209, "avm/controlflow-recursive.samples32.bin": 439} {
		s := sessionOf(t, name)
		inspection, err := s.Inspect(s.Profiles()[0])
		if err != nil || !slices.Contains(inspection.Parts[0].Facts, symtab.Fact{Name: "samples", Value: want}) {
			t.Errorf("%s: %v, %v", name, inspection.Parts, err)
		}
	}
}

func TestInspectTellsOfDamageOnce(t *testing.T) {
	cut := input.Bytes("cut.image", fixture.Bytes(t, "factor/tiny-64.image")[:2000])
	inspection, err := addAll(t, NewSession(Options{}), Source{}, cut).Inspect(cut.Name)
	if err != nil || len(inspection.Warnings) != 1 || !strings.HasPrefix(inspection.Warnings[0], "the code heap") {
		t.Errorf("%q, %v", inspection.Warnings, err)
	}
}

func TestIndexKeepsOnlyDoubtsThatApply(t *testing.T) {
	for want, files := range [][]string{{"pe/orbit.exe", "pe/orbit.pdb"}, {"pe/orbit.exe"}} {
		indexes, _ := sessionOf(t, files...).Indexes()
		warnings, err := indexes[0].Write(io.Discard)
		if err != nil || strings.Count(strings.Join(warnings, " "), "estimated") != want {
			t.Errorf("%v: %q, %v", files, warnings, err)
		}
	}
}

func TestIndexOfAnEmbeddedImageIsNotItsHost(t *testing.T) {
	host := fixture.Bytes(t, "program/bin/gcc/demo")
	data := append(slices.Concat(host, fixture.Bytes(t, "factor/tiny-64.image")), "\x0c\x0d\x0e\x0f\x00\x00\x00\x00"...)
	data = binary.LittleEndian.AppendUint64(data, uint64(len(host)))
	indexes, _ := addAll(t, NewSession(Options{}), Source{}, input.Bytes("demo", data)).Indexes()
	if len(indexes) != 2 || indexes[0].Name != "name-demo.embedded.symidx" {
		t.Errorf("indexes = %v", indexes)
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
		for id, frame := range result.Frames {
			if frame.Return || len(result.Modules[frame.Module].Report.Files) == 0 || isUnknown(result.Profile, profile.FrameID(id)) {
				continue
			}
			addr := processAddress(frame, mappingsOf(result.Profile, frame.Module))
			want := []Place{placeOf(result.Profile, profile.FrameID(id), addr)}
			if got, err := result.At(addr); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %+v, %v; want %+v", files[0], got, err, want)
			}
			compared++
		}
		if compared == 0 {
			t.Errorf("%s has no named address", files[0])
		}
	}
}
