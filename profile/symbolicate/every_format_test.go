package symbolicate_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/formats"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// everyDrop returns a recording of each format, followed by symbol files that are right or wrong for it.
func everyDrop(t *testing.T) [][]input.File {
	corpus := func(names ...string) []input.File { return fixture.Files(t, names...) }
	text := func(name, content string) []input.File { return []input.File{input.Bytes(name, []byte(content))} }
	exported := func(format string) []input.File {
		return []input.File{input.Bytes("saved."+format, written(t, drop.Corpus(t, "glibc-backtrace/gcc.txt").Profile, format))}
	}
	var index bytes.Buffer
	indexes, _ := sessionOf(t, "program/debug/gcc/libgeom.so.debug").Indexes()
	if _, err := indexes[0].Write(&index); err != nil {
		t.Fatal(err)
	}
	demo := slices.Concat(
		corpus("program/bin/gcc", "program/bin/lld", "program/debug/gcc", "program/debug/lld", "breakpad"),
		text(indexes[0].Name, index.String()),
		text("kallsyms", "ffffffff81000000 T _text\nffffffff8175cb90 T alloc_pages_mpol\nffffffff823fbb20 T _etext\n"),
	)
	return [][]input.File{
		slices.Concat(corpus("perf-gcc/perf.data"), demo),
		slices.Concat(corpus("perf-lld/perf.data"), demo),
		slices.Concat(corpus("perf-lld/perf-script.txt"), demo),
		slices.Concat(corpus("samply-import/samply-gcc.json"), demo),
		slices.Concat(corpus("gperftools/cpu-lld.prof"), demo),
		slices.Concat(corpus("gperftools/heap-gcc.heap"), demo),
		slices.Concat(corpus("gperftools/cpu-lld.unsymbolized.pb.gz"), demo),
		slices.Concat(corpus("glibc-backtrace/lld.txt"), demo),
		slices.Concat(text("list", "0x1d11\n0x1d5d\n"), demo),
		slices.Concat(exported("html"), demo),
		exported("speedscope"),
		exported("folded"),
		text("gecko.txt", "m-Start\ns-main\nc-work\ns-main\n"),
		corpus("b2g/synthetic.json", "b2g/stripped", "b2g/symbols"),
		corpus("macho/synthetic-arm64.json", "macho/arm64", "macho/fat", "macho/stripped"),
		corpus("pe/synthetic.json", "pe/orbit.exe", "pe/orbit.pdb"),
		corpus("wasm/stripped.cpuprofile", "wasm/orbit.wasm", "wasm/orbit.names.wasm", "wasm/orbit.debug.wasm"),
		corpus("sourcemap/terser.min.cpuprofile", "sourcemap/terser.min.js", "sourcemap/terser.min.js.map", "sourcemap/plain.js.map"),
		corpus("sourcemap/chrome-trace.json", "sourcemap/esbuild.min.js.map"),
		corpus("traps/jemalloc/sampled.heap", "traps/jemalloc/catalog", "traps/jemalloc/catalog.debug"),
		slices.Concat(corpus("wasm/trap.txt", "wasm/orbit.wasm"), text("orbit.js.symbols", "0:a\n1:b\n2:c\n3:d\n4:fail\n")),
		corpus("crash-text/gdb-bt-only/input.txt", "crash-text/programs/ledger.debug", "crash-text/programs/libtally.so.debug", "crash-text/programs/lld"),
		corpus("cores/arm64.core.zst", "cores/tiny-arm64", "cores/tiny-arm"),
		append(corpus("cores/arm64.core.zst"), unzipped(t, fixture.File(t, "../frozen/v1.pack.zip"))[1]),
		corpus("cores/synthetic.dmp", "cores/synthetic.sym"),
		corpus("node-jit/perf.data", "node-jit/perf-13308.map"),
		corpus("traps/jit-reuse/perf.data", "traps/jit-reuse/jit.dump", "node-jit/excerpt.dump"),
		corpus("avm/synthetic-edge.samples64.bin", "avm/synthetic-edge.names.tsv", "avm/controlflow-recursive.names.tsv"),
		corpus("cog/example/synthetic-64.cog.json", "cog/example/libsplit.nm.txt", "cog/example/libsplit.size.txt", "cog/example/libcache.nm.txt"),
		slices.Concat(
			text("words.txt", "0x7f0000001120\n0x7f0000001020\n"),
			text("run.words.tsv", "7f0000001120\t7f0000001160\tdemo\twork\n7f0000001020\t7f0000001100\tmath\t+\n"),
			text("maps", "7f0000001000-7f0000002000 rwxp 00000000 00:00 0\n"),
			corpus("factor/tiny-64.image"),
		),
	}
}

