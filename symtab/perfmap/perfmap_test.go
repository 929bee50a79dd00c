package perfmap_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/perfmap"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// attach returns the names that a map gives to addresses in a process, and its notes.
func attach(t testing.TB, name, text string, pid int, addresses ...uint64) (names []string, notes string) {
	t.Helper()
	objects, err := perfmap.Format.Read(input.Bytes(name, []byte(text)))
	if err != nil {
		t.Fatal(err)
	}
	placements, _ := objects[0].Attach(symtab.Run{PID: pid, Addresses: addresses, Peers: objects, Note: func(note string) { notes += note }})
	for _, placement := range placements {
		locations, _ := placement.Table.Lookup(addresses)
		for _, location := range locations {
			names = append(names, "")
			for _, frame := range location.Frames {
				names[len(names)-1] = frame.Name
			}
		}
	}
	return names, notes
}

const small = "0x00007F00 0x0000010 int Demo.fib(int)\n7e00 20 JS:*fill a.js:2:14\n7e20 0 empty\n"

func TestAsPeopleSaveIt(t *testing.T) {
	for change, data := range fixture.Saved(small) {
		head, _ := input.Bytes("perf-7.map", data).Head()
		names, notes := attach(t, "perf-7.map", string(data), 7, 0x7e1f, 0x7e20, 0x7f00)
		tabletest.Equal(t, change, fmt.Sprintf("%t %q %q", perfmap.Format.Sniff(head), names, notes), `true ["JS:*fill a.js:2:14" "" "int Demo.fib(int)"] ""`)
	}
}

// Java pads its columns as perf script does, and Python's size, b, looks like a type in an nm listing.
func TestRuntimesMapsPassForNoOtherFormat(t *testing.T) {
	for _, format := range []string{"0x%016x 0x0000000000000100 void a.B.c(int)\n", "%016x 0000000000000100 stub\n", "%x b py::f:/a.py\n"} {
		var text []byte
		for i := range uint64(3) {
			text = fmt.Appendf(text, format, 0x7f34c8c4e000+i*0x100)
		}
		for _, name := range []string{"perf-7.map", "jit.txt"} {
			tabletest.Equal(t, name+": "+format, drop.Session(t, nil, input.Bytes(name, text)).Files()[0].Format, perfmap.Format.Name)
		}
	}
}

func TestLaterLineWins(t *testing.T) {
	fixture.Property(t, func(rt *rapid.T) {
		var text strings.Builder
		want, addresses := make([]string, 40), make([]uint64, 40)
		for i := range addresses {
			addresses[i] = uint64(i)
		}
		clash := false
		for line := range rapid.IntRange(1, 12).Draw(rt, "lines") {
			start, size := rapid.IntRange(0, 25).Draw(rt, "start"), rapid.IntRange(0, 14).Draw(rt, "size")
			fmt.Fprintf(&text, "%x %x f%d\n", start, size, line)
			for at := start; at < start+size; at++ {
				clash, want[at] = clash || want[at] != "", fmt.Sprint("f", line)
			}
		}
		names, notes := attach(t, "perf-7.map", text.String(), 7, addresses...)
		if fmt.Sprintf("%q", names) != fmt.Sprintf("%q", want) || strings.Contains(notes, "later line") != clash {
			rt.Fatalf("got %q, want %q; notes: %s", names, want, notes)
		}
	})
}

func TestAnotherProcessesMapIsNotUsed(t *testing.T) {
	if names, notes := attach(t, "perf-7.map", small, 8, 0x7f00); names != nil || !strings.Contains(notes, "rename it to perf-8.map") {
		t.Errorf("got %q, %q", names, notes)
	}
}

func TestAProcessesOwnMapSilencesTheOthers(t *testing.T) {
	own := fixture.Bytes(t, "node-jit/perf-13308.map")
	result := drop.Resolve(t, nil, fixture.File(t, "node-jit/perf.data"),
		input.Bytes("perf-13308.map", own), input.Bytes("perf-1.map", own), input.Bytes("jit.txt", own))
	tabletest.Equal(t, "files", strings.Join(drop.Report(t, result, "perf-13308.map").Files, " "), "perf-13308.map")
	if warnings := strings.Join(result.Warnings, "\n"); strings.Contains(warnings, "rename") {
		t.Error(warnings)
	}
}

func TestMapWithNoProcessIsAGuess(t *testing.T) {
	for name, want := range map[string]string{"perf-13308.map": "matched", "jit.txt": "guessed"} {
		result := drop.Resolve(t, nil, fixture.File(t, "node-jit/perf.data"), input.Bytes(name, fixture.Bytes(t, "node-jit/perf-13308.map")))
		tabletest.Equal(t, name, string(drop.Report(t, result, name).Status), want)
	}
}

func TestCutLineIsFlagged(t *testing.T) {
	for size := strings.Index(small, "\n") + 2; size < len(small); size++ {
		if _, notes := attach(t, "perf-7.map", small[:size], 7); notes == "" && small[size-1] != '\n' {
			t.Errorf("%q is taken as whole", small[:size])
		}
	}
}

func TestOnlyMapsAreTaken(t *testing.T) {
	dump := input.Bytes("dump.txt", []byte(strings.Repeat("0100000 457f 464c 0102\n", 5)))
	for _, f := range append(fixture.Files(t, "node-jit", "factor", "pe", "cog"), dump) {
		head, _ := f.Head()
		tabletest.Equal(t, f.Name, perfmap.Format.Sniff(head), strings.Contains(f.Name, "perf-13308.map"))
	}
}

func FuzzMap(f *testing.F) {
	f.Add(small + "7e08 200 later\nfffffffffffffff0 ff last\n")
	f.Fuzz(func(t *testing.T, text string) {
		head, _ := input.Bytes("map", []byte(text)).Head()
		perfmap.Format.Sniff(head)
		attach(t, "perf-7.map", text, 7, 0, 0x7f00, 1<<64-1)
	})
}
