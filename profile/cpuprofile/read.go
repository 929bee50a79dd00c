package cpuprofile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/profile/internal/script"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

type reader struct {
	*build.Builder
	*document
	byID    map[int64]*place
	parents map[int64]int64
	// lineStacks has the stack for each node and sampled line and column.
	lineStacks map[[3]int64]profile.StackID
	lost       salvage.Lost
}

var duration = profile.Metric{Name: "time", Unit: "nanoseconds"}

// A place is a node and what has been made of it.
type place struct {
	*node
	stack   profile.StackID
	visited bool
}

func newReader(b *build.Builder, d *document) *reader {
	r := &reader{Builder: b, document: d, byID: map[int64]*place{}, parents: map[int64]int64{}, lineStacks: map[[3]int64]profile.StackID{}}
	for i := range d.nodes {
		r.byID[d.nodes[i].id] = &place{node: &d.nodes[i]}
	}
	for _, e := range d.edges {
		r.parents[e.child] = e.parent
	}
	return r
}

func read(file input.File, _ input.Settings) (*profile.Profile, error) {
	var d document
	s := jsonscan.New(file.Text())
	d.decode(s)
	r := newReader(build.New(build.Count), &d)
	switch thread := r.Thread(profile.Thread{Name: "JavaScript"}); {
	case len(r.samples) == 0:
		r.addHits(thread)
	case len(r.timeDeltas) >= len(r.samples):
		r.Metric(duration)
		r.addTimedSamples(thread, 0)
	default:
		for i := 0; i < len(r.samples) && r.Err == nil; i++ {
			r.Sample(r.sampleStack(i), thread, 1)
		}
	}
	return finish(r.Builder, s)
}

func finish(b *build.Builder, s *jsonscan.Scanner) (*profile.Profile, error) {
	script.PartNamesakes(b.P.Modules)
	// A WebAssembly module's URL seldom tells its file, so the user's symbols are taken for it, if it is the only one.
	var compiled []*profile.Module
	for id := 1; id < len(b.P.Modules); id++ {
		if b.P.Modules[id].Arch != symtab.ScriptArch {
			compiled = append(compiled, &b.P.Modules[id])
		}
	}
	if len(compiled) == 1 {
		compiled[0].Unnamed = true
	}
	s.WarnOfMore(b)
	return salvage.Finish(b, s.Err())
}

// addTimedSamples gives each sample, as its time, what passed until the next. start is when the profile began,
// in microseconds from the start of the recording.
func (r *reader) addTimedSamples(thread int32, start float64) {
	var elapsed, reached float64
	advance := func(sample int) float64 {
		if sample == len(r.samples) {
			elapsed = r.endTime - r.startTime
		} else if delta := r.timeDeltas[sample]; math.Abs(delta) < 1e15 {
			elapsed += delta
		}
		// V8's deltas are sometimes negative, and time must not run back.
		reached = max(reached, elapsed)
		return reached
	}
	time := advance(0)
	for i := 0; i < len(r.samples) && r.Err == nil; i++ {
		next := advance(i + 1)
		r.TimedSample(r.sampleStack(i), thread, (start+time)/1e3, 1, build.Weight((next-time)*1e3))
		time = next
	}
	r.P.Interval = cmp.Or(r.P.Interval, reached/1e3/float64(len(r.samples)))
}

func (r *reader) sampleStack(sample int) profile.StackID {
	id := int64(r.samples[sample])
	if p := r.byID[id]; p != nil && countAt(r.lines, sample) != 0 {
		return r.stackAt(p, countAt(r.lines, sample), countAt(r.columns, sample))
	}
	stack, _ := r.take(id, 1)
	return stack
}

// countAt returns a sample's line or column, or 0 if it has none.
func countAt(values []float64, sample int) uint32 {
	if sample < len(values) && values[sample] >= 1 && values[sample] <= math.MaxUint32 {
		return uint32(values[sample])
	}
	return 0
}

// addHits serves a profile that was recorded without its list of samples.
func (r *reader) addHits(thread int32) {
	for _, n := range r.nodes {
		if n.hitCount == build.TooHeavy {
			r.Sample(0, thread, build.TooHeavy)
		}
		for left := n.hitCount; left > 0 && r.Err == nil; {
			stack, taken := r.take(n.id, left)
			r.Sample(stack, thread, taken)
			left -= taken
		}
	}
}

