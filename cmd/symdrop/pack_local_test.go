//go:build linux

package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/symdrop/symdrop/profile/symbolicate"
)

func TestAPackTakesTheRecordingMachinesFiles(t *testing.T) {
	m := newMachine(t)
	place(t, "program/debug/gcc/libgeom.so.debug", m.root, cacheEntry(geomID))
	report := checkPack(t, []string{place(t, "perf-gcc/perf.data", m.root, "perf.data")}, "top --json -n 0")
	for _, from := range []string{"kallsyms", geomID[2:]} {
		if !slices.ContainsFunc(report.Files, func(f symbolicate.PackMember) bool { return strings.HasSuffix(f.From, from) }) {
			t.Errorf("%s is not among %+v", from, report.Files)
		}
	}
}

func TestAPackKeepsTheGuessAtARecordedPathAndMakesNoOther(t *testing.T) {
	m := newMachine(t)
	binary, zip := place(t, "program/debug/gcc/demo.debug", m.root, "demo"), filepath.Join(m.root, "p.zip")
	trace := m.write("trace.txt", binary+"(+0x1d5d)[0x55d0c0a01d5d]\n"+binary+"(+0x1d11)[0x55d0c0a01d11]\n")
	if report := checkPack(t, []string{trace}, "--format json"); len(report.Files) != 2 || report.Files[1].Kind != "excerpt" {
		t.Errorf("the pack has %+v", report.Files)
	}
	// The binary is now newer than the trace, but not than the pack.
	m.age(trace, time.Hour)
	symdrop(t, "", "pack", "-o", zip, trace).expect(t, 0, "newer than trace.txt")
	symdrop(t, "", zip).expect(t, 0, "demo: missing")
}

// The recording has whole stacks, so only its instructions call for the binary.
func TestAPackTakesBinariesFromDebuginfod(t *testing.T) {
	served := t.TempDir()
	place(t, "program/bin/gcc/libgeom.so", served, "buildid/"+geomID+"/executable")
	place(t, "program/debug/gcc/libgeom.so.debug", served, "buildid/"+geomID+"/debuginfo")
	useServers(t, "file://"+served)
	zip := filepath.Join(t.TempDir(), "p.zip")
	report := decoded[packJSON](t, symdrop(t, "", "pack", "--json", "-o", zip, "--no-system", "--debuginfod", "@perf-gcc/perf.data").expect(t, 0).stdout)
	var kinds []string
	for _, f := range report.Files {
		kinds = append(kinds, f.Kind)
	}
	if !slices.Equal(kinds, []string{"input", "excerpt", "excerpt"}) || len(report.Differences) > 0 {
		t.Errorf("the report is %+v", report)
	}
	symdrop(t, "", "annotate", "--no-system", "potential", zip).expect(t, 0, "sqrtsd")
}
