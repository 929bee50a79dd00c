package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/coretest"
)

// checkPack packs the files, and holds what each command prints for the pack alone to what it prints for them.
func checkPack(t *testing.T, files []string, commands ...string) packJSON {
	t.Helper()
	zip := filepath.Join(t.TempDir(), "p.zip")
	report := decoded[packJSON](t, symdrop(t, "", slices.Concat([]string{"pack", "--json", "-o", zip}, files)...).expect(t, 0).stdout)
	for _, command := range commands {
		want := symdrop(t, "", slices.Concat(strings.Fields(command), files)...).expect(t, 0).stdout
		if got := symdrop(t, "", append(strings.Fields(command), "--no-system", zip)...).expect(t, 0).stdout; got != want || len(want) < 100 {
			t.Errorf("%s prints for the pack\n%.2000s\nand for its files\n%.2000s", command, got, want)
		}
	}
	if len(report.Differences) > 0 {
		t.Errorf("these differ: %q", report.Differences)
	}
	return report
}

func TestAPackOfARecordingGivesItsStacksAndInstructions(t *testing.T) {
	report := checkPack(t, []string{"@perf-variants/gcc-dwarf.perf.data", "--symbols", "@program", "--no-system"},
		"--format firefox -o -", "top --json -n 0 --by line", "annotate --json potential")
	if !report.HoldsMemory || !slices.ContainsFunc(report.Missing, func(m missingModule) bool { return m.Module == "libc.so.6" }) {
		t.Errorf("the report is %+v", report)
	}
}

func TestAPackOfSeveralRecordings(t *testing.T) {
	checkPack(t, []string{"@perf-gcc/perf.data", "@perf-lld/perf.data", "--symbols", "@program/debug"}, "--merge --format folded")
}

func TestAPackOfACoreGivesItsVariables(t *testing.T) {
	core := coretest.Make(t, coretest.Recipe{Source: "crash.c", Flags: "-O2 -pthread", Argument: "abort"})
	for _, member := range checkPack(t, []string{core.Path, core.Program}, "--locals", "--locals --format json").Files[1:] {
		if member.Kind != "excerpt" {
			t.Errorf("the pack has %+v", member)
		}
	}
}

// The frames are those of cores/arm64.truth.txt, which gdb printed.
func TestTheFrozenPackStillOpens(t *testing.T) {
	symdrop(t, "", "--no-system", "--locals", "@../frozen/v1.pack.zip").expect(t, 0,
		"store at tiny.c:5", "value = 7", "twice at tiny.c:9", "depth = 2", "_start at tiny.c:17", "by your assignment")
}

func TestPackTakesOnlyTheSourcesThatFramesName(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"src/main.cpp", "other/main.cpp", "src/unused.cpp"} {
		place(t, "cores/tiny.c", dir, "tree/"+name)
	}
	out := symdrop(t, "", "pack", "--no-system", "-o", filepath.Join(dir, "p.zip"), "--sources", filepath.Join(dir, "tree"),
		"@glibc-backtrace/gcc.txt", "@program/debug/gcc").expect(t, 0, "tree/src/main.cpp", "no source", "missing", "libc.so.6")
	if strings.Count(out.stdout, "tree/") != 1 || strings.Contains(out.stderr, "holds memory") {
		t.Errorf("it printed\n%s%s", out.stdout, out.stderr)
	}
}

func TestPackChangesNoInputAndLeavesNoPart(t *testing.T) {
	dir := t.TempDir()
	trace, debug := place(t, "glibc-backtrace/gcc.txt", dir, "trace.txt"), place(t, "program/debug/gcc/demo.debug", dir, "demo.debug")
	symdrop(t, "", "pack", trace).expect(t, exitUsage, "-o")
	symdrop(t, "", "pack", "-o", trace, trace).expect(t, exitUsage, "is an input")
	symdrop(t, "", "pack", "-o", debug, dir).expect(t, exitUsage, "is an input")
	symdrop(t, "", "pack", "-o", filepath.Join(dir, "p.zip"), debug).expect(t, exitFailed, "none of the files is a profile")
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || contentOf(t, debug) != string(fixture.Bytes(t, "program/debug/gcc/demo.debug")) {
		t.Errorf("the folder has %v", entries)
	}
	// The second run meets the first one's pack in the folder.
	zip := filepath.Join(dir, "p.zip")
	symdrop(t, "", "pack", "-o", zip, dir).expect(t, 0)
	first := contentOf(t, zip)
	if symdrop(t, "", "pack", "--strict", "-o", zip, dir).expect(t, exitCheck); contentOf(t, zip) != first {
		t.Error("packing again gives other bytes")
	}
}

func TestNoOutputReplacesASymbolFileInAFolderOrTheFileOnStdin(t *testing.T) {
	dir := t.TempDir()
	unused := place(t, "cores/tiny-arm64", dir, "tiny")
	symdrop(t, "", "--format", "folded", "-o", unused, "@perf-gcc/perf.data", dir).expect(t, 2, "is an input")
	symdrop(t, "", "pack", "-o", unused, "@perf-gcc/perf.data", dir).expect(t, 2, "is an input")

	text := place(t, "glibc-backtrace/gcc.txt", dir, "crash.txt")
	stdin, err := os.Open(text)
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	if code := run([]string{"pack", "-o", text, "-"}, stdin, io.Discard, io.Discard); code != 2 {
		t.Errorf("packing stdin into its own file exits %d", code)
	}
}

func TestAPackOfAPackKeepsItsSources(t *testing.T) {
	dir := t.TempDir()
	first, second := filepath.Join(dir, "1.zip"), filepath.Join(dir, "2.zip")
	symdrop(t, "", "pack", "--no-system", "-o", first, "--sources", "@program/src", "@glibc-backtrace/gcc.txt", "@program/debug/gcc").expect(t, 0)
	symdrop(t, "", "pack", "--no-system", "--json", "-o", second, first).expect(t, 0, `"sources/src/main.cpp"`)
}

func TestAPackOfMemoryIsForItsOwnerAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such permissions")
	}
	zip := filepath.Join(t.TempDir(), "p.zip")
	symdrop(t, "", "pack", "--no-system", "-o", zip, "@cores/arm64.core.zst").expect(t, 0, "holds memory")
	if info, err := os.Stat(zip); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the pack is %v, %v", info, err)
	}
}
