package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

type annotation struct {
	Function, Module, Symbol, Problem string
	Inlined                           []string
	Guessed                           bool
	Self, Total                       int64
	Instructions                      []struct {
		Address, Text, File string
		Line, Loop          int
		Self, Total         int64
		Frames              []struct{ Function string }
	}
}

func annotated(t *testing.T, args ...string) []annotation {
	t.Helper()
	return decoded[[]annotation](t, symdrop(t, "", append([]string{"annotate", "--no-system", "--json"}, args...)...).expect(t, 0).stdout)
}

// demoFiles names the recording, the binaries and the debug files of one build of the demo.
func demoFiles(build string) []string {
	return []string{"@perf-" + build + "/perf.data", "@program/bin/" + build, "@program/debug/" + build}
}

func selfByAddress(functions []annotation, module string) map[string]int64 {
	counts := map[string]int64{}
	for _, f := range functions {
		for _, one := range f.Instructions {
			if f.Module == module && one.Self != 0 {
				counts[one.Address] += one.Self
			}
		}
	}
	return counts
}

func TestAnnotateCountsAsPerfDoes(t *testing.T) {
	counted := regexp.MustCompile(`(?m)^ +([1-9]\d*) +: +([0-9a-f]+):`)
	for _, build := range []string{"gcc", "lld"} {
		dir, functions := t.TempDir(), annotated(t, append([]string{"."}, demoFiles(build)...)...)
		perf := func(args ...string) string {
			return string(tabletest.Run(t, dir, "perf", append([]string{"--buildid-dir", dir}, args...)...))
		}
		for _, module := range []string{"demo", "libgeom.so"} {
			// perf takes a debug file from beside the binary that it caches.
			place(t, "program/debug/"+build+"/"+module+".debug", dir, module+".debug")
			perf("buildid-cache", "--add", place(t, "program/bin/"+build+"/"+module, dir, module))
			for _, entry := range succeeded(filepath.Glob(filepath.Join(dir, ".build-id", "*", "*"))) {
				if strings.Contains(succeeded(os.Readlink(entry)), "/"+module+"/") {
					place(t, "program/debug/"+build+"/"+module+".debug", entry, "debug")
				}
			}
			want := map[string]int64{}
			listing := perf("annotate", "--force", "--stdio", "-n", "--dsos", module, "-i", fixture.Path(t, "perf-"+build+"/perf.data"))
			for _, match := range counted.FindAllStringSubmatch(listing, -1) {
				want["0x"+match[2]] += succeeded(strconv.ParseInt(match[1], 10, 64))
			}
			if got := selfByAddress(functions, module); len(want) < 10 || !maps.Equal(got, want) {
				t.Errorf("%s of %s: got %v, want %v", module, build, got, want)
			}
		}
	}
}

