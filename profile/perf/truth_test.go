package perf_test

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// A truth holds llvm-symbolizer's answers for each frame of a recording.
type truth struct {
	Samples int64
	ByLine  [][2]any `json:"self_by_innermost_line"`
	Frames  []struct {
		Module string
		Offset string            `json:"file_offset"`
		AsIs   bool              `json:"used_as_is"`
		Chain  []tabletest.Place `json:"inline_chain_innermost_first"`
	}
}

// check compares the frames in these modules. A text with no call chains has only some of them.
func (want truth) check(t *testing.T, result *symbolicate.Result, flat bool, modules ...string) {
	t.Helper()
	chains := map[string][]tabletest.Place{}
	for id := range result.Frames[1:] {
		for site := range result.Chain(profile.FrameID(id + 1)) {
			key := spell(result.Profile, profile.FrameID(id+1))
			chains[key] = append(chains[key], tabletest.Place{Function: result.FuncName(site.Func), File: result.Strings[site.File], Line: site.Line})
		}
	}
	checked := map[string]int{}
	for _, frame := range want.Frames {
		module := path.Base(frame.Module)
		key := module + "+" + strings.TrimPrefix(frame.Offset, "0x") + map[bool]string{false: "^"}[frame.AsIs]
		got := chains[key]
		if !strings.Contains(" "+strings.Join(modules, " ")+" ", " "+module+" ") || flat && got == nil {
			continue
		}
		checked[module]++
		if len(got) != len(frame.Chain) {
			t.Errorf("%s: %v, want %v", key, got, frame.Chain)
			continue
		}
		for i, place := range frame.Chain {
			// libc has several names for most functions, and any is right.
			sameName := bare(got[i].Function) == bare(place.Function) || module == "libc.so.6" && i == len(got)-1 || place.Function == ""
			if !sameName || path.Clean(got[i].File) != path.Clean(place.File) || got[i].Line != place.Line {
				t.Errorf("%s: %v, want %v", key, got[i], place)
			}
		}
	}
	if len(checked) != len(modules) {
		t.Errorf("frames compared: %v, want some in each of %v", checked, modules)
	}
}

var spelling = regexp.MustCompile(` \(\.[a-z.0-9]+\)$|\.localalias$`)

// bare drops the suffixes that only the symbol table has, and the space that LLVM 14 puts in "> >".
func bare(name string) string {
	return strings.ReplaceAll(spelling.ReplaceAllString(name, ""), " >", ">")
}

// checkLines compares the self counts of the lines in the program's own source.
func (want truth) checkLines(t *testing.T, result *symbolicate.Result) {
	t.Helper()
	ranking, _ := symbolicate.Top(result.Profile, symbolicate.TopOptions{By: "line"})
	counts, sum := map[string]int64{}, int64(0)
	for _, row := range ranking.Rows {
		counts[fmt.Sprintf("%s:%d", path.Base(row.File), row.Line)] += row.Self
		sum += row.Self
	}
	expect(t, "the sum of self counts", sum, fmt.Sprint(want.Samples))
	own := regexp.MustCompile(`^(geom|main)\.\w+:[1-9]`)
	for _, row := range want.ByLine {
		if line := fmt.Sprint(row[1]); own.MatchString(line) {
			expect(t, line, counts[line], fmt.Sprint(row[0]))
		}
	}
}

// demoFiles gives the debug files of one build of the demo, alone and with its stripped binaries.
func demoFiles(t *testing.T, build string) map[string][]input.File {
	debug := []string{"program/debug/" + build + "/demo.debug", "program/debug/" + build + "/libgeom.so.debug"}
	return map[string][]input.File{"debug": fixture.Files(t, debug...), "both": fixture.Files(t, append(debug, "program/bin/"+build)...)}
}

func TestDemoFramesAreTheTruths(t *testing.T) {
	for _, build := range []string{"gcc", "lld"} {
		var want truth
		fixture.JSON(t, "perf-"+build+"/truth.json", &want)
		for _, form := range []string{"perf.data", "perf-script.txt", "perf-script-mmap.txt", "perf-script-flat-mmap.txt", "perf-script-header-pid-task.txt"} {
			for given, files := range demoFiles(t, build) {
				t.Run(path.Join(build, form, given), func(t *testing.T) {
					result := drop.Resolve(t, nil, fixture.File(t, "perf-"+build+"/"+form), files...)
					want.check(t, result, strings.Contains(form, "flat"), "demo", "libgeom.so")
					want.checkLines(t, result)
				})
			}
		}
	}
}

func TestLibcFramesAreTheTruths(t *testing.T) {
	const debugPath, libcPath = "/usr/lib/debug/.build-id/f8/7f3a7b85ecfce76226e7540bdc6dff59f799d7.debug", "/usr/lib/x86_64-linux-gnu/libc.so.6"
	if _, err := os.Stat(debugPath); err != nil {
		t.Skip("it needs libc6-dbg of the very build that was recorded")
	}
	debug, libc := fixture.Disk(t, debugPath), fixture.Disk(t, libcPath)
	var want truth
	fixture.JSON(t, "perf-gcc/truth.json", &want)
	want.check(t, drop.Resolve(t, nil, fixture.File(t, "perf-gcc/perf.data"), debug), false, "libc.so.6")
	want.check(t, drop.Resolve(t, nil, fixture.File(t, "perf-gcc/perf-script.txt"), debug, libc), false, "libc.so.6")
}

func TestRustFramesAreTheTruths(t *testing.T) {
	for _, dir := range []string{"rust/legacy/", "rust/v0/"} {
		var want truth
		fixture.JSON(t, dir+"truth.json", &want)
		for _, files := range [][]string{{dir + "books.debug"}, {dir + "books.debug", dir + "books"}} {
			result := drop.Corpus(t, dir+"perf-script-mmap.txt", files...)
			want.check(t, result, false, "books")
			want.checkLines(t, result)
		}
	}
}

