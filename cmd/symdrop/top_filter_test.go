package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
)

// The totals are those of perf report with --tid, --comm and --time. Its times count from boot, and the first
// sample is at 1027.392658972.
func TestFiltersGivePerfsFigures(t *testing.T) {
	for filter, want := range map[string]int64{
		"--thread 10029": 339, "--thread worker": 339, "--thread ^demo$": 235, "--thread 10027|10029": 574, "--thread 10027 --thread worker": 574,
		"--process demo": 574, "--process 10027": 574, "--time 0.1-0.3": 199, "--time 0.1-0.3 --thread 10029": 99, "--time 0-": 574, "--time=-0.000001": 1,
	} {
		if ranking := rankingOf(t, append(strings.Fields(filter), perfGCC)...); ranking.Total != want || ranking.Narrowed == "" {
			t.Errorf("%s: %d samples, narrowed to %q; want %d", filter, ranking.Total, ranking.Narrowed, want)
		}
	}
	symdrop(t, "", "top", perfGCC, "--thread", "worker").expect(t, 0, "Total: 339 samples, narrowed to thread geom worker (10029)")
}

func TestAdjoiningRangesOfTimeShareNoSample(t *testing.T) {
	const synthetic = "app 7 5.000000: 1 cycles: \n\t            1000 a+0x1 (/app)\n\napp 7 6.000000: 1 cycles: \n\t            2000 b+0x1 (/app)\n\n"
	recording := written(t, "script.txt", synthetic)
	for span, want := range map[string]string{"0-1": "a", "1-2": "b"} {
		if rows := rankingOf(t, "--time", span, recording).Rows; len(rows) != 1 || rows[0].Function != want {
			t.Errorf("%s: got %+v", span, rows)
		}
	}
}

func TestAFilterThatKeepsNothingSaysWhatThereIs(t *testing.T) {
	for filter, says := range map[string]string{
		"--thread 1002": "demo (10027), geom worker (10029)", "--process firefox": "demo (10027)", "--time 50-60": "from 0.000 to 0.",
		"--time 3": "FROM-TO", "--time 2-1": "FROM-TO", "--time NaN-": "FROM-TO", "--thread (": "missing closing", "--mine=": "empty", "--mine nowhere": "libgeom.so",
	} {
		symdrop(t, "", append([]string{"top", perfGCC}, strings.Fields(filter)...)...).expect(t, exitUsage, says)
	}
	symdrop(t, "a;b 1\n", "top", "-", "--time", "0-1").expect(t, exitUsage, "has no times")
	symdrop(t, "", "top", perfGCC, "--base", perfLLD, "--thread", "10029").expect(t, exitUsage, "in the base, no thread matches 10029")
}

func TestFiltersHoldForTheBaseAndTheGates(t *testing.T) {
	symdrop(t, "", "top", perfGCC, "--base", samply, "--thread", "worker").expect(t, 0, "339 samples, from 339 in the base, narrowed to thread")
	// potential has 195 samples, all among the worker's 339.
	gate := []string{"top", perfGCC, "@program/debug/gcc", "--fail-above", "potential=50"}
	symdrop(t, "", slices.Clone(gate)...).expect(t, 0)
	symdrop(t, "", append(gate, "--thread", "worker")...).expect(t, exitCheck, "57.5%")
	symdrop(t, "", "top", perfGCC, "--base", samply, "@program/debug/gcc", "--thread", "^demo", "--fail-regression", "potential=5").expect(t, exitCheck, "no sampled function")
	// A gate still sees the code that --mine hides.
	symdrop(t, "", append(gate, "--mine", "main.cpp", "--fail-above", "crunch=20")...).expect(t, exitCheck, "22.0%")
}

// In perf-gcc/truth.json, 48 samples pass through main.cpp:34, which calls std::sort, and 146 end at geom.cpp:19.
func TestMineGivesLibraryTimeToTheCallingLine(t *testing.T) {
	ranking := rankingOf(t, "--by", "line", "--mine", "^src/", perfGCC, "@program/debug/gcc")
	var sum, others int64
	selves := map[string]int64{}
	for _, row := range ranking.Rows {
		selves[fileAndLine(row.File, row.Line)], sum = row.Self, sum+row.Self
		if !strings.HasPrefix(row.File, "src/") {
			others++
		}
	}
	if selves["src/main.cpp:34"] != 48 || selves["src/geom.cpp:19"] != 146 || sum != 574 || others != 1 {
		t.Errorf("%d samples, %d rows of other code: %v", sum, others, selves)
	}
	// perf report gives libgeom.so's two functions 195 and 126 samples.
	rows := rankingOf(t, "--by", "module", "--mine", "libgeom.so", perfGCC, "@program/debug/gcc").Rows
	if len(rows) != 2 || rows[0].Self != 321 || rows[1].Module != "(not my code)" || rows[1].Self != 574-321 {
		t.Errorf("got %+v", rows)
	}
}