func succeeded[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnnotateListsWholeFunctionsAsObjdumpDoes(t *testing.T) {
	listed := regexp.MustCompile(`(?m)^ *([0-9a-f]+): `)
	for binary, files := range map[string][]string{
		"program/bin/lld/libgeom.so": {"@program/debug/lld/libgeom.so.debug"},
		"macho/arm64/orbit":          {"@macho/synthetic-arm64.json"},
		"macho/x86_64/orbit":         {"@macho/synthetic-x86_64.json"},
		"pe/orbit.exe":               {"@pe/synthetic.json", "@pe/orbit.pdb"},
		"cores/tiny-arm64":           nil,
	} {
		var all []string
		for _, match := range listed.FindAllStringSubmatch(string(tabletest.Run(t, ".", "llvm-objdump", "-dz", fixture.Path(t, binary))), -1) {
			all = append(all, "0x"+match[1])
		}
		count := 0
		for _, f := range annotated(t, append([]string{"--all", ".", "@" + binary}, files...)...) {
			var got []string
			var self int64
			for _, one := range f.Instructions {
				got, self = append(got, one.Address), self+one.Self
			}
			if f.Module != filepath.Base(binary) || f.Symbol == "_mh_execute_header" {
				continue
			}
			if len(got) == 0 || self != f.Self {
				t.Fatalf("%s: %+v", binary, f)
			}
			if at := slices.Index(all, got[0]); at < 0 || !slices.Equal(got, all[at:min(len(all), at+len(got))]) {
				t.Errorf("%s in %s: got %v", f.Function, binary, got)
			}
			count += len(got)
		}
		if count < len(all)/2 {
			t.Errorf("%s: only %d of %d instructions are listed", binary, count, len(all))
		}
	}
}

// The figures are those of perf report and perf annotate.
func TestAnnotateFindsInlinedFunctionsAndNamesCalls(t *testing.T) {
	annotate := func(args ...string) outcome {
		return symdrop(t, "", slices.Concat([]string{"annotate", "--no-system"}, args, demoFiles("gcc"))...)
	}
	annotate("^inv_len$").expect(t, 0, "geom::potential(", "Self: 195 samples", "* marks the inlined inv_len",
		"146  74.9%          0x11fe ││   addsd %xmm1,%xmm3", "*  0x11fa ││   divsd", "0x11b0 │↻", "callq 0x1030 <sqrt@plt>",
		"; geom.cpp:6 in inv_len, inlined at geom.cpp:19")
	annotate("geom::potential(geom::Vec3<double> const*, unsigned long)").expect(t, 0, "Self: 195 samples")
	annotate("--thread", "^demo$", "potential").expect(t, 0, "It has no samples.")
	annotate("potentail").expect(t, 1, "no function matches potentail", "\n  geom::potential(")
	annotate("a(").expect(t, 2, "missing closing )")

	// A return address counts at its call, and not as the self of the instruction after it.
	main := annotated(t, append([]string{"^main$"}, demoFiles("gcc")...)...)[0]
	var inCalls int64
	for _, one := range main.Instructions {
		if inCalls += one.Total - one.Self; one.Total != one.Self && !strings.HasPrefix(one.Text, "call") {
			t.Errorf("%+v has callees", one)
		}
	}
	if inCalls < 200 || inCalls != main.Total-main.Self {
		t.Errorf("the calls of main have %d samples of %d", inCalls, main.Total)
	}
}

func TestAnnotateSaysWhatItLacks(t *testing.T) {
	for says, args := range map[string][]string{
		"Add the binary libgeom.so itself":   {"potential", "@perf-gcc/perf.data", "@program/debug/gcc/libgeom.so.debug", "@program/bin/lld/libgeom.so"},
		"built for arm. Instructions can be": {".", "@cores/tiny-arm"},
		"does not say in which binary":       {"work", written(t, "stacks.folded", "main;work 3\n")},
	} {
		if got := symdrop(t, "", append([]string{"annotate", "--no-system", "--json"}, args...)...).expect(t, 1, says); got.stdout != "" {
			t.Errorf("it printed %s", got.stdout)
		}
	}
}

func TestAnnotateTakesTheBinaryFromPerfsCache(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("PERF_BUILDID_DIR", cache)
	place(t, "program/bin/gcc/libgeom.so", cache, ".build-id/94/70b5d20a0e21e1a8200ed5e3520cf9ad6c19e7/elf")
	symdrop(t, "", "annotate", "potential", "@perf-gcc/perf.data", "@program/debug/gcc/libgeom.so.debug").expect(t, 0, "146  74.9%")
}

func TestAnnotateMarksAGuessedFile(t *testing.T) {
	binary, debug := "@program/bin/gcc/libgeom.so", "@program/debug/gcc/libgeom.so.debug"
	for profile, guessed := range map[string]bool{"@samply-import/samply-gcc.json.gz": false, "@perf-gcc/perf-script-mmap.txt.gz": true} {
		if f := annotated(t, "potential", profile, binary, debug); f[0].Guessed != guessed || selfByAddress(f, "libgeom.so")["0x11fe"] != 146 {
			t.Errorf("%s: %+v", profile, f)
		}
	}
}

func TestAnnotateListsColdPartsClonesAndNamesakesApart(t *testing.T) {
	const source = `__attribute__((cold, noinline)) void warn(int);
static __attribute__((noinline)) int scale(int *p, int n, int by) {
  int sum = 0;
  for (int i = 0; i < n; i++) { if (p[i] < 0) { warn(i); warn(n); } sum += p[i] * by; }
  return sum;
}
int NAME(int *p, int n) { return scale(p, n, 3) + 1; }
`
	dir := t.TempDir()
	for name, calls := range map[string]string{"a": "-fplt", "b": "-fno-plt"} {
		tabletest.Run(t, dir, "gcc", "-O2", "-fipa-cp-clone", "-g", calls, "-shared", "-fPIC", "-DNAME="+name, "-o", name+".so", written(t, name+".c", source))
	}
	var got []string
	for _, f := range annotated(t, "^scale(.constprop.0)?$", dir) {
		got = append(got, f.Module+" "+f.Function+" "+f.Symbol)
	}
	want := []string{
		"a.so scale scale.constprop.0", "a.so scale.constprop.0.cold scale.constprop.0.cold",
		"b.so scale scale.constprop.0", "b.so scale.constprop.0.cold scale.constprop.0.cold",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	symdrop(t, "", "annotate", "--no-system", "^scale", dir).expect(t, 0, "scale [clone .constprop.0] in a.so", " <scale.constprop.0.cold>", " <warn@plt>", " <warn@got>")
}
