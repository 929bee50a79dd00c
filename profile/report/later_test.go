package report_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// shown spells what a user sees of a result: its text, its rankings and what became of its modules.
func shown(t *testing.T, result *symbolicate.Result) []string {
	var lines []string
	if result.Crash != nil {
		lines = strings.Split(string(drop.Export(t, result, "text")), "\n")
	}
	lines = append(lines, strings.Split(string(drop.Export(t, result, "folded")), "\n")...)
	for _, by := range []string{"function", "line", "label"} {
		for _, row := range drop.Top(t, result, symbolicate.TopOptions{By: by}).Rows {
			lines = append(lines, fmt.Sprint(row))
		}
	}
	for _, module := range result.Modules[1:] {
		lines = append(lines, fmt.Sprint(module.Name, " ", module.Report.Status, module.Report.Samples, module.Report.Unnamed))
	}
	return append(lines, result.Warnings...)
}

func expectAlike(t *testing.T, what string, got, want *symbolicate.Result) {
	t.Helper()
	lines, wanted := append(shown(t, got), "(end)"), append(shown(t, want), "(end)")
	for i := range min(len(lines), len(wanted)) {
		if lines[i] != wanted[i] {
			t.Errorf("%s: the report has\n%s\nwhere the original has\n%s", what, lines[i], wanted[i])
			return
		}
	}
}

func TestReportTakesSymbolsLaterAsItsOriginalWould(t *testing.T) {
	const asan, lld, cog = "program/debug/asan/", "program/debug/lld/", "cog/example/"
	for name, symbols := range map[string][]string{
		"glibc-backtrace/gcc.txt":          {demo, geom, "program/debug/gcc/demo.nm", "program/bin/gcc/demo"},
		"glibc-backtrace/lld.txt":          {lld + "demo.debug", lld + "libgeom.so.nm"},
		"asan/report.txt":                  {asan + "demo.debug", asan + "libgeom.so.debug"},
		"perf-gcc/perf.data":               {demo, geom, "program/debug/gcc/libgeom.so.nm"},
		"perf-lld/perf.data":               {lld + "demo.nm", "program/bin/lld/demo", lld + "libgeom.so.debug"},
		"perf-lld/perf-script.txt":         {lld + "demo.debug", lld + "libgeom.so.debug"},
		samply:                             {demo, geom},
		"gperftools/cpu-lld.prof":          {lld + "demo.debug", lld + "libgeom.so.nm"},
		"node-jit/perf.data":               {"node-jit/perf-13308.map"},
		"wasm/stripped.cpuprofile":         {"wasm/orbit.names.wasm", "wasm/orbit.debug.wasm"},
		"avm/synthetic-edge.samples64.bin": {"avm/synthetic-edge.names.tsv"},
		cog + "synthetic-32.cog.json":      {cog + "libwrap.i386.nm.txt"},
		cog + "synthetic-64.cog.json":      {"cog/cuis-7.2-Squeak.arm64.nm.txt", cog + "libcache.nm.txt"},
		"macho/synthetic-arm64.json":       {"macho/arm64"},
		"pe/synthetic.json":                {"pe/orbit.pdb"},
	} {
		t.Run(name, func(t *testing.T) {
			want := drop.Corpus(t, name, symbols...)
			expectAlike(t, "saved with none", reopen(t, save(t, drop.Corpus(t, name).Profile), symbols...), want)
			expectAlike(t, "saved with all", reopen(t, save(t, want.Profile)), want)
			for i, first := range symbols {
				page := save(t, drop.Corpus(t, name, first).Profile)
				expectAlike(t, "saved with "+first, reopen(t, page, slices.Delete(slices.Clone(symbols), i, i+1)...), want)
				expectAlike(t, "given again "+first, reopen(t, page, symbols...), want)
			}
		})
	}
}

func TestEveryKindOfCrashTextTakesSymbolsLater(t *testing.T) {
	// These texts are synthetic, with addresses of the demo program.
	for _, text := range []string{
		"0x1d11\n0x1d5d\n",
		"E DEBUG   : backtrace:\r\nE DEBUG   :       #00 pc 0000000000001d5d  /system/bin/demo\r\n",
		`{"log":"./demo(+0x1d5e)[0x55d5e5e5dd5e]\n"}` + "\n",
	} {
		original := input.Bytes("crash.txt", []byte(text))
		want := drop.Resolve(t, nil, original, fixture.File(t, demo))
		if !bytes.Contains(drop.Export(t, want, "text"), []byte("main.cpp:")) {
			t.Errorf("%q does not resolve", text)
		}
		expectAlike(t, text, reopen(t, save(t, drop.Resolve(t, nil, original).Profile), demo), want)
	}
}

func TestRightFileReplacesASavedWrongGuess(t *testing.T) {
	for _, name := range []string{"glibc-backtrace/gcc.txt", "perf-gcc/perf.data"} {
		page := save(t, drop.Corpus(t, name, "program/debug/lld/demo.nm").Profile)
		expectAlike(t, name, reopen(t, page, demo), drop.Corpus(t, name, demo))
	}
}