// checkReport compares self counts with those that perf report printed for some modules.
// perf leaves out return types and parameters.
func checkReport(t *testing.T, result *symbolicate.Result, report, modules string) {
	t.Helper()
	text := string(fixture.Bytes(t, report))
	expect(t, "samples", result.Total(0), regexp.MustCompile(`# Samples: (\d+)`).FindStringSubmatch(text)[1])
	self := drop.Self(t, result, symbolicate.TopOptions{NoInline: true})
	rows := regexp.MustCompile(`(?m)% +(\d+) +(?:`+modules+`) +\[.\] (.*?) *$`).FindAllStringSubmatch(text, -1)
	if len(rows) == 0 {
		t.Fatalf("%s has no rows of %s", report, modules)
	}
	want := map[string]int64{}
	for _, row := range rows {
		count, _ := strconv.ParseInt(row[1], 10, 64)
		// The two demanglers spell the lambdas among these arguments differently.
		name, _, _ := strings.Cut(row[2], "__gnu_cxx")
		want[name] += count
	}
	for name, count := range want {
		var got int64
		for function, weight := range self {
			if function == name || strings.Contains(" "+function, " "+name+"(") || strings.HasSuffix(name, "<") && strings.Contains(function, " "+name) {
				got += weight
			}
		}
		expect(t, name, got, fmt.Sprint(count))
	}
}

func TestVariantsAgreeWithPerfReport(t *testing.T) {
	for _, variant := range []string{"gcc-dwarf", "gcc-pipe", "gcc-zstd", "lld-bidmmap"} {
		for _, form := range []string{".perf.data", ".script-mmap.txt"} {
			for given, files := range demoFiles(t, variant[:3]) {
				t.Run(path.Join(variant+form, given), func(t *testing.T) {
					result := drop.Resolve(t, nil, fixture.File(t, "perf-variants/"+variant+form), files...)
					checkReport(t, result, "perf-variants/"+variant+".truth-sym.txt", `demo|libgeom\.so`)
				})
			}
		}
	}
}

func TestJITFramesAgreeWithPerf(t *testing.T) {
	const report = "node-jit/truth-perf-report-sym.txt"
	want := readScript(t, string(fixture.Bytes(t, "node-jit/truth-perf-script.txt")))
	for _, form := range []string{"perf.data", "perf-script-mmap.txt", "truth-perf-script.txt"} {
		result := drop.Corpus(t, "node-jit/"+form, "node-jit/perf-13308.map")
		checkReport(t, result, report, `\[JIT\] tid 13308`)
		if form != "perf.data" {
			checkReport(t, result, report, "node")
		}
		for i, stack := range want.Samples.Stack {
			for got := result.Samples.Stack[i]; stack != 0; stack, got = want.Stacks[stack].Parent, result.Stacks[got].Parent {
				if frame := want.Frames[want.Stacks[stack].Frame]; frame.Kind == profile.ProcessAddress && frame.Site != 0 {
					site := result.Sites[result.Frames[result.Stacks[got].Frame].Site]
					expect(t, form, result.FuncName(site.Func), want.FuncName(want.Sites[frame.Site].Func))
				}
			}
		}
	}
}

func TestKernelFramesKeepTheirPrintedNames(t *testing.T) {
	checkReport(t, drop.Corpus(t, "perf-gcc/perf-script.txt"), "perf-gcc/truth-perf-report-sym.txt", `\[kernel.kallsyms\]`)
}

func TestLocalFunctionStaysUnknownInStrippedBinary(t *testing.T) {
	for recording, want := range map[string][2]int64{"gcc/perf.data": {195, 126}, "lld/perf.data": {194, 117}, "lld/perf-script.txt": {194, 117}} {
		ranking, _ := symbolicate.Top(drop.Corpus(t, "perf-"+recording, "program/bin/"+path.Dir(recording)).Profile, symbolicate.TopOptions{})
		var got [2]int64
		for _, row := range ranking.Rows {
			if strings.HasPrefix(row.Function, "geom::potential") {
				got[0] += row.Self
			} else if strings.HasPrefix(row.Function, "libgeom.so+0x") {
				got[1] += row.Self
			}
		}
		expect(t, recording, got, fmt.Sprint(want))
	}
}

// unmapped is a text of process addresses with no mappings, and maps the memory map that it lacks.
func unmapped(t *testing.T, build string) (text, maps input.File) {
	var lines, mappings strings.Builder
	mmap := regexp.MustCompile(`\[(\w+)\((\w+)\) @ (\w+) .*\]: (r-xp) (.*)`)
	for line := range strings.Lines(string(fixture.Bytes(t, "perf-"+build+"/perf-script-flat-mmap.txt"))) {
		if m := mmap.FindStringSubmatch(line); m != nil {
			start, _ := input.Hex(m[1])
			size, _ := input.Hex(m[2])
			fmt.Fprintf(&mappings, "%x-%x %s %s fe:00 1 %s\n", start, start+size, m[4], m[3], m[5])
		} else if !strings.Contains(line, "PERF_RECORD") {
			lines.WriteString(line)
		}
	}
	return input.Bytes("out.perf", []byte(lines.String())), input.Bytes("maps", []byte(mappings.String()))
}

func TestMemoryMapPlacesTheModules(t *testing.T) {
	var want truth
	fixture.JSON(t, "perf-lld/truth.json", &want)
	text, maps := unmapped(t, "lld")
	result := drop.Resolve(t, nil, text, append(demoFiles(t, "lld")["debug"], maps)...)
	want.check(t, result, true, "demo", "libgeom.so")
	want.checkLines(t, result)
}