// take returns the stack for the next samples of a node, at most count of them. V8 tells how many
// of a node's samples fell on each line and not which, so they get their lines in turn.
func (r *reader) take(id, count int64) (stack profile.StackID, taken int64) {
	p := r.byID[id]
	if p == nil {
		return r.Stack(0, r.lost.Frame(r.Builder)), count
	}
	for len(p.ticks) > 0 && p.ticks[0].count <= 0 {
		p.ticks = p.ticks[1:]
	}
	if len(p.ticks) == 0 {
		return r.stack(p), count
	}
	taken = min(count, p.ticks[0].count)
	p.ticks[0].count -= taken
	return r.stackAt(p, p.ticks[0].line, 0), taken
}

// stackAt returns the stack of a node that was sampled on a line.
func (r *reader) stackAt(p *place, line, column uint32) profile.StackID {
	key := [3]int64{p.id, int64(line), int64(column)}
	stack, known := r.lineStacks[key]
	if !known {
		if stack = r.stack(p); stack != 0 && p.url != "" && !p.isWasm() {
			stack = r.Stack(r.P.Stacks[stack].Parent, r.frame(p.node, line, column))
		}
		r.lineStacks[key] = stack
	}
	return stack
}

func (r *reader) stack(leaf *place) profile.StackID {
	if leaf.visited {
		return leaf.stack
	}
	var path []*place
	var stack profile.StackID
	for p := leaf; ; {
		p.visited, p.stack = true, -1
		path = append(path, p)
		parent, hasParent := r.parents[p.id]
		if p = r.byID[parent]; !hasParent {
			break
		}
		if p == nil || p.stack < 0 {
			stack = r.Stack(0, r.lost.Frame(r.Builder))
			break
		}
		if p.visited {
			stack = p.stack
			break
		}
	}
	for _, p := range slices.Backward(path) {
		if stack != 0 || p.name != "(root)" {
			stack = r.Stack(stack, r.frame(p.node, 0, 0))
		}
		p.stack = stack
	}
	return stack
}

func (n *node) isWasm() bool {
	url, _, _ := strings.Cut(n.url, "?")
	return strings.HasPrefix(url, "wasm://") || strings.HasSuffix(url, ".wasm")
}

func (r *reader) frame(n *node, line, column uint32) profile.FrameID {
	switch {
	case n.isWasm():
		return r.Frame(r.wasmFrame(n))
	case n.url != "":
		function := script.Function{Name: n.name, URL: n.url, Line: n.line, Column: n.column}.Intern(r.Builder)
		start := symtab.ScriptPlace{Line: n.line, Column: n.column, IsStart: true, SampledLine: line, SampledColumn: column, Name: n.name}
		return r.Frame(script.Frame(r.Builder, n.url, start, r.Site(profile.Site{Func: function, File: r.String(n.url), Line: line})))
	case strings.HasPrefix(n.name, "("):
		return r.NamedFrame(n.name, profile.Pseudo)
	}
	return r.NamedFrame(cmp.Or(n.name, "(anonymous)"), profile.Script)
}

// wasmFrame names no line: V8 gives only where the function starts.
func (r *reader) wasmFrame(n *node) profile.Frame {
	url, _, _ := strings.Cut(n.url, "?")
	module := r.Module(profile.Module{Path: url, Arch: "wasm32"})
	for _, prefix := range []string{"wasm-function[", "$func"} {
		if digits, ok := strings.CutPrefix(n.name, prefix); ok {
			if index, err := strconv.ParseUint(strings.TrimSuffix(digits, "]"), 10, 32); err == nil {
				return profile.Frame{Kind: profile.WasmFunction, Address: index, Module: module}
			}
		}
	}
	name := cmp.Or(strings.TrimPrefix(n.name, "$"), "(anonymous)")
	function := r.Func(profile.Func{Module: module, Name: r.String(symtab.Demangle(name)), Linkage: r.String(name)})
	return profile.Frame{Site: r.Site(profile.Site{Func: function})}
}
