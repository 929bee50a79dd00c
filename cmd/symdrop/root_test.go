package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

const (
	samply    = "@samply-import/samply-gcc.json.gz"
	demoDebug = "@program/debug/gcc/demo.debug"
	geomDebug = "@program/debug/gcc/libgeom.so.debug"
	b2g       = "@b2g/synthetic.json"
)

type symsFile struct {
	Format             string
	SymbolicationTable map[string]string
}

func scriptTable(t *testing.T) map[string]string {
	return decoded[symsFile](t, string(fixture.Bytes(t, "b2g/script-2012.syms"))).SymbolicationTable
}

func TestB2GHabits(t *testing.T) {
	dir := t.TempDir()
	profile := place(t, "b2g/synthetic.json", dir, "profile.json")
	place(t, "b2g/symbols/liborbit.so", dir, "obj/toolkit/liborbit.so")
	place(t, "b2g/symbols/libcomet.so", dir, "obj/dist/lib/liborbit.so") // A decoy, where nothing is looked for.
	place(t, "b2g/stripped/libcomet.so", dir, "obj/libcomet.so")
	place(t, "b2g/stripped/liborbit.so", dir, "out/system/b2g/liborbit.so")
	unstripped := place(t, "b2g/symbols/libcomet.so", dir, "out/symbols/system/lib/libcomet.so")
	t.Setenv("GECKO_OBJDIR", filepath.Join(dir, "obj"))
	t.Setenv("PRODUCT_OUT", filepath.Join(dir, "out"))

	symdrop(t, "", "--no-progress", "-v", profile).expect(t, 0)
	written := decoded[symsFile](t, contentOf(t, profile+".syms"))
	dumped := strings.Split(symdrop(t, "", "--dump-syms", profile).expect(t, 0).stdout, "\n")
	for address, want := range scriptTable(t) {
		if got := written.SymbolicationTable[address]; got != want {
			t.Errorf("%s is %q, want %q", address, got, want)
		}
		if !slices.Contains(dumped, address+" "+want) {
			t.Errorf("--dump-syms lacks %s %s", address, want)
		}
	}
	if !slices.IsSorted(dumped[:len(dumped)-1]) {
		t.Error("--dump-syms is out of order")
	}
	symdrop(t, "", "--dump-libs", profile).expect(t, 0, "0x41c07000-0x41c08000 0x00001000 /system/lib/libcomet.so "+unstripped+"\n")
}

func TestLookingUpAProcessAddress(t *testing.T) {
	symdrop(t, "", b2g, "@b2g/symbols", "-l", "0xFFFF0FC0", "-l", "0x40a12378", "-l", "40a13000", "-l", "0x9c45").expect(t, 0,
		"Address 0xffff0fc0 maps to symbol '__kernel_cmpxchg (in [vectors])'\n",
		"Address 0x40a12378 maps to symbol '"+scriptTable(t)["0x40a12378"]+"'\n",
		"Address 0x40a13000 not found in a library\n",
		"Address 0x00009c45 maps to symbol 'Unknown (in /system/b2g/b2g)'\n")
}

func TestDumpLibsAsJSON(t *testing.T) {
	out := symdrop(t, "", "--dump-libs", "--json", "--no-system", samply, demoDebug, "@program/debug/lld/libgeom.so.debug").expect(t, 0)
	statuses := map[any]any{}
	for _, library := range decoded[[]map[string]any](t, out.stdout) {
		statuses[library["name"]] = library["status"]
		for _, key := range []string{"name", "path", "id", "start", "end", "status", "files", "samples", "hint"} {
			if library[key] == nil {
				t.Errorf("%v lacks %s", library["name"], key)
			}
		}
	}
	if statuses["demo"] != "matched" || statuses["libgeom.so"] != "mismatch" || statuses["libc.so.6"] != "missing" {
		t.Errorf("got %v", statuses)
	}
}

func TestOutputNamesAndFormats(t *testing.T) {
	dir := t.TempDir()
	profile := place(t, "perf-gcc/perf.data", dir, "perf.data")
	symdrop(t, "", dir, demoDebug).expect(t, 0, "perf.symbolicated.json.gz")
	symdrop(t, "", dir, demoDebug).expect(t, 0, "skipped 1 file")
	for name, format := range map[string]string{
		"perf.symbolicated.json.gz": "49 (processed)", "x.pb.gz": "pprof", "x.speedscope.json": "speedscope", "x.folded": "folded", "x.json": "49 (processed)",
	} {
		output := filepath.Join(dir, name)
		symdrop(t, "", profile, demoDebug, "-o", output).expect(t, 0)
		symdrop(t, "", "inspect", output).expect(t, 0, format)
		symdrop(t, "", "top", "--no-system", output).expect(t, 0, "Total: 574 ", "demo::fib")
		if gzipped := strings.HasPrefix(contentOf(t, output), "\x1f\x8b"); gzipped != strings.HasSuffix(name, ".gz") {
			t.Errorf("%s: gzipped is %v", name, gzipped)
		}
	}
}

func TestInputsAreNeverChangedAndFailureLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	profile := place(t, "b2g/synthetic.json", dir, "profile.json")
	symdrop(t, "", profile, "-o", profile).expect(t, exitUsage, "is an input")
	symdrop(t, "", profile, "-o", filepath.Join(dir, "out"), "--format", "text").expect(t, exitUsage, "cannot be written as text")
	symdrop(t, "", profile, "-o", filepath.Join(dir, "absent", "out")).expect(t, exitFailed, "cannot write")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || contentOf(t, profile) != string(fixture.Bytes(t, "b2g/synthetic.json")) {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestABacktraceOnStdinGoesToStdout(t *testing.T) {
	out := symdrop(t, string(fixture.Bytes(t, "glibc-backtrace/gcc.txt")), "-", demoDebug, geomDebug).expect(t, 0, "guessed")
	if !strings.Contains(out.stdout, "main.cpp:63") {
		t.Errorf("got %s", out.stdout)
	}
}

func TestAssigningAFile(t *testing.T) {
	listing := place(t, "program/debug/gcc/libgeom.so.nm", t.TempDir(), "symbols.txt")
	symdrop(t, "", "top", samply, "--symbols", "libgeom.so="+listing).expect(t, 0, "geom::potential", "libgeom.so: guessed")
	symdrop(t, "", "top", samply, "--symbols", "libgoem.so="+listing).expect(t, 0, "no module libgoem.so")
}

func TestExitCodes(t *testing.T) {
	for _, c := range []struct {
		code int
		says string
		args []string
	}{
		{exitUsage, "give a profile", nil},
		{exitUsage, "unknown flag", []string{"--nonsense", samply}},
		{exitUsage, "choose from", []string{"--format", "svg", samply}},
		{exitUsage, "2 profiles", []string{samply, b2g}},
		{exitUsage, "not an address", []string{"-l", "main", b2g}},
		{exitUsage, "NAME=VALUE", []string{"--set", "colour=red", b2g}},
		{exitUsage, "no metric", []string{"top", "--metric", "cycles", samply}},
		{exitUsage, "--by file: choose from", []string{"top", "--by", "file", samply}},
		{exitUsage, "one file or folder", []string{"inspect"}},
		{exitUsage, "is a folder", []string{samply, "-o", "."}},
		{exitFailed, "no such file", []string{"absent.json"}},
		{exitFailed, "none of the files is a profile", []string{demoDebug}},
		{0, "geom.h: it is text", []string{"top", samply, "@program/src/geom.h"}},
		{exitCheck, "libgeom.so (missing)", []string{"top", "--strict", samply, demoDebug}},
		{exitCheck, "libgeom.so (mismatch)", []string{"--strict", "--format", "folded", samply, "@program/debug/lld"}},
		{0, "JS:*fill", []string{"top", "@node-jit/perf.data", "@node-jit/perf-13308.map"}},
	} {
		symdrop(t, "", c.args...).expect(t, c.code, c.says)
	}
}

func TestNamesCannotSteerTheTerminal(t *testing.T) {
	if out := symdrop(t, "main;evil\x1b[2Jname 3\nmain;other 1\n", "top", "-"); strings.Contains(out.stdout+out.stderr, "\x1b") {
		t.Errorf("got %+v", out)
	}
}

func TestAnUnusedListingIsPointedOut(t *testing.T) {
	listing := place(t, "program/debug/gcc/demo.nm", t.TempDir(), "symbols.txt")
	symdrop(t, "", "top", "--no-system", samply, listing).expect(t, 0, "--symbols MODULE="+listing)
	if said := symdrop(t, "", "top", "--no-system", samply, "--symbols", "demo="+listing).expect(t, 0).stderr; strings.Contains(said, "MODULE=") {
		t.Errorf("an assigned listing is called unused: %s", said)
	}
}

func TestAGuessIsToldForAnAddressWithNoSamples(t *testing.T) {
	const run = `{"format":"cog-profile","version":1,"arch":"x64","wordSize":8,"samples":[["0x10",1]],
		"modules":[{"name":"/opt/demo","address":"0x1000","size":"0x2000"}]}`
	symdrop(t, run, "-", "@program/debug/gcc/demo.nm", "-l", "0x1d5d").expect(t, 0, "demo::on_leaf_bt", "demo: guessed")
}

func TestAFileThatIsGivenTwiceCountsOnce(t *testing.T) {
	dir := t.TempDir()
	script := place(t, "factor/demo.perf-script.txt", dir, "profile.txt")
	image := place(t, "factor/demo.layout.image.gz", dir, "demo.image.gz")
	symdrop(t, "", "top", dir, script, script, image).expect(t, 0, "Total: 769 ", "demo:fib")
}

func TestWhatTheUserDidNotChooseIsTold(t *testing.T) {
	dir := t.TempDir()
	other := place(t, "b2g/synthetic.json", dir, "other.json")
	symdrop(t, "", "top", "@program/src/geom.h", dir).expect(t, 0, "the profile that is used is "+other)
	symdrop(t, "", samply, "-o", filepath.Join(dir, "out.svg")).expect(t, 0, "out.svg in the format firefox")
	symdrop(t, "", "@glibc-backtrace/gcc.txt", demoDebug, "@program/debug/lld/demo.debug").expect(t, 0, "--symbols demo=FILE", "lld/demo.debug")
	symdrop(t, "", "lookup", "-e", "@program/bin/gcc/demo", "1d5d").expect(t, 0, "is stripped", "demo.debug")
}
