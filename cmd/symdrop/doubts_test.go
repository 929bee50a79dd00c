package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

const (
	gccScript   = "@perf-gcc/perf-script-mmap.txt"
	gccPerfData = "@perf-gcc/perf.data"
)

type moduleStatus struct {
	Name, Status string
	Samples      int64
}

func sampledStatuses(t *testing.T, args ...string) map[string]string {
	statuses := map[string]string{}
	for _, m := range decoded[[]moduleStatus](t, symdrop(t, "", append(args, "--no-system", "--dump-libs", "--json")...).expect(t, 0).stdout) {
		if m.Samples > 0 {
			statuses[m.Name] = m.Status
		}
	}
	return statuses
}

func namedRows(t *testing.T, args ...string) []trapRow {
	rows := decoded[struct{ Rows []trapRow }](t, symdrop(t, "", append([]string{"top", "--json", "-n", "0", "--no-system"}, args...)...).expect(t, 0).stdout).Rows
	return slices.DeleteFunc(rows, func(row trapRow) bool { return row.Self == 0 || strings.Contains(row.Function, "0x") })
}

func TestMarksAndStatusesSurviveExports(t *testing.T) {
	for _, args := range [][]string{
		{gccScript, geomDebug, "--symbols", fixture.Path(t, "program/bin/gcc/demo")},
		{gccPerfData, "@program/debug/lld/libgeom.so.debug", demoDebug},
		{"@traps/icf/perf.data", "@traps/icf/packer.debug"},
		{"@traps/statics/perf.data", "@traps/statics/typeset.debug"},
	} {
		rows, statuses := namedRows(t, args...), sampledStatuses(t, args...)
		for _, format := range []string{"firefox", "pprof", "speedscope"} {
			saved := filepath.Join(t.TempDir(), "saved")
			symdrop(t, "", append(args, "--no-system", "--format", format, "-o", saved)...).expect(t, 0)
			// The Firefox format keeps one function for each inlined copy's file, so rows are compared by their marks.
			marked := func(rows []trapRow) (all []string) {
				for _, row := range rows {
					all = append(all, fmt.Sprint(row.Function, row.Also, row.Guessed))
				}
				slices.Sort(all)
				return slices.Compact(all)
			}
			if got := namedRows(t, saved); !slices.Equal(marked(got), marked(rows)) || args[0] == "@traps/statics/perf.data" && !reflect.DeepEqual(got, rows) {
				t.Errorf("%s as %s has the rows\n%+v\nwant\n%+v", args[0], format, got, rows)
			}
			if got := sampledStatuses(t, saved); format != "speedscope" && !reflect.DeepEqual(got, statuses) {
				t.Errorf("%s as %s has the statuses %v, want %v", args[0], format, got, statuses)
			}
		}
	}
}

func TestFrozenMarksStillOpen(t *testing.T) {
	want := []trapRow{{Function: "checksum_header", Also: []string{"checksum_payload"}, Self: 3}, {Function: "step", Self: 2, Guessed: true}}
	if got := namedRows(t, filepath.Join(fixture.Root(t), "testdata/frozen/v1.marks.speedscope.json")); !reflect.DeepEqual(got, want) {
		t.Errorf("the rows are %+v", got)
	}
}

func TestTextAndFoldedStacksShowTheMarks(t *testing.T) {
	symdrop(t, "", "top", "@traps/guessed/profile.txt", "@traps/guessed/solver.debug").expect(t, 0, "relax_grid [guessed]")
	for _, command := range [][]string{{"top"}, {"--format", "folded", "-o", "-"}} {
		symdrop(t, "", append(command, "@traps/icf/perf.data", "@traps/icf/packer.debug")...).expect(t, 0, "checksum_header [or checksum_payload]")
		symdrop(t, "", append(command, "@traps/statics/perf.data", "@traps/statics/typeset.debug")...).expect(t, 0, "step [in lexer.c]", "step [in render.c]")
	}
}