// written returns p in a format. The HTML report has the least template that is read back.
func written(t rapid.TB, p *profile.Profile, format string) []byte {
	export, err := symbolicate.Export(p, format)
	if err != nil {
		t.Fatal(err)
	}
	if export.Name == report.Export.Name {
		export = report.ExportWith([]byte("<!doctype html>\n" + `<meta name="generator" content="symdrop report"><!--symdrop:data-->`))
	}
	var out bytes.Buffer
	if err := symbolicate.Write(&out, p, export, false); err != nil {
		t.Fatalf("%s: %v", format, err)
	}
	return out.Bytes()
}

// forEveryDrop checks a property of a recording and a few of its symbol files.
func forEveryDrop(t *testing.T, property func(t *testing.T, r *rapid.T, recording input.File, symbols []input.File)) {
	for _, files := range everyDrop(t) {
		t.Run(files[0].Name, func(t *testing.T) {
			fixture.Property(t, func(r *rapid.T) {
				const most = 5
				symbols := rapid.Permutation(files[1:]).Draw(r, "files")
				property(t, r, files[0], symbols[:rapid.IntRange(0, min(most, len(symbols))).Draw(r, "count")])
			})
		})
	}
}

func TestTheDropsHoldEveryFormat(t *testing.T) {
	seen := map[string]bool{}
	for _, files := range everyDrop(t) {
		for _, f := range drop.Session(t, nil, files...).Files() {
			seen[f.Format] = seen[f.Format] || f.Kind != symbolicate.KindFailed
		}
	}
	for _, format := range formats.All {
		name := format.Name()
		if !seen[name] {
			t.Errorf("everyDrop has no %s", name)
		}
	}
}

func TestSymbolicationKeepsTotals(t *testing.T) {
	forEveryDrop(t, func(t *testing.T, r *rapid.T, recording input.File, symbols []input.File) {
		s := drop.Session(t, nil, slices.Concat(symbols, []input.File{recording})...)
		recorded, err := s.Read(recording.Name)
		if err != nil {
			r.Fatal(err)
		}
		var want []int64
		for metric := range recorded.Metrics {
			want = append(want, recorded.Total(metric))
		}
		result := resolveOnly(t, s)
		for i, metric := range recorded.Metrics {
			for _, row := range drop.Top(t, result, symbolicate.TopOptions{By: "line", Metric: metric.Name}).Rows {
				want[i] -= row.Self
			}
			if want[i] != 0 {
				r.Fatalf("resolving loses %d %s", want[i], metric.Name)
			}
		}
	})
}

func TestEveryExportKeepsTheTotalOfEveryFormat(t *testing.T) {
	tried := map[string]bool{}
	for _, files := range everyDrop(t) {
		for _, symbols := range [][]input.File{nil, files[1:]} {
			p := drop.Resolve(t, nil, files[0], symbols...).Profile
			want := p.Total(p.DefaultMetric)
			for _, export := range symbolicate.Exports(p) {
				if tried[export.Name] = true; export.Name == "json" {
					continue // It is for other programs, and is no input.
				}
				again := drop.Resolve(t, nil, input.Bytes("again"+export.Extensions[0], written(t, p, export.Name)))
				if got := again.Total(again.DefaultMetric); got != want || want == 0 {
					t.Errorf("%s as %s holds %d of %d", files[0].Name, export.Name, got, want)
				}
			}
		}
	}
	if len(tried) != len(symbolicate.Exports(nil)) {
		t.Errorf("only %v were tried", tried)
	}
}

func TestOrderAndTimingOfFilesChangeNothing(t *testing.T) {
	forEveryDrop(t, func(t *testing.T, r *rapid.T, recording input.File, symbols []input.File) {
		want := resolveOnly(t, drop.Session(t, nil, slices.Concat(symbols, []input.File{recording})...))

		s := drop.Session(t, nil, recording)
		got := resolveOnly(t, s)
		for _, file := range rapid.Permutation(symbols).Draw(r, "order") {
			got = resolveOnly(t, addAll(t, s, symbolicate.Source{}, file))
		}
		// The viewer's columns hold every table, module report and warning.
		var gotColumns, wantColumns bytes.Buffer
		if err := errors.Join(report.Encode(&gotColumns, got.Profile), report.Encode(&wantColumns, want.Profile)); err != nil {
			r.Fatal(err)
		}
		if !bytes.Equal(gotColumns.Bytes(), wantColumns.Bytes()) {
			r.Fatalf("the order matters:\n%q %+v\n%q %+v", got.Warnings, got.ModuleReports(), want.Warnings, want.ModuleReports())
		}
	})
}
