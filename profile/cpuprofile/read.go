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
	document
	byID map[int64]*place
	lost salvage.Lost
}

// A place is a node and what has been made of it.
type place struct {
	*node
	stack   profile.StackID
	visited bool
	// lineStack is the stack for the first of the node's remaining ticks, or 0.
	lineStack profile.StackID
}

func read(file input.File, _ input.Settings) (*profile.Profile, error) {
	r := &reader{Builder: build.New(build.Count), document: document{parents: map[int64]int64{}}, byID: map[int64]*place{}}
	s := jsonscan.New(file.Text())
	r.decode(s)
	for i := range r.nodes {
		r.byID[r.nodes[i].id] = &place{node: &r.nodes[i]}
	}
	thread := r.Thread(profile.Thread{Name: "JavaScript"})
	if len(r.samples) > 0 {
		r.addSamples(thread)
	} else {
		r.addHits(thread)
	}
	// A module's URL seldom tells its file, so the user's symbols are taken for it, if it is the only one.
	if modules := r.P.Modules[1:]; len(modules) == 1 {
		modules[0].Unnamed = true
	}
	s.WarnOfMore(r.Builder)
	return salvage.Finish(r.Builder, s.Err())
}

// addSamples gives each sample, as its time, what passed until the next.
func (r *reader) addSamples(thread int32) {
	timed := len(r.timeDeltas) >= len(r.samples)
	if timed {
		r.Metric(profile.Metric{Name: "time", Unit: "nanoseconds"})
		r.P.Interval = max(r.endTime-r.startTime, 0) / 1e3 / float64(len(r.samples))
	}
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
	var time float64
	if timed {
		time = advance(0)
	}
	for i := 0; i < len(r.samples) && r.Err == nil; i++ {
		stack, _ := r.take(int64(r.samples[i]), 1)
		if !timed {
			r.Sample(stack, thread, 1)
			continue
		}
		next := advance(i + 1)
		r.TimedSample(stack, thread, time/1e3, 1, build.Weight((next-time)*1e3))
		time = next
	}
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
	stack = r.stack(p)
	for len(p.ticks) > 0 && p.ticks[0].count <= 0 {
		p.ticks, p.lineStack = p.ticks[1:], 0
	}
	if len(p.ticks) == 0 || stack == 0 || p.url == "" || p.isWasm() {
		return stack, count
	}
	if p.lineStack == 0 {
		p.lineStack = r.Stack(r.P.Stacks[stack].Parent, r.frame(p.node, p.ticks[0].line))
	}
	taken = min(count, p.ticks[0].count)
	p.ticks[0].count -= taken
	return p.lineStack, taken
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
			stack = r.Stack(stack, r.frame(p.node, 0))
		}
		p.stack = stack
	}
	return stack
}

func (n *node) isWasm() bool {
	url, _, _ := strings.Cut(n.url, "?")
	return strings.HasPrefix(url, "wasm://") || strings.HasSuffix(url, ".wasm")
}

func (r *reader) frame(n *node, line uint32) profile.FrameID {
	switch {
	case n.isWasm():
		return r.Frame(r.wasmFrame(n))
	case n.url != "":
		function := script.Function{Name: n.name, URL: n.url, Line: n.line, Column: n.column}.Intern(r.Builder)
		return r.Frame(profile.Frame{Site: r.Site(profile.Site{Func: function, File: r.String(n.url), Line: line})})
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