func comparisonOf(t *testing.T, args ...string) symbolicate.Comparison {
	t.Helper()
	return decoded[symbolicate.Comparison](t, symdrop(t, "", append([]string{"top", "--json", "-n", "0", "@program/debug"}, args...)...).expect(t, 0).stdout)
}

// The totals are those of perf-gcc/truth.json and perf-lld/truth.json.
func TestGCCsAndClangsSpellingsArePaired(t *testing.T) {
	rows := comparisonOf(t, perfLLD, "--base", perfGCC).Rows
	for name, want := range map[string][2]int64{"__introsort_loop<": {40, 35}, "inv_len": {35, 19}, "crunch(": {126, 117}, "__unguarded_partition<": {39, 31}} {
		named := slices.DeleteFunc(slices.Clone(rows), func(row symbolicate.Change) bool { return !strings.Contains(row.Function, name) })
		if len(named) != 1 || [2]int64{named[0].BaseTotal, named[0].Total} != want {
			t.Errorf("%s: got %+v", name, named)
		}
	}
	args := []string{"top", perfLLD, "--base", perfGCC, "@program/debug"}
	symdrop(t, "", slices.Clone(args)...).expect(t, 0, "~-9   117   126", " +18    19     1", "within sampling noise")
	// Only Clang's name has the namespace, and yet the gate sees both sides.
	symdrop(t, "", append(args, "--fail-regression", "geom::.*inv_len=5")...).expect(t, 0)
}

// samply's file is an import of this very recording, so each thread's first caller has the same samples in both.
func TestSamplysNamelessCallersPairWithPerfs(t *testing.T) {
	const samply = "@samply-import/samply-gcc.json.gz"
	for _, sides := range [][2]string{{samply, perfGCC}, {perfGCC, samply}} {
		rows := comparisonOf(t, "--no-system", sides[0], "--base", sides[1]).Rows
		for name, want := range map[string]int64{"libstdc++.so.6.0.30+0xd44a": 338, "libc.so.6+0x2724": 234} {
			named := slices.DeleteFunc(slices.Clone(rows), func(row symbolicate.Change) bool { return !strings.HasPrefix(row.Function, name) })
			if len(named) != 1 || named[0].BaseTotal != want || named[0].Total != want {
				t.Errorf("%s in %s: got %+v", name, sides[0], named)
			}
		}
	}
}

func TestANamelessAddressPairsOnlyWithinOneBuild(t *testing.T) {
	// These synthetic backtraces have one address, in a module with this build ID.
	backtrace := func(id string) string {
		return written(t, "trace.txt", "    #0 0x5010  (/opt/app+0x10) (BuildId: "+strings.Repeat(id, 20)+")\n")
	}
	for id, want := range map[string]int{"ab": 1, "cd": 2} {
		if rows := comparisonOf(t, backtrace(id), "--base", backtrace("ab")).Rows; len(rows) != want {
			t.Errorf("%s: got %+v", id, rows)
		}
	}
}

func TestAProfileDoesNotDifferFromItsOwnExport(t *testing.T) {
	for _, one := range [][]string{
		{"x.folded", perfGCC}, {"x.speedscope.json", perfLLD}, {"x.speedscope.json", "@go/cpu.pb.gz"},
		{"x.folded", "@traps/icf/perf.data", "@traps/icf/packer.debug"}, {"x.folded", "@traps/statics"},
	} {
		export := filepath.Join(t.TempDir(), one[0])
		symdrop(t, "", append([]string{"@program/debug", "-o", export}, one[1:]...)...).expect(t, 0)
		for _, flag := range []string{"--by=function", "--no-inline", "--by=line", "--by=module"} {
			rows := comparisonOf(t, append([]string{flag, "--base", export}, one[1:]...)...).Rows
			if len(rows) == 0 || rows[0].SelfDelta != 0 || rows[0].TotalDelta != 0 {
				t.Errorf("%v %s: got %+v", one, flag, firstRows(rows, 2))
			}
		}
	}
}
