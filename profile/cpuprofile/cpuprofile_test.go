package cpuprofile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/cpuprofile"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const (
	nodes = `"nodes":[
 {"id":1,"callFrame":{"functionName":"(root)"},"children":[2]},
 {"id":2,"callFrame":{"functionName":"","url":"file:///a.js","lineNumber":0,"columnNumber":0},"hitCount":1},
 {"id":3,"parent":2,"callFrame":{"functionName":"f","url":"file:///a.js","lineNumber":4,"columnNumber":2},"hitCount":3,
  "positionTicks":[{"line":6,"ticks":2},{"line":7,"ticks":1}]}]`
	sampled = `{` + nodes + `,"startTime":5000,"endTime":10000,"samples":[3,2,3,3],"timeDeltas":[1000,1000,-500,1500]}`
)

func TestLinesAndTimes(t *testing.T) {
	for _, text := range []string{sampled, `{"profile":` + sampled + `}`, `{` + nodes + `}`} {
		readtest.Want(t, readtest.Text(t, text), map[string]int64{"file:///a.js:1:1": 1, "file:///a.js:1:1;f:6": 2, "file:///a.js:1:1;f:7": 1})
	}
	if p := readtest.Text(t, sampled); !slices.Equal(p.Samples.Time, []float64{1, 2, 2, 3}) || p.Total(1) != 4e6 {
		t.Errorf("times %v, %d ns", p.Samples.Time, p.Total(1))
	}
	readtest.Saved(t, sampled)
	readtest.Cuts(t, cpuprofile.Format, []byte(sampled), nil)
}

func TestACycleLosesNoSample(t *testing.T) {
	p := readtest.Text(t, strings.Replace(sampled, `{"id":2,`, `{"id":2,"parent":3,`, 1))
	if p.Total(0) != 4 || !strings.Contains(drop.Said(p), "(lost frames)") {
		t.Errorf("%d samples, warnings %q", p.Total(0), p.Warnings)
	}
}

func TestStrippedWasm(t *testing.T) {
	var truth struct {
		Profile struct {
			Samples   int64
			Functions []struct {
				Function string
				Self     int64 `json:"self_samples"`
			}
		} `json:"stripped_cpuprofile"`
	}
	fixture.JSON(t, "wasm/truth.json", &truth)
	for _, symbols := range []string{"wasm/orbit.names.wasm", "wasm/orbit.debug.wasm"} {
		result := drop.Resolve(t, nil, fixture.File(t, "wasm/stripped.cpuprofile"), fixture.File(t, symbols))
		self := drop.Self(t, result, symbolicate.TopOptions{})
		for _, want := range truth.Profile.Functions {
			if self[want.Function] != want.Self || result.Total(0) != truth.Profile.Samples {
				t.Errorf("%s: %s has %d of %d samples, want %d", symbols, want.Function, self[want.Function], result.Total(0), want.Self)
			}
		}
	}
}

func TestOneFileIsNotTakenForTwoModules(t *testing.T) {
	const two = `{"nodes":[{"id":1,"callFrame":{"functionName":"wasm-function[1]","url":"wasm://wasm/aa"},"hitCount":1},
		{"id":2,"callFrame":{"functionName":"$func2","url":"wasm://wasm/bb"},"hitCount":1}]}`
	result := drop.Resolve(t, nil, input.Bytes("two.cpuprofile", []byte(two)), fixture.File(t, "wasm/orbit.names.wasm"))
	readtest.Want(t, result, map[string]int64{"wasm-function[1]": 1, "wasm-function[2]": 1})
}

func FuzzRead(f *testing.F) {
	readtest.Fuzz(f, cpuprofile.Format, []byte(sampled), []byte(`{`+nodes+`}`))
}
