package main

import (
	"path/filepath"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/web"
)

func TestSavedReportTakesSymbolsAndKeepsItsBaseline(t *testing.T) {
	const left = "its baseline is left out"
	frozen := filepath.Join(fixture.Root(t), "testdata/frozen/v2.report.html")
	want := symdrop(t, "", "--no-system", "@glibc-backtrace/gcc.txt", demoDebug).expect(t, 0, "main.cpp:55").stdout
	if got := symdrop(t, "", "--no-system", frozen, demoDebug).expect(t, 0, left).stdout; got != want {
		t.Errorf("the report gives\n%s\nand its original\n%s", got, want)
	}
	if _, err := web.ReportTemplate(); err != nil {
		t.Skip("writing HTML needs the viewer:", err)
	}
	converted := filepath.Join(t.TempDir(), "again.html")
	symdrop(t, "", frozen, "-o", converted).expect(t, 0, "in the baseline, Squeak: missing")
	if got := symdrop(t, "", "--no-system", converted, demoDebug).expect(t, 0, left).stdout; got != want {
		t.Errorf("converted, the report gives\n%s", got)
	}
}
