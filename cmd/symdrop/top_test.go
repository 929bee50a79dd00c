package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
)

// The counts in these tests are those of perf-gcc/truth.json and perf-lld/truth.json.

func TestTopFindsTheHotFunctionsAndLine(t *testing.T) {
	for _, symbols := range [][]string{{demoDebug, geomDebug}, {"@program/debug/gcc/demo.nm", "@program/debug/gcc/libgeom.so.nm"}} {
		out := symdrop(t, "", append([]string{"top", "--json", "--no-inline", "-n", "0", samply}, symbols...)...).expect(t, 0)
		ranking := decoded[symbolicate.Ranking](t, out.stdout)
		first, second := ranking.Rows[0], ranking.Rows[1]
		if ranking.Metric != "samples" || ranking.Unit != "count" || ranking.Total != 574 ||
			first.Self != 195 || !strings.HasPrefix(first.Function, "geom::potential(") || first.Module != "libgeom.so" ||
			second.Self != 126 || !strings.Contains(second.Function, "crunch(") {
			t.Errorf("got %.600s", out.stdout)
		}
		for _, row := range ranking.Rows {
			ranking.Total -= row.Self
		}
		if ranking.Total != 0 {
			t.Errorf("self falls %d short of the total", ranking.Total)
		}
	}
	out := symdrop(t, "", "top", "--json", "--by", "line", "-n", "1", samply, demoDebug, geomDebug).expect(t, 0)
	if rows := decoded[symbolicate.Ranking](t, out.stdout).Rows; len(rows) != 1 || !strings.HasSuffix(rows[0].File, "geom.cpp") || rows[0].Line != 19 || rows[0].Self != 146 {
		t.Errorf("got %s", out.stdout)
	}
}

func TestFailAbove(t *testing.T) {
	// 195 of 574 is 33.97%.
	symdrop(t, "", "top", samply, geomDebug, "--fail-above", "geom::potential=33.9").expect(t, exitCheck, "34.0%")
	symdrop(t, "", "top", samply, geomDebug, "--fail-above", "geom::potential=35%").expect(t, 0)
	symdrop(t, "", "top", samply, geomDebug, "--fail-above", "potential|crunch=50").expect(t, exitCheck)
	symdrop(t, "", "top", samply, geomDebug, "--no-system", "--fail-above", "operator===1").expect(t, 0, "no sampled function matches operator==")
	for _, bad := range []string{"potential", "=5", "potential=many", "potential=NaN", "(=5"} {
		symdrop(t, "", "top", samply, "--fail-above", bad).expect(t, exitUsage)
	}
}

func TestComparingTwoBuilds(t *testing.T) {
	args := []string{"top", "--json", "--no-inline", "-n", "0", "@perf-lld/perf.data", "--base", "@perf-gcc/perf.data", "@program/debug"}
	for normalize, wantDelta := range map[string]float64{"false": 194 - 195, "true": 194 - 195*549.0/574} {
		result := decoded[symbolicate.Comparison](t, symdrop(t, "", append(args, "--normalize="+normalize)...).expect(t, 0).stdout)
		var potential symbolicate.Change
		for _, row := range result.Rows {
			if strings.HasPrefix(row.Function, "geom::potential(") {
				potential = row
			}
			// Only GCC made a clone of it.
			if strings.Contains(row.Function, "crunch(") && (row.Self != 117 || row.BaseSelf != 126) {
				t.Errorf("got %+v", row)
			}
		}
		miss := potential.SelfDelta - wantDelta
		if result.Total != 549 || result.BaseTotal != 574 || potential.Self != 194 || potential.BaseSelf != 195 || miss*miss > 1e-12 {
			t.Errorf("normalize %s: %d from %d, with %+v", normalize, result.Total, result.BaseTotal, potential)
		}
	}
}

func TestModulesAreJudgedInTheChosenMetric(t *testing.T) {
	// All that this synthetic heap allocated is freed, so it weighs nothing in the default metric.
	const heap = "heap profile: 0: 0 [1: 8] @ heapprofile\n0: 0 [1: 8] @ 0x1d5e\n" +
		"MAPPED_LIBRARIES:\n1000-3000 r-xp 00001000 00:00 0 /opt/demo\n"
	symdrop(t, heap, "top", "--metric", "alloc_space", "-", demoDebug).expect(t, 0, "demo: guessed (8 B of 8 B (alloc_space))")
	symdrop(t, heap, "top", "--metric", "alloc_space", "--strict", "-").expect(t, exitCheck, "demo (missing)")
	symdrop(t, heap, "--metric", "alloc_space", "--strict", "--format", "folded", "-").expect(t, exitCheck, "demo (missing)")
}

func TestStrictHoldsForTheBaseToo(t *testing.T) {
	symdrop(t, "main;work 2\n", "top", "--strict", "-", "--base", samply).expect(t, exitCheck, "in the base, demo: missing", "samply-gcc.json.gz has no usable symbols")
}

func TestPairedRowsDoNotWrapRound(t *testing.T) {
	const content = "f;f.part.0 9000000000000000000\n"
	base := filepath.Join(t.TempDir(), "base.folded")
	if err := os.WriteFile(base, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	rows := decoded[struct {
		Rows []struct{ Total, BaseTotal int64 }
	}](t, symdrop(t, content, "top", "--json", "--base", base, "-").expect(t, 0).stdout).Rows
	if len(rows) != 1 || rows[0].Total < 9e18 || rows[0].BaseTotal < 9e18 {
		t.Errorf("got %+v", rows)
	}
}
