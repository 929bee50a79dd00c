package speedscope_test

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/profile/speedscope"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const both = `{"profiles":[
 {"samples":[[0,1],[0]],"weights":[0.5,2],"type":"sampled","name":"one","unit":"milliseconds","startValue":0},
 {"type":"evented","name":"two","unit":"microseconds","startValue":0,"events":[
  {"type":"O","frame":0,"at":1000},{"type":"O","frame":1,"at":1003},{"type":"C","frame":1,"at":1007},{"type":"C","frame":0,"at":1007},
  {"type":"O","frame":1,"at":2000},{"type":"C","frame":1,"at":2001}]}],
 "shared":{"frames":[{"name":"main"},{"name":"work","file":"a.c","line":9}]}}`

func TestSampledAndEvented(t *testing.T) {
	p := readtest.Text(t, both)
	readtest.Want(t, p, map[string]int64{"main;work:9": 504_000, "main": 2_003_000, "work:9": 1000})
	if want := []float64{0, 0.5, 1, 1.003, 2}; !slices.Equal(p.Samples.Time, want) || len(p.Threads) != 2 {
		t.Errorf("times %v, want %v; threads %v", p.Samples.Time, want, p.Threads)
	}
	readtest.Saved(t, both)
	readtest.Cuts(t, speedscope.Format, []byte(both), nil)
}

func TestWeightsThatAreNotNumbers(t *testing.T) {
	readtest.Want(t, readtest.Text(t, strings.Replace(both, "[0.5,2]", `["0.5","2"]`, 1)), readtest.Stacks(readtest.Text(t, both).Profile))
	if p := readtest.Text(t, strings.Replace(both, "[0.5,2]", "[0.5,null]", 1)); len(p.Warnings) != 1 {
		t.Errorf("warnings: %q", p.Warnings)
	}
}

func TestNegativeWeightsAreRefused(t *testing.T) {
	err := speedscope.Export.Write(io.Discard, readtest.Text(t, "a;b -1\n").Profile)
	if err == nil || !strings.Contains(err.Error(), "negative") {
		t.Error(err)
	}
}

func TestTheExportHasOneFrameForAFunction(t *testing.T) {
	result := drop.Corpus(t, "perf-gcc/perf.data", "program/debug/gcc")
	var file struct {
		Shared struct{ Frames []struct{ Name, File string } }
	}
	if err := json.Unmarshal(drop.Export(t, result, "speedscope"), &file); err != nil {
		t.Fatal(err)
	}
	functions, lines := drop.Top(t, result, symbolicate.TopOptions{}).Rows, drop.Top(t, result, symbolicate.TopOptions{By: "line"}).Rows
	if got := len(file.Shared.Frames); got != len(functions) || got == len(lines) {
		t.Errorf("%d frames for %d functions on %d lines", got, len(functions), len(lines))
	}
}

func TestWhatIsSkippedIsCounted(t *testing.T) {
	for want, text := range map[string]string{
		"2 events closing a frame that is not the last one opened; the first is at byte": strings.ReplaceAll(both, `"C","frame":1,"at":2001}`, `"C","frame":0,"at":2001},{"type":"C","frame":0,"at":2001}`),
		"1 time span ending": strings.Replace(both, "2001", "1999", 1),
		"2 weights with no sample; the first is in profile 1": strings.Replace(both, "[0.5,2]", "[0.5,2,1,1]", 1),
		"2 JSON documents after the profile":                  both + "\n" + both + both,
	} {
		if said := drop.Said(readtest.Text(t, text)); !strings.Contains(said, want) {
			t.Errorf("it says %q, want %q", said, want)
		}
	}
}

func FuzzRead(f *testing.F) { readtest.Fuzz(f, speedscope.Format, []byte(both)) }
