package report_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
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

// template has, as the real one has, a script that spells the placeholder and a block's tag.
const template = `<!doctype html>
<meta name="generator" content="symdrop report">
<script>"<!--symdrop:data-->", '<script type="text/plain" id="symdrop-profile">'</script>
<!--symdrop:data-->
</html>
`

const samply = "samply-import/samply-gcc.json.gz"

var (
	demo     = "program/debug/gcc/demo.debug"
	geom     = "program/debug/gcc/libgeom.so.debug"
	noInline = symbolicate.TopOptions{NoInline: true}
)

func save(t testing.TB, p *profile.Profile) []byte {
	var page bytes.Buffer
	if err := report.ExportWith([]byte(template)).Write(&page, p); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

func reopen(t testing.TB, page []byte, symbols ...string) *symbolicate.Result {
	return drop.Resolve(t, nil, input.Bytes("saved.html", page), fixture.Files(t, symbols...)...)
}

func TestReportKeepsNamesAndTheAccountOfModules(t *testing.T) {
	for name, symbols := range map[string][]string{
		samply:                               {demo, "program/debug/lld/libgeom.so.debug"},
		"perf-lld/perf.data":                 {"program/debug/lld/demo.nm", "program/debug/lld/libgeom.so.debug"},
		"go/heap.pb.gz":                      nil,
		"gecko-firefox/profile.json.gz":      {"gecko-firefox/libc.so.6.nm-S"},
		"node-jit/perf.data":                 {"node-jit/perf-13308.map"},
		"cog/example/synthetic-64.cog.json":  {"cog/cuis-7.2-Squeak.arm64.nm.txt", "cog/cuis-7.2-Squeak.arm64.size.txt"},
		"avm/synthetic-edge.samples64.bin":   {"avm/synthetic-edge.names.tsv"},
		"wasm/stripped.cpuprofile":           {"wasm/orbit.debug.wasm"},
		"gperftools/cpu-lld.prof":            {"program/debug/lld/demo.debug"},
		"perf-gcc/perf-script-flat-mmap.txt": {demo},
	} {
		t.Run(name, func(t *testing.T) {
			before := drop.Corpus(t, name, symbols...)
			after := reopen(t, save(t, before.Profile))
			for _, by := range []string{"function", "line", "module", "group", "label"} {
				want, _ := symbolicate.Top(before.Profile, symbolicate.TopOptions{By: by})
				got, _ := symbolicate.Top(after.Profile, symbolicate.TopOptions{By: by})
				if len(want.Rows) == 0 || !reflect.DeepEqual(got, want) {
					t.Errorf("by %s the report ranks\n%v\nand its source\n%v", by, got.Rows[:3], want.Rows[:3])
				}
			}
			for id, module := range before.Modules {
				if got, want := fmt.Sprint(after.Modules[id].Report), fmt.Sprint(module.Report); got != want {
					t.Errorf("%s: got %s, want %s", module.Name, got, want)
				}
			}
			if !reflect.DeepEqual(after.Samples, before.Samples) || !slices.Equal(after.Threads, before.Threads) ||
				!slices.Equal(after.Markers, before.Markers) || !slices.Equal(after.Warnings, before.Warnings) {
				t.Error("the samples, threads, markers or warnings changed")
			}
		})
	}
}

func TestSymbolsAddedToAReportNameWhatWasMissing(t *testing.T) {
	for _, name := range []string{samply, "perf-gcc/perf.data"} {
		after := reopen(t, save(t, drop.Corpus(t, name, demo).Profile), geom)
		got := []int64{drop.SelfOf(t, after, "geom::potential"), drop.SelfOf(t, after, "unsigned int demo::fill<unsigned long>")}
		if !slices.Equal(got, []int64{195, 106}) {
			t.Errorf("%s: potential and fill have %v samples, want 195 and 106", name, got)
		}
	}
}

func TestReportKeepsCrashText(t *testing.T) {
	before := drop.Corpus(t, "glibc-backtrace/gcc.txt", demo, geom)
	got := drop.Export(t, reopen(t, save(t, before.Profile)), "text")
	if !bytes.Equal(got, drop.Export(t, before, "text")) || !bytes.Contains(got, []byte("main.cpp:55")) {
		t.Errorf("the text is now:\n%s", got)
	}
}

func TestFrozenReportStillOpens(t *testing.T) {
	result := drop.Resolve(t, nil, fixture.Disk(t, filepath.Join(fixture.Root(t), "testdata/frozen/v1.report.html")))
	if total, potential := result.Total(result.DefaultMetric), drop.SelfOf(t, result, "geom::potential"); total != 574 || potential != 195 {
		t.Errorf("%d samples with %d in potential, want 574 and 195", total, potential)
	}
}

func TestFrozenReportOfVersion2StillTakesSymbols(t *testing.T) {
	const listing = "cog/cuis-7.2-Squeak.arm64.nm.txt"
	page := fixture.Disk(t, filepath.Join(fixture.Root(t), "testdata/frozen/v2.report.html"))
	result := drop.Resolve(t, nil, page, fixture.Files(t, demo, geom, listing)...)
	got, want := drop.Export(t, result, "text"), drop.Export(t, drop.Corpus(t, "glibc-backtrace/gcc.txt", demo, geom), "text")
	if !bytes.Equal(got, want) || !bytes.Contains(got, []byte("main.cpp:55")) {
		t.Errorf("the text is:\n%s", got)
	}
	base := drop.Corpus(t, "cog/example/synthetic-64.cog.json", listing)
	if got, want := drop.Self(t, baselineOf(t, result), noInline), drop.Self(t, base, noInline); !maps.Equal(got, want) {
		t.Errorf("the baseline has %v, want %v", got, want)
	}
}

func TestReportOpensAsPeopleSaveIt(t *testing.T) {
	before := drop.Corpus(t, samply, demo, geom)
	saved := save(t, before.Profile)
	pages := fixture.Saved(string(saved))
	pages["CR"] = bytes.ReplaceAll(saved, []byte("\n"), []byte("\r"))
	for change, page := range pages {
		if !maps.Equal(drop.Self(t, reopen(t, page), noInline), drop.Self(t, before, noInline)) {
			t.Errorf("%s changes the result", change)
		}
	}
}

func TestCutReportIsRefused(t *testing.T) {
	page := save(t, drop.Corpus(t, "glibc-backtrace/gcc.txt").Profile)
	for size := range bytes.LastIndex(page, []byte("</script>")) {
		if _, err := report.Format.Read(input.Bytes("cut.html", page[:size]), nil); err == nil {
			t.Fatalf("a report cut at %d of %d bytes was read", size, len(page))
		}
	}
}

func TestSavedViewReachesTheViewer(t *testing.T) {
	const view = `{"tab":"flame"}`
	block := "\n" + `<script type="text/plain" id="symdrop-view">` + base64.StdEncoding.EncodeToString([]byte(view)) + "</script>"
	var columns bytes.Buffer
	converted := save(t, reopen(t, append(save(t, drop.Corpus(t, samply).Profile), block...)).Profile)
	err := report.Encode(&columns, reopen(t, converted).Profile)
	if err != nil || !bytes.Contains(columns.Bytes(), []byte(view)) {
		t.Errorf("the view is lost: %v", err)
	}
}

func TestExportWithoutTheViewerSaysWhatToRun(t *testing.T) {
	var page bytes.Buffer
	err := report.Export.Write(&page, drop.Corpus(t, samply).Profile)
	if err == nil || !strings.Contains(err.Error(), "npm run build") || page.Len() > 0 {
		t.Errorf("wrote %d bytes, with the error %v", page.Len(), err)
	}
}

func TestSniffTakesNoFileThatOnlyMentionsReports(t *testing.T) {
	for _, text := range []string{"<!doctype html><title>symdrop report</title>", "const page = `" + template + "`"} {
		head, _ := input.Bytes("other", []byte(text)).Head()
		if report.Format.Sniff(head) {
			t.Errorf("took %q", text)
		}
	}
}
