package speedscope

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sort"
	"strconv"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/jsonout"
	"github.com/symdrop/symdrop/profile/internal/marks"
	"github.com/symdrop/symdrop/profile/internal/tally"
)

// marksKey is our own member of the file, which speedscope ignores.
const marksKey = "symdropMarks"

type writer struct {
	*jsonout.Writer
	p       *profile.Profile
	weights []int64
	// functions are the frames of the file. speedscope never merges frames, so one for each line would
	// split a function. indexesOf gives those of a frame of ours, innermost first.
	functions []profile.Site
	indexOf   map[profile.FuncID]int64
	indexesOf [][]int64
}

// A run is samples in a row that have one stack.
type run struct {
	stack  profile.StackID
	weight int64
}

func write(to io.Writer, p *profile.Profile) error {
	w := &writer{
		Writer: jsonout.New(to), p: p, weights: p.Samples.Weights[p.DefaultMetric],
		indexOf: map[profile.FuncID]int64{}, indexesOf: make([][]int64, len(p.Frames)),
	}
	if slices.ContainsFunc(w.weights, func(weight int64) bool { return weight < 0 }) {
		return errors.New("speedscope cannot show negative weights: choose another metric, or the pprof format")
	}
	samples := tally.ByThread(p)
	// speedscope opens the first profile, so that is the busiest.
	var threads []int
	totals := make([]int64, len(samples))
	for thread := range samples {
		for _, sample := range samples[thread] {
			totals[thread] += w.weights[sample]
		}
		if totals[thread] > 0 {
			threads = append(threads, thread)
		}
	}
	sort.SliceStable(threads, func(i, j int) bool { return totals[threads[i]] > totals[threads[j]] })
	w.Object(func() {
		w.Key("$schema").String(schemaURL)
		w.Key("exporter").String("symdrop")
		name := p.Source.Base()
		if notice := marks.Notice(p); notice != "" {
			name += " (" + notice + ")"
		}
		w.Key("name").String(name)
		w.Key("profiles").Array(len(threads), func(i int) {
			w.Object(func() { w.writeThread(p.Threads[threads[i]], w.runs(samples[threads[i]]), totals[threads[i]]) })
		})
		w.Key("shared").Object(func() { w.Key("frames").Array(len(w.functions), w.writeFrame) })
		if text := marks.Encode(p, false); text != "" {
			w.Key(marksKey).String(text)
		}
	})
	return w.Close()
}

func (w *writer) runs(samples []int32) (runs []run) {
	for _, sample := range samples {
		if stack := w.p.Samples.Stack[sample]; len(runs) == 0 || runs[len(runs)-1].stack != stack {
			runs = append(runs, run{stack: stack})
		}
		runs[len(runs)-1].weight += w.weights[sample]
	}
	return runs
}

func (w *writer) writeThread(thread profile.Thread, runs []run, total int64) {
	name := cmp.Or(thread.Name, "Thread")
	if thread.TID != 0 {
		name += " (" + strconv.FormatInt(thread.TID, 10) + ")"
	}
	unit := w.p.Metrics[w.p.DefaultMetric].Unit
	if unit != "bytes" && profile.Nanoseconds(unit) == 0 {
		unit = "none"
	}
	w.Key("type").String("sampled")
	w.Key("name").String(name)
	w.Key("unit").String(unit)
	w.Key("startValue").Int(0)
	w.Key("endValue").Int(total)
	w.Key("weights").Array(len(runs), func(i int) { w.Int(runs[i].weight) })
	var indexes []int64
	w.Key("samples").Array(len(runs), func(i int) {
		indexes = indexes[:0]
		for stack := runs[i].stack; stack != 0; stack = w.p.Stacks[stack].Parent {
			indexes = append(indexes, w.indexes(w.p.Stacks[stack].Frame)...)
		}
		w.Array(len(indexes), func(depth int) { w.Int(indexes[len(indexes)-1-depth]) })
	})
}

func (w *writer) indexes(frame profile.FrameID) []int64 {
	if w.indexesOf[frame] != nil {
		return w.indexesOf[frame]
	}
	for site := range w.p.Chain(frame) {
		index, ok := w.indexOf[site.Func]
		if !ok {
			index = int64(len(w.functions))
			w.indexOf[site.Func], w.functions = index, append(w.functions, site)
		}
		w.indexesOf[frame] = append(w.indexesOf[frame], index)
	}
	return w.indexesOf[frame]
}

func (w *writer) writeFrame(index int) {
	site := w.functions[index]
	w.Object(func() {
		w.Key("name").String(marks.Label(w.p, site.Func))
		if file := cmp.Or(w.p.Funcs[site.Func].File, site.File); file != 0 {
			w.Key("file").String(w.p.Strings[file])
		}
	})
}
