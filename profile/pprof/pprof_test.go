package pprof_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	reference "github.com/google/pprof/profile"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/profile/pprof"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func parse(t *testing.T, data []byte) *reference.Profile {
	t.Helper()
	p, err := reference.ParseData(data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// stacksOf spells the stacks of google/pprof's model as readtest.Stacks does ours.
func stacksOf(p *reference.Profile, metric int) map[string]int64 {
	stacks := map[string]int64{}
	for _, sample := range p.Sample {
		var names []string
		for _, location := range sample.Location {
			for _, line := range location.Line {
				names = append(names, strings.TrimSuffix(fmt.Sprint(line.Function.Name, ":", line.Line), ":0"))
			}
		}
		if slices.Reverse(names); sample.Value[metric] != 0 {
			stacks[strings.Join(names, ";")] += sample.Value[metric]
		}
	}
	return stacks
}

func TestAgreesWithGooglePprof(t *testing.T) {
	for _, name := range []string{"go/cpu.pb.gz", "go/heap.pb.gz"} {
		result, want := drop.Resolve(t, nil, fixture.File(t, name)), parse(t, fixture.Bytes(t, name))
		written := parse(t, drop.Export(t, result, "pprof"))
		if index, _ := want.SampleIndexByName(""); result.DefaultMetric != index {
			t.Errorf("%s: the default metric is %d, want %d", name, result.DefaultMetric, index)
		}
		for metric, kind := range want.SampleType {
			result.DefaultMetric = metric
			if readtest.Want(t, result, stacksOf(want, metric)); result.Metrics[metric] != (profile.Metric{Name: kind.Type, Unit: kind.Unit}) {
				t.Errorf("%s: metric %v, want %v", name, result.Metrics[metric], kind)
			}
			if !maps.Equal(stacksOf(written, metric), stacksOf(want, metric)) {
				t.Errorf("%s: the export's stacks differ in %s", name, kind.Type)
			}
		}
	}
}

func demo(t *testing.T, recording, variant string) *symbolicate.Result {
	folder := "program/debug/" + variant
	return drop.Resolve(t, nil, fixture.File(t, "gperftools/"+recording), fixture.Files(t, folder+"/demo.debug", folder+"/libgeom.so.debug")...)
}

// The truth is the output of pprof -top -lines.
func TestGperftoolsTruth(t *testing.T) {
	for _, c := range []struct {
		recording, variant, truth, format string
		unit                              float64
		total                             int64
	}{
		{"cpu-lld.prof", "lld", "truth-cpu-top-lines.txt", "%.0fms", 1e6, 844e6},
		{"cpu-lld.unsymbolized.pb.gz", "lld", "truth-cpu-top-lines.txt", "%.0fms", 1e6, 844e6},
		{"heap-gcc.heap", "gcc", "truth-heap-top-lines.txt", "%.2fkB", 1024, 4_242_648},
	} {
		result := demo(t, c.recording, c.variant)
		total := map[string]int64{}
		for sample, stack := range result.Samples.Stack {
			lines := map[string]bool{}
			for _, site := range result.AppendSites(nil, stack) {
				lines[fmt.Sprint(path.Base(result.Strings[site.File]), ":", site.Line)] = true
			}
			for line := range lines {
				total[line] += result.Samples.Weights[result.DefaultMetric][sample]
			}
		}
		checked := 0
		for row := range strings.Lines(string(fixture.Bytes(t, "gperftools/"+c.truth))) {
			cells := strings.Fields(strings.Replace(row, "(inline)", "", 1))
			if place := cells[len(cells)-1]; strings.HasPrefix(place, "src/") && strings.Contains(place, ":") {
				checked++
				if got := fmt.Sprintf(c.format, float64(total[path.Base(place)])/c.unit); strings.Replace(got, ".00", "", 1) != cells[3] {
					t.Errorf("%s: %s has %s, want %s", c.recording, place, got, cells[3])
				}
			}
		}
		if got := result.Total(result.DefaultMetric); got != c.total || checked < 3 {
			t.Errorf("%s: the total is %d, want %d; %d lines checked", c.recording, got, c.total, checked)
		}
	}
}

func TestGoToolPprofReadsTheExport(t *testing.T) {
	file := filepath.Join(t.TempDir(), "out.pb")
	tool := fixture.Tool(t, "go")
	if err := os.WriteFile(file, drop.Export(t, demo(t, "cpu-lld.prof", "lld"), "pprof"), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command(tool, "tool", "pprof", "-top", "-noinlines", file).CombinedOutput()
	for _, want := range []string{"of 844ms total", "360ms 42.65%", "geom::potential("} {
		if err != nil || !bytes.Contains(out, []byte(want)) {
			t.Fatalf("%v: no %q in\n%s", err, want, out)
		}
	}
}

const maps32 = "00008000-00009000 r-xp 00001000 08:01 7 /bin/my app (deleted)\n"

// cpu32 is a synthetic big-endian profile whose unwinder repeated the leaf.
func cpu32() []byte {
	data, _ := binary.Append(nil, binary.BigEndian, []uint32{0, 3, 0, 10_000, 0, 5, 3, 0x8010, 0x8010, 0x8100, 0, 1, 0})
	return append(data, maps32...)
}

const sampledHeap = "heap profile: 2: 2048 [5: 9000] @ heap_v2/524288\n2: 2048 [5: 9000] @ 0x8011 0x8101\n\nMAPPED_LIBRARIES:\n" + maps32

func TestWhatIsSkippedIsCounted(t *testing.T) {
	for want, text := range map[string]string{
		`skipped 2 lines that should be a record of allocations or part of the one memory map; the first is line 3: "7: x"`: strings.Replace(sampledHeap, "\n\n", "\n7: x\n8\n", 1),
		`"heap profile: 2:`: sampledHeap + sampledHeap,
	} {
		if said := drop.Said(readtest.Text(t, text)); !strings.Contains(said, want) {
			t.Errorf("it says %q, want %q", said, want)
		}
	}
	// A sample with two values, then a location whose line names function 99, after one sample type.
	data := append(drop.Export(t, readtest.Text(t, "a;b 1\n"), "pprof"), "\x12\x06\x08\x63\x10\x01\x10\x01\x22\x06\x08\x63\x22\x02\x08\x63"...)
	said := drop.Said(readtest.Text(t, string(data)))
	if !strings.Contains(said, "1 value with no sample type, in sample 2") || !strings.Contains(said, "1 frame name missing from the table of functions, in location 99") {
		t.Errorf("it says %q", said)
	}
}

func TestOtherLayoutsAndSampledHeaps(t *testing.T) {
	readtest.Want(t, readtest.Text(t, string(cpu32())), map[string]int64{"my app+0x1100;my app+0x1010": 50e6})
	result, want := readtest.Text(t, sampledHeap), parse(t, []byte(sampledHeap))
	for metric, value := range want.Sample[0].Value {
		if result.Total(metric) != value || result.Metrics[metric].Name != want.SampleType[metric].Type {
			t.Errorf("%v is %d, want %d", result.Metrics[metric], result.Total(metric), value)
		}
	}
	readtest.Saved(t, sampledHeap)
}

func TestBuildLineNamesTheProgram(t *testing.T) {
	const heap = "heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x401010\n\nMAPPED_LIBRARIES:\n" +
		"build=/opt/server\n00401000-00402000 r-xp 00001000 08:01 1 $build\n"
	if got := readtest.Text(t, heap).Modules[1].Path; got != "/opt/server" {
		t.Errorf("the module is %q", got)
	}
}

func TestCuts(t *testing.T) {
	readtest.Cuts(t, pprof.GperftoolsFormat, cpu32(), nil)
	readtest.Cuts(t, pprof.GperftoolsFormat, []byte(sampledHeap), nil)
	readtest.Cuts(t, pprof.Format, fixture.Bytes(t, "gperftools/cpu-lld.unsymbolized.pb.gz"), nil)
	readtest.Cuts(t, pprof.Format, drop.Export(t, readtest.Text(t, sampledHeap), "pprof"), nil)
}

func TestLimits(t *testing.T) {
	deep, _ := binary.Append(nil, binary.LittleEndian, []uint64{0, 3, 0, 1, 0, 1, 1 << 40})
	readtest.Refuses(t, pprof.GperftoolsFormat, string(deep), "65,536")
	readtest.Refuses(t, pprof.Format, strings.Repeat("\x0a\x00", 300), "256")
}

func TestOtherFilesAreNotTaken(t *testing.T) {
	for _, file := range append(fixture.Files(t, "avm", "cog", "program/src", "wasm"), input.Bytes("text", []byte(strings.Repeat("2\n", 99)))) {
		if head, _ := file.Head(); pprof.Format.Sniff(head) || pprof.GperftoolsFormat.Sniff(head) {
			t.Errorf("it takes %s", file.Name)
		}
	}
}

func FuzzProto(f *testing.F) {
	readtest.Fuzz(f, pprof.Format, drop.Export(f, readtest.Text(f, sampledHeap), "pprof"), drop.Export(f, readtest.Text(f, "a;b 1\nc 2\n"), "pprof"))
}

func FuzzGperftools(f *testing.F) {
	readtest.Fuzz(f, pprof.GperftoolsFormat, cpu32(), []byte(sampledHeap))
}
