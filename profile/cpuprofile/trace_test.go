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

// events is synthetic: two processes use one profile id, and the chunks of the first are out of order.
const events = `[
{"args":{"name":"Main"},"cat":"__metadata","name":"thread_name","ph":"M","pid":1,"tid":7},
{"args":{"data":{"lines":"other","name":5}},"name":"Other","ph":"X","pid":"text"},
{"args":{"data":{"startTime":1000}},"id":"0x1","name":"Profile","ph":"P","pid":1,"tid":7,"ts":1000},
{"args":{"data":{"startTime":5000}},"id":"0x1","name":"Profile","ph":"P","pid":2,"tid":8,"ts":5000},
{"args":{"data":{"cpuProfile":{"samples":[2]},"lines":[6],"timeDeltas":[2000]}},"id":"0x1","name":"ProfileChunk","pid":1,"tid":9,"ts":4000},
{"args":{"data":{"cpuProfile":{"nodes":[{"id":1,"callFrame":{"functionName":"(root)"}},
 {"id":2,"parent":1,"callFrame":{"functionName":"f","url":"file:///a.js","lineNumber":4,"columnNumber":2}}],"samples":[2]},
 "timeDeltas":[1000]}},"id":"0x1","name":"ProfileChunk","pid":1,"tid":9,"ts":2000},
{"args":{"data":{"cpuProfile":{"nodes":[{"id":2,"callFrame":{"functionName":"g"}}],"samples":[2]},"timeDeltas":[500]}},
 "id":"0x1","name":"ProfileChunk","pid":2,"tid":9,"ts":6000}]`

func TestChunksJoinByProcessAndTime(t *testing.T) {
	for _, text := range []string{events, `{"metadata":{"source":"DevTools"},"traceEvents":` + events + `}`} {
		p := readtest.Text(t, text)
		readtest.Want(t, p, map[string]int64{"f": 1, "f:6": 1, "g": 1})
		if !slices.Equal(p.Samples.Time, []float64{1, 3, 4.5}) || p.Threads[0].Name != "Main" || p.Threads[1].TID != 8 {
			t.Errorf("times %v, threads %v", p.Samples.Time, p.Threads)
		}
	}
	readtest.Saved(t, `{"traceEvents":`+events+`}`)
	readtest.Cuts(t, cpuprofile.TraceFormat, []byte(events), nil)
	readtest.Refuses(t, cpuprofile.TraceFormat, `[{"name":"Profile","args":`+strings.Repeat(`{"data":`, 300)+"1"+strings.Repeat("}", 301)+"]", "256")
}

func TestATraceKeepsEverySampleAndFindsTheMinifiedHotLine(t *testing.T) {
	var trace struct {
		TraceEvents []struct {
			Args struct {
				Data struct{ CPUProfile struct{ Samples []int } }
			}
		}
	}
	fixture.JSON(t, "sourcemap/chrome-trace.json", &trace)
	var want int64
	for _, e := range trace.TraceEvents {
		want += int64(len(e.Args.Data.CPUProfile.Samples))
	}
	mapped, byLine := drop.Corpus(t, "sourcemap/chrome-trace.json", "sourcemap/esbuild.min.js.map"), symbolicate.TopOptions{By: "line"}
	if mapped.Total(0) != want || want == 0 {
		t.Errorf("%d samples, want %d", mapped.Total(0), want)
	}
	hottest := drop.Top(t, drop.Corpus(t, "sourcemap/original.cpuprofile"), byLine).Rows[0]
	if got := drop.Top(t, mapped, byLine).Rows[0]; got.Function != hottest.Function || got.File != hottest.File || got.Line != hottest.Line {
		t.Errorf("the hottest line is %+v, and in the unminified program %+v", got, hottest)
	}
}

func TestOtherTraces(t *testing.T) {
	head, _ := input.Bytes("main.json", []byte(`{"traceEvents":[{"pid":1,"ph":"X","name":"Source","ts":1,"dur":2}]}`)).Head()
	if cpuprofile.TraceFormat.Sniff(head) {
		t.Error("it takes a compiler's trace")
	}
	_, err := cpuprofile.TraceFormat.Read(input.Bytes("trace.json", []byte(`[{"cat":"__metadata","ph":"M"}]`)), nil)
	if err == nil || !strings.Contains(err.Error(), "no JavaScript samples") {
		t.Errorf("a trace with no profile gives %v", err)
	}
}

func FuzzTrace(f *testing.F) { readtest.Fuzz(f, cpuprofile.TraceFormat, []byte(events)) }
