package symbolicate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestAddingBinariesUnwindsWithoutReadingTheRecordingAgain(t *testing.T) {
	recording, reads := fixture.Counted(fixture.File(t, "perf-variants/gcc-dwarf.perf.data"))
	s := addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{}, recording)
	before := resolveOnly(t, s)
	reads.Store(0)
	after := resolveOnly(t, addAll(t, s, symbolicate.Source{}, fixture.Files(t, "program/bin/gcc", "program/debug/gcc")...))
	if reads.Load() > 0 {
		t.Errorf("the recording was read %d times more", reads.Load())
	}
	isMain := func(name string) bool { return name == "main" }
	if symbolicate.Through(before.Profile, isMain) != 0 || symbolicate.Through(after.Profile, isMain) == 0 {
		t.Error("only the later result should reach main")
	}
	if len(before.Captures)+len(after.Captures) > 0 {
		t.Error("a result holds raw stacks")
	}
}

func TestAResultDoesNotSeeLaterFiles(t *testing.T) {
	s := sessionOf(t, withIDs)
	old := resolveOnly(t, s)
	latest := resolveOnly(t, addAll(t, s, symbolicate.Source{}, fixture.File(t, gccDebug)))
	query := symbolicate.Query{Text: "crunch"}
	found := slices.Collect(latest.Symbols(query))
	if stale := slices.Collect(old.Symbols(query)); len(found) == 0 || len(stale) != 0 {
		t.Fatalf("the new result lists %v, and the old one %v", found, stale)
	}
	named, _ := latest.At(uint64(found[0].Start))
	if stale, err := old.At(uint64(found[0].Start)); err != nil || len(named) == 0 || len(stale) != 0 {
		t.Errorf("the new result has %+v, and the old one %+v, %v", named, stale, err)
	}
}

// splitProgram builds the sample library with split DWARF.
func splitProgram(t *testing.T) (library, dwo input.File) {
	folder := t.TempDir()
	compiler := fixture.Tool(t, "g++")
	for _, args := range [][]string{
		{"-O2", "-g", "-gsplit-dwarf", "-fPIC", "-c", fixture.Path(t, "program/src/geom.cpp")},
		{"-shared", "geom.o", "-o", "libgeom.so"},
	} {
		command := exec.Command(compiler, args...)
		command.Dir, command.Stderr = folder, os.Stderr
		if err := command.Run(); err != nil {
			t.Fatal(err)
		}
	}
	return fixture.Disk(t, filepath.Join(folder, "libgeom.so")), fixture.Disk(t, filepath.Join(folder, "geom.dwo"))
}

// potentialAddresses lists every address of geom::potential, which has inlined calls.
func potentialAddresses(t *testing.T, library input.File) (list input.File, addresses []uint64) {
	symbols, _ := drop.Session(t, nil, library).Builds()[0].Table().Symbols()
	var text strings.Builder
	for symbol := range symbols.All() {
		for offset := uint64(0); strings.Contains(symbol.Name, "potential") && offset < symbol.Size; offset++ {
			addresses = append(addresses, symbol.Start+offset)
			fmt.Fprintf(&text, "%#x\n", symbol.Start+offset)
		}
	}
	return input.Bytes("addresses.txt", []byte(text.String())), addresses
}

func hasInlinedCalls(places []symbolicate.Place) bool {
	return slices.ContainsFunc(places, func(place symbolicate.Place) bool { return len(place.Frames) > 1 })
}

func TestACompanionFileIsNeededAndChangesOnlyLaterResults(t *testing.T) {
	library, dwo := splitProgram(t)
	list, addresses := potentialAddresses(t, library)
	placesIn := func(result *symbolicate.Result) (all []symbolicate.Place) {
		for _, address := range addresses {
			places, _ := result.At(address)
			all = append(all, places...)
		}
		return all
	}
	needsDWO := func(result *symbolicate.Result) bool {
		return slices.ContainsFunc(result.Needs(), func(need symbolicate.Need) bool { return need.Module.Name == "geom.dwo" })
	}
	s := drop.Session(t, nil, list, library)
	old := resolveOnly(t, s)
	latest := resolveOnly(t, addAll(t, s, symbolicate.Source{}, dwo))
	if !needsDWO(old) || needsDWO(latest) {
		t.Errorf("the needs are %+v, and then %+v", old.Needs(), latest.Needs())
	}
	for range 2 { // The two results take turns at one cache of tables.
		if hasInlinedCalls(placesIn(old)) || !hasInlinedCalls(placesIn(latest)) {
			t.Fatal("only the later result should have inlined calls")
		}
	}

	host := symbolicate.Options{Find: func(module profile.Module, _ symtab.Detail) []input.File {
		return map[string][]input.File{"geom.dwo": {dwo}}[module.Name]
	}}
	fetched := resolveOnly(t, addAll(t, symbolicate.NewSession(host), symbolicate.Source{}, list, library))
	if needsDWO(fetched) || !reflect.DeepEqual(fetched.Places(), latest.Places()) {
		t.Error("the host's file does not give what the user's does")
	}
	table := addAll(t, symbolicate.NewSession(host), symbolicate.Source{}, library).Builds()[0].Table()
	if locations, _ := table.Lookup(addresses); !slices.ContainsFunc(locations, func(l symtab.Location) bool { return len(l.Frames) > 1 }) {
		t.Error("a build's table did not get the host's file")
	}
}

func TestNeedsAreTheModulesWithoutLines(t *testing.T) {
	have := map[string]symtab.Detail{}
	for _, need := range resolveOnly(t, sessionOf(t, withIDs, gccDebug, "program/bin/gcc/demo")).Needs() {
		have[need.Module.Name] = need.Have
	}
	_, library := have["libgeom.so"]
	if libc, needed := have["libc.so.6"]; library || !needed || libc != symtab.Companion || have["demo"] != symtab.Exports {
		t.Errorf("the needs are %v", have)
	}
}