func TestReportNamesAFileOfAnotherBuild(t *testing.T) {
	after := reopen(t, save(t, drop.Corpus(t, samply).Profile), "program/debug/lld/demo.debug")
	if got := drop.Report(t, after, "demo"); got.Status != profile.Mismatch {
		t.Errorf("demo is %s: %s", got.Status, got.Hint)
	}
}

func TestReportKeepsUnwoundAddressesAndNoStackMemory(t *testing.T) {
	const recording = "perf-variants/gcc-dwarf.perf.data"
	// The stripped binaries have the unwind rules, and the debug files the names.
	unwound := drop.Corpus(t, recording, "program/bin/gcc")
	named := reopen(t, save(t, unwound.Profile), demo, geom)
	// No file given has the rules of libc.
	last := len(named.Warnings) - 1
	if last < 0 || !strings.Contains(named.Warnings[last], "with the original recording") {
		t.Fatalf("nothing says that a report cannot be unwound further: %v", named.Warnings)
	}
	named.Warnings = named.Warnings[:last]
	expectAlike(t, "named later", named, drop.Corpus(t, recording, "program/bin/gcc", demo, geom))

	raw, err := drop.Session(t, nil, fixture.File(t, recording)).Read(fixture.File(t, recording).Name)
	if err != nil || len(raw.Captures) == 0 {
		t.Fatalf("the recording has no raw stacks: %v", err)
	}
	// Return addresses may be stored, but not the words that point into the stack itself.
	private := map[uint64]bool{}
	for _, capture := range raw.Captures {
		sp := capture.Registers.SP()
		for address := sp; ; address += 8 {
			word, ok := capture.Memory.Word(address, 8)
			if !ok {
				break
			}
			if word-sp < 1<<16 && word%4096 != 0 {
				private[word] = true
			}
		}
	}
	if len(private) == 0 {
		t.Fatal("the stacks hold nothing to look for")
	}
	for _, p := range []*profile.Profile{unwound.Profile, drop.Corpus(t, recording).Profile, raw} {
		var columns bytes.Buffer
		if err := report.Encode(&columns, p); err != nil {
			t.Fatal(err)
		}
		for data := columns.Bytes(); len(data) >= 8; data = data[1:] {
			if word := binary.LittleEndian.Uint64(data); private[word] {
				t.Fatalf("the report holds the stack word %#x", word)
			}
		}
	}
}

// comparison returns a report of one result with another as its baseline.
func comparison(t *testing.T, current, baseline *symbolicate.Result) []byte {
	p := *current.Profile
	p.Baseline = baseline.Profile
	return save(t, &p)
}

func baselineOf(t *testing.T, result *symbolicate.Result) *symbolicate.Result {
	t.Helper()
	if result.Baseline == nil {
		t.Fatalf("the baseline is lost: %v", result.Warnings)
	}
	return &symbolicate.Result{Profile: result.Baseline}
}

func TestBothSidesOfAComparisonTakeSymbolsLater(t *testing.T) {
	const current, base, baseDemo = "perf-gcc/perf.data", "perf-lld/perf.data", "program/debug/lld/demo.debug"
	page := comparison(t, drop.Corpus(t, current), drop.Corpus(t, base))
	page = save(t, reopen(t, page, baseDemo).Profile)
	after := reopen(t, page, demo)
	expectAlike(t, "the profile", after, drop.Corpus(t, current, demo, baseDemo))
	expectAlike(t, "the baseline", baselineOf(t, after), drop.Corpus(t, base, demo, baseDemo))
	if name := after.Baseline.Source.Name; name != fixture.File(t, base).Name {
		t.Errorf("the baseline is called %q", name)
	}
}

func TestAGuessForTheProfileDoesNotRenameItsBaseline(t *testing.T) {
	base := drop.Corpus(t, "glibc-backtrace/lld.txt", "program/debug/lld/demo.debug")
	session := drop.Session(t, nil, input.Bytes("saved.html", comparison(t, drop.Corpus(t, "glibc-backtrace/gcc.txt"), base)), fixture.File(t, demo))
	if err := session.Assign("libgeom.so", fixture.File(t, demo).Name); err != nil {
		t.Fatal(err)
	}
	after, err := session.Resolve("saved.html")
	if err != nil {
		t.Fatal(err)
	}
	expectAlike(t, "the baseline", baselineOf(t, after), base)
}

func TestDamagedBaselineCostsOnlyItself(t *testing.T) {
	before := drop.Corpus(t, "glibc-backtrace/gcc.txt", demo)
	page := comparison(t, before, before)
	after := reopen(t, page[:bytes.LastIndex(page, []byte("</script>"))-10])
	if after.Baseline != nil || !reflect.DeepEqual(after.Samples, before.Samples) || !strings.Contains(drop.Said(after), "baseline is left out") {
		t.Errorf("the warnings are %v", after.Warnings)
	}
}