func TestAListingKeepsStaticNamesakesApart(t *testing.T) {
	folder := t.TempDir()
	listing := filepath.Join(folder, "a.nm")
	if err := os.WriteFile(listing, []byte("00001000 00000020 t step\n00001020 00000020 t step\n00001040 00000020 T main\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	folded := symdrop(t, "/bin/a(+0x1005)[0x551005]\n/bin/a(+0x1025)[0x551025]\n/bin/a(+0x1045)[0x551045]\n", "--format", "folded", "-o", "-", "-", listing)
	folded.expect(t, 0, "main;step [in 0x1020];step [in 0x1000] 1")
}

func TestAGuessIsRefusedOnEachKindOfEvidence(t *testing.T) {
	// By readelf, demo's code is 0xedd bytes at 0x1000. nm gives the function's start.
	script := func(size int, frame string) string {
		return fmt.Sprintf("demo 1 1.000000: PERF_RECORD_MMAP2 1/1: [0x551000(%#x) @ 0x1000 00:00 0 0]: r-xp /opt/demo\ndemo 1 2.000000: 1 cpu-clock:  %s (/opt/demo)\n", size, frame)
	}
	start := regexp.MustCompile(`(?m)^(\w+) \w \w*dump_and_exit\w*$`).FindSubmatch(fixture.Bytes(t, "program/debug/gcc/demo.nm"))
	var address int
	if _, err := fmt.Sscanf(string(start[1]), "%x", &address); err != nil {
		t.Fatal(err)
	}
	at := fmt.Sprintf("%x", 0x550000+address+8)
	for input, want := range map[string]string{
		script(0x1000, at+" demo::dump_and_exit+0x8"):                                       "demo: guessed",
		script(0x1000, at+" [unknown]"):                                                     "demo: guessed",
		script(0x1000, at+" parse_entries+0x8"):                                             "names or offsets disagree with it at 1 of 1",
		script(0x1000, at+" demo::dump_and_exit+0x18"):                                      "names or offsets disagree with it at 1 of 1",
		script(0x3000, at+" [unknown]"):                                                     "but the recorded process mapped 0x3000",
		fmt.Sprintf("/opt/demo(_ZN4demo13dump_and_exitEv+0x8)[%#x]\n", 0x550000+address+8):  "demo: guessed",
		fmt.Sprintf("/opt/demo(_ZN4demo13dump_and_exitEv+0x8)[%#x]\n", 0x550000+address+40): "no load address fits",
		"#0 0x9000 (/opt/demo+0x9000)\n":                                                    "1 of the 1 recorded addresses lie outside its code",
	} {
		got := symdrop(t, input, "top", "--no-system", "-", demoDebug).expect(t, 0, want)
		if refused := want != "demo: guessed"; refused == strings.Contains(got.stdout, "[guessed]") {
			t.Errorf("%s gives\n%s", input, got.stdout)
		}
	}
	assigned := symdrop(t, script(0x3000, at+" [unknown]"), "top", "--no-system", "-", "--symbols", "demo="+fixture.Path(t, demoDebug[1:]))
	assigned.expect(t, 0, "dump_and_exit() [guessed]", "seems to be of another build")
}

func TestAStrippedBinaryAsksForItsDebugFileAndShowsAWrongOne(t *testing.T) {
	args := []string{gccPerfData, "@program/bin/gcc/demo", "@program/debug/lld/demo.debug"}
	symdrop(t, "", append([]string{"top", "--no-system"}, args...)...).expect(t, 0, "demo: needs its debug file (555 of 574 samples)", "lld/demo.debug has id")
	if status := sampledStatuses(t, args...)["demo"]; status != "matched" {
		t.Errorf("the status in JSON is %s", status)
	}
}

func TestTheInputOfBOLTIsToldFromItsOutput(t *testing.T) {
	// demo's build ID is 0925…625a. BOLT flips the last bit, and in newer releases the first too.
	const middle = "25b4629282c75b2c4073e69c35dd682e3862"
	for _, id := range []string{"09" + middle + "5b", "89" + middle + "5b"} {
		symdrop(t, "#0 0x401d5d (/opt/demo.bolt+0x401d5d) (BuildId: "+id+")\n", "--no-system", "-", demoDebug).expect(t, 0, "before BOLT rewrote it")
	}
	symdrop(t, "#0 0x401d5d (/opt/demo+0x401d5d) (BuildId: 09"+middle+"5a)\n", "--no-system", "-", demoDebug).expect(t, 0, "rewritten after linking")
}

func TestADownloadRenamedByTheBrowserIsARival(t *testing.T) {
	for _, name := range []string{"libgeom.so (1).debug", "libgeom.so(1).debug", "libgeom (2).so"} {
		rival := place(t, "program/debug/lld/libgeom.so.debug", t.TempDir(), name)
		if status := sampledStatuses(t, gccScript, geomDebug, rival)["libgeom.so"]; status != "ambiguous" {
			t.Errorf("with %s the module is %s", name, status)
		}
	}
}

func TestAGateThatCannotBeJudgedFailsUnderStrict(t *testing.T) {
	const stacks = "a;b 1\n"
	gate := func(pattern string, files ...string) outcome {
		backtrace := "#0 0x1190 (/opt/libgeom.so+0x1190)\n"
		return symdrop(t, backtrace, append([]string{"top", "--no-system", "--strict", "--fail-above", pattern + "=5", "-"}, files...)...)
	}
	gate("crunch", "@program/bin/gcc/libgeom.so").expect(t, exitCheck, "cannot be judged")
	gate("crunchy", geomDebug).expect(t, exitCheck, "cannot be judged")
	gate("inv_len", geomDebug).expect(t, 0) // It has no symbol, since it is always inlined.
	gate("hash_bytes|checksum", geomDebug).expect(t, 0)
	symdrop(t, stacks, "top", "--fail-above", "c=5", "-").expect(t, 0, "cannot be judged")
	symdrop(t, stacks, "top", "--fail-above", "b=+2", "-").expect(t, exitCheck, "not as growth", "--fail-regression 'b=2'")
}

func TestGatesSeeFoldedNamesAliasesAndStrippedFiles(t *testing.T) {
	symdrop(t, "", "top", "--fail-above", "^checksum_payload$=50", "@traps/icf/perf.data", "@traps/icf/packer.debug").expect(t, exitCheck, "73.4%")
	listing := filepath.Join(t.TempDir(), "a.nm")
	if err := os.WriteFile(listing, []byte("00001000 00000020 T __libc_malloc\n00001000 00000020 T malloc\n00001020 00000020 T main\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	symdrop(t, "#0 0x1005 (/bin/a+0x1005)\n", "top", "--fail-above", "^malloc$=5", "-", listing).expect(t, exitCheck, "100.0%")
	stripped := []string{"top", "--no-system", gccPerfData, "@program/bin/gcc/libgeom.so"}
	symdrop(t, "", append(stripped, "--fail-above", "crunch|potential=40")...).expect(t, 0, "holds only for the functions that have names")
	symdrop(t, "", append(stripped, "--base", samply, "--base", geomDebug, "--fail-regression", "crunch=5")...).expect(t, 0, "only the base has a function")
}

func TestFailRegressionAllowsForNoise(t *testing.T) {
	for _, c := range []struct {
		was, now int
		gate     string
		code     int
	}{{2000, 3000, "work=5", exitCheck}, {20, 23, "work=5", 0}, {2000, 3000, "work=60", 0}, {3000, 2000, "work=0", 0}, {20, 20, "absent=5", exitCheck}, {2000, 9000, "work=200", exitCheck}} {
		base := filepath.Join(t.TempDir(), "base.folded")
		if err := os.WriteFile(base, fmt.Appendf(nil, "main;work %d\nmain;idle 500\n", c.was), 0o600); err != nil {
			t.Fatal(err)
		}
		symdrop(t, fmt.Sprintf("main;work %d\nmain;idle 500\n", c.now), "top", "--base", base, "--fail-regression", c.gate, "-").expect(t, c.code)
	}
	symdrop(t, "a;b 1\n", "top", "--fail-regression", "a=5", "-").expect(t, exitUsage, "--base")
}

func TestWarningsComeByCostAndTheRestIsSummedUp(t *testing.T) {
	var backtrace strings.Builder
	for module, number := 1, 0; module <= 10; module++ {
		for range module {
			fmt.Fprintf(&backtrace, "#%d 0x7f00%d (/usr/lib/lib%d.so+0x%[1]d)\n", number+10, module, module)
			number++
		}
	}
	lines := strings.Split(strings.TrimSpace(symdrop(t, backtrace.String(), "top", "--no-system", "-").expect(t, 0).stderr), "\n")
	if len(lines) != mostWarnings+1 || !strings.Contains(lines[0], "lib10.so: missing (10 of 55 frames). Add lib10.so itself") ||
		!strings.Contains(lines[mostWarnings], "4 more warnings (4 missing), none of which bears on more than 7.3%") {
		t.Errorf("the warnings are\n%s", strings.Join(lines, "\n"))
	}
	symdrop(t, backtrace.String(), "top", "--no-system", "-v", "-").expect(t, 0, "lib1.so: missing (1 of 55 frames)")
}

func TestMetricsGoByPartOfTheirNameAndInReadableUnits(t *testing.T) {
	const heap = "heap profile: 1: 1536 [3: 3145728] @ heapprofile\n1: 1536 [3: 3145728] @ 0x1d5e\n"
	symdrop(t, heap, "top", "--metric", "alloc_sp", "-").expect(t, 0, "Total: 3.00 MiB (alloc_space)")
	symdrop(t, heap, "top", "-").expect(t, 0, "1.50 KiB")
	symdrop(t, heap, "top", "--metric", "space", "-").expect(t, exitUsage, "several metrics")
}
