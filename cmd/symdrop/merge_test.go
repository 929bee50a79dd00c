package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
)

const (
	perfGCC = "@perf-gcc/perf.data"
	perfLLD = "@perf-lld/perf.data"
)

func rankingOf(t *testing.T, args ...string) symbolicate.Ranking {
	t.Helper()
	return decoded[symbolicate.Ranking](t, symdrop(t, "", append([]string{"top", "--json", "-n", "0", "--no-system"}, args...)...).expect(t, 0).stdout)
}

// written returns the path of a new file with this content.
func written(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// perf report gives geom::potential 195 of 574 samples in one recording, and 194 of 549 in the other.
func TestMergingTwoBuildsSumsFunctionsByName(t *testing.T) {
	ranking := rankingOf(t, "--merge", "--no-inline", perfGCC, perfLLD, "@program/debug")
	if first := ranking.Rows[0]; ranking.Total != 574+549 || first.Self != 195+194 || !strings.HasPrefix(first.Function, "geom::potential(") {
		t.Errorf("got %d in all, and %+v", ranking.Total, first)
	}
	symdrop(t, "", "top", "--merge", perfGCC, perfLLD, "@program/debug").expect(t, 0, "different builds of")
	// One build's symbols name nothing of the other.
	if first := rankingOf(t, "--merge", "--no-inline", perfGCC, perfLLD, "@program/debug/gcc").Rows[0]; first.Self != 195 {
		t.Errorf("got %+v", first)
	}
	symdrop(t, "", "top", "--merge", "--strict", "--no-system", perfGCC, perfLLD, "@program/debug/gcc").expect(t, exitCheck, "libgeom.so (mismatch)")
}

func TestMergingARecordingWithItsCopyDoublesEveryRow(t *testing.T) {
	for _, drop := range [][]string{
		{"perf-gcc/perf.data", "@program/debug/gcc"}, {"perf-gcc/perf-script.txt.gz"}, {"perf-variants/gcc-dwarf.perf.data.gz", "@program"},
		{"node-jit/perf.data.gz", "@node-jit/perf-13308.map.gz"}, {"go/heap.pb.gz"}, {"gperftools/cpu-lld.prof", "@program/debug/lld"},
		{"cog/example/synthetic-64.cog.json"}, {"sourcemap/esbuild.min.cpuprofile", "@sourcemap/esbuild.min.js.map"}, {"gecko-firefox/profile.json.gz"},
		{"traps/jit-reuse/perf.data", "@traps/jit-reuse/jit.dump"},
	} {
		args := append([]string{"--by", "line", "@" + drop[0]}, drop[1:]...)
		once := rankingOf(t, args...)
		twice := rankingOf(t, append(args, "--merge", place(t, drop[0], t.TempDir(), filepath.Base(drop[0])))...)
		lacking := map[symbolicate.Row]int64{}
		for i, row := range append(once.Rows, twice.Rows...) {
			self := row.Self
			if row.Self, row.Total = 0, 0; i < len(once.Rows) {
				self *= -2
			}
			lacking[row] -= self
		}
		for row, self := range lacking {
			if self != 0 {
				t.Errorf("%s: %+v lacks %d", drop[0], row, self)
			}
		}
		if twice.Total != 2*once.Total || twice.Metric != once.Metric {
			t.Errorf("%s: %d %s from twice %d %s", drop[0], twice.Total, twice.Metric, once.Total, once.Metric)
		}
	}
}

func TestMergingKeepsApartStaticsThatOnlyOneRecordingHasEach(t *testing.T) {
	// These heaps are synthetic. nm has lexer.c's step at 0x1180, and render.c's at 0x11d0.
	heap := func(address string) string {
		return written(t, address+".heap", "heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ "+address+"\n"+
			"MAPPED_LIBRARIES:\n1000-2000 r-xp 00001000 00:00 0 /opt/typeset\n")
	}
	rows := rankingOf(t, "--merge", "--no-inline", heap("0x1185"), heap("0x11d5"), "@traps/statics/typeset.debug").Rows
	if len(rows) != 2 || rows[0].Function != "step" || rows[1].Function != "step" || rows[0].File == rows[1].File {
		t.Errorf("got %+v", rows)
	}
}

func TestAMergeCanBeWrittenAndBeABase(t *testing.T) {
	for _, name := range []string{"all.pb.gz", "all.json.gz", "all.speedscope.json", "all.folded"} {
		output := filepath.Join(t.TempDir(), name)
		symdrop(t, "", "--merge", perfGCC, perfLLD, "@program/debug", "-o", output).expect(t, 0)
		if total := rankingOf(t, "--metric", "samples", output).Total; total != 574+549 {
			t.Errorf("%s has %d samples", name, total)
		}
	}
	symdrop(t, "", "top", "--merge", perfGCC, "--base", perfGCC, "--base", perfLLD).expect(t, 0, "574 samples, from 1123")
}

func TestRecordingsOfDifferentThings(t *testing.T) {
	// These are synthetic.
	script := func(period, event string) string {
		return written(t, event+period+".txt", "app 7 1.000000: "+period+" "+event+": \n\t            1000 work+0x1 (/app)\n\n")
	}
	cycles, faults, fast, slow := script("5000", "cycles"), script("3", "page-faults"), script("1000000", "cpu-clock"), script("10000000", "cpu-clock")
	symdrop(t, "", "top", "--merge", cycles, faults).expect(t, 1, "measure different things", "has samples, cycles", "has samples, page-faults")
	symdrop(t, "", "top", "--merge", perfGCC, "@go/heap.pb.gz").expect(t, 1, "measure different things")
	symdrop(t, "", "top", "--merge", perfGCC, "@crash-text/glog/input.txt").expect(t, 1, "is a crash")
	symdrop(t, "", "top", "--merge", fast, slow).expect(t, 0, "Total: 11.0 ms (cpu-clock)", "every 10 ms")
	symdrop(t, "main;work 2\n", "top", "--merge", "-", cycles).expect(t, 0, "Total: 3 samples", `"cycles" counts only`, "has no times")
	symdrop(t, "", "top", cycles, faults).expect(t, exitUsage, "--merge")
}
