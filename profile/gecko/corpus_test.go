package gecko_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func samplesByThread(p *profile.Profile) []int {
	counts := make([]int, len(p.Threads))
	for _, thread := range p.Samples.Thread {
		counts[thread]++
	}
	return counts
}

// hotLines returns the self weight of each line that is known.
func hotLines(t *testing.T, result *symbolicate.Result) map[string]int64 {
	t.Helper()
	lines := map[string]int64{}
	for sample, stack := range result.Samples.Stack {
		if site := result.Sites[result.Frames[result.Stacks[stack].Frame].Site]; site.Line != 0 {
			lines[fmt.Sprintf("%s:%d", path.Base(result.Strings[site.File]), site.Line)] += result.Samples.Weights[result.DefaultMetric][sample]
		}
	}
	return lines
}

// checkTruth compares the lines of each frame's inline chain with llvm-symbolizer's, and returns how
// many frames it found in the truth file.
func checkTruth(t *testing.T, p *profile.Profile, name string) (found int) {
	t.Helper()
	var truth struct {
		Frames []struct {
			Runtime string
			AsIs    bool                 `json:"used_as_is"`
			Chain   []struct{ Line int } `json:"inline_chain_innermost_first"`
		}
	}
	fixture.JSON(t, name, &truth)
	for _, want := range truth.Frames {
		for id, frame := range p.Frames {
			if p.Strings[frame.Printed] != want.Runtime || frame.Return == want.AsIs {
				continue
			}
			var got []struct{ Line int }
			for site := range p.Chain(profile.FrameID(id)) {
				got = append(got, struct{ Line int }{int(site.Line)})
			}
			if found++; !slices.Equal(got, want.Chain) {
				t.Errorf("%s has lines %v, want %v", want.Runtime, got, want.Chain)
			}
		}
	}
	return found
}

type syms struct {
	Format             string
	ProfileJSON        json.RawMessage
	SymbolicationTable map[string]string
}

func TestB2G(t *testing.T) {
	recording := fixture.File(t, "b2g/synthetic.json")
	result := drop.Resolve(t, nil, recording, fixture.Files(t, "b2g/symbols", "b2g/stripped")...)
	if found := checkTruth(t, result.Profile, "b2g/truth.json"); found < 40 {
		t.Errorf("only %d frames of the truth are in the profile", found)
	}
	written := drop.Export(t, result, "")
	var got, want syms
	if err := json.Unmarshal(written, &got); err != nil {
		t.Fatal(err)
	}
	fixture.JSON(t, "b2g/script-2012.syms", &want)
	want.SymbolicationTable["0x9c45"] = want.SymbolicationTable["0x00009c45"]
	if got.Format != want.Format || !reflect.DeepEqual(got.SymbolicationTable, want.SymbolicationTable) {
		t.Errorf("got %v, want %v", got.SymbolicationTable, want.SymbolicationTable)
	}
	if string(got.ProfileJSON) != strings.TrimSpace(string(fixture.Bytes(t, recording.Name))) {
		t.Error("the profile inside has changed")
	}
	for _, file := range []input.File{input.Bytes("ours.syms", written), fixture.File(t, "b2g/script-2012.syms")} {
		again := drop.Resolve(t, nil, file)
		if got, want := drop.Self(t, again, symbolicate.TopOptions{}), drop.Self(t, result, symbolicate.TopOptions{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads back as %v, want %v", file.Name, got, want)
		}
		if string(drop.Export(t, again, "syms")) != string(written) && file.Name == "ours.syms" {
			t.Error("writing it again changes it")
		}
	}
}

func TestFirefox(t *testing.T) {
	recording := fixture.File(t, "gecko-firefox/profile.json.gz")
	result := drop.Resolve(t, nil, recording)
	if got := samplesByThread(result.Profile); !slices.Equal(got, []int{496, 95, 22}) || len(result.Spaces) != 4 || len(result.Warnings) > 0 {
		t.Errorf("samples %v in %d processes, warnings %q", got, len(result.Spaces)-1, result.Warnings)
	}
	ids := map[string]bool{}
	var libc string
	for _, module := range result.Modules[1:] {
		if ids[module.ID.Code] {
			t.Errorf("%s is a second module of one build", module.Name)
		}
		if ids[module.ID.Code] = true; module.Name == "libc.so.6" {
			libc = "/usr/lib/debug/.build-id/" + module.ID.Code[:2] + "/" + module.ID.Code[2:] + ".debug"
		}
	}
	t.Run("libc", func(t *testing.T) {
		if _, err := os.Stat(libc); err != nil {
			t.Skip("it needs libc6-dbg of the very build that was recorded")
		}
		if found := checkTruth(t, drop.Resolve(t, nil, recording, fixture.Disk(t, libc)).Profile, "gecko-firefox/truth-libc.json"); found < 78 {
			t.Errorf("only %d frames of the truth are in the profile", found)
		}
	})
}

func TestSamply(t *testing.T) {
	for name, want := range map[string]int64{"gcc": 146, "lld": 142, "lld-nobinary": 142} {
		folder := "program/debug/" + name[:3]
		result := drop.Resolve(t, nil, fixture.File(t, "samply-import/samply-"+name+".json.gz"), fixture.Files(t, folder+"/demo.debug", folder+"/libgeom.so.debug")...)
		if got := hotLines(t, result)["geom.cpp:19"]; got != want {
			t.Errorf("%s: geom.cpp:19 has %d samples, want %d", name, got, want)
		}
	}
}

func TestOtherProjectsFiles(t *testing.T) {
	for name, want := range map[string][]int{
		"gecko-legacy/gecko-v2-raw-mac.json":          {54},
		"gecko-legacy/wrapper-indexed-mac.json":       {2300},
		"gecko-legacy/text-profile.txt":               {1182},
		"gecko-legacy/wrapper-threads.json":           {1823, 1823, 969, 1766},
		"gecko-legacy/gecko-v3-upstream-fixture.json": {7, 7, 7},
		"public/gecko-v13.json":                       {7, 7, 7},
		"public/processed-firefox-147.json":           {32},
		"public/processed-ls-linux.json":              {0, 5130},
	} {
		t.Run(name, func(t *testing.T) {
			result := drop.Resolve(t, nil, fixture.Foreign(t, name))
			if got := samplesByThread(result.Profile); !slices.Equal(got, want) || len(result.Warnings) > 0 {
				t.Errorf("samples %v, want %v; warnings %q", got, want, result.Warnings)
			}
			again := drop.Resolve(t, nil, input.Bytes("again", drop.Export(t, result, "firefox")))
			if again.Total(0) != result.Total(0) || len(again.Markers) != len(result.Markers) {
				t.Errorf("the export has %d samples and %d markers, want %d and %d", again.Total(0), len(again.Markers), result.Total(0), len(result.Markers))
			}
		})
	}
}

func TestSleepIsAMetricOfItsOwn(t *testing.T) {
	result := drop.Resolve(t, nil, fixture.Foreign(t, "public/processed-ls-linux.json"))
	again := drop.Resolve(t, nil, input.Bytes("again", drop.Export(t, result, "firefox")))
	// The length of the file's table of samples, and the sum of its weights.
	for metric, want := range map[string]int64{"": 5130, "wall-samples": 13083} {
		for _, p := range []*symbolicate.Result{result, again} {
			if ranking, err := symbolicate.Top(p.Profile, symbolicate.TopOptions{Metric: metric}); err != nil || ranking.Total != want {
				t.Errorf("metric %q totals %d, want %d: %v", metric, ranking.Total, want, err)
			}
		}
	}
}
