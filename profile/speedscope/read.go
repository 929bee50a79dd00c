package speedscope

import (
	"cmp"
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/profile/internal/marks"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/profile/internal/tally"
	"github.com/symdrop/symdrop/symtab/input"
)

func sniff(head input.Head) bool {
	s := jsonscan.Head(head)
	if s.Peek() != '{' {
		return false
	}
	for key := range s.Object() {
		switch string(key) {
		case "$schema":
			return s.String() == schemaURL
		case "shared":
			for key := range s.Object() {
				if string(key) == "frames" {
					return true
				}
			}
		case "profiles":
			if sniffProfiles(s) {
				return true
			}
		}
	}
	return false
}

func sniffProfiles(s *jsonscan.Scanner) bool {
	for range s.Array() {
		for key := range s.Object() {
			switch string(key) {
			case "type":
				kind := s.String()
				return kind == "sampled" || kind == "evented"
			case "startValue", "endValue":
				return true
			}
		}
	}
	return false
}

type reader struct {
	*build.Builder
	frames []profile.FrameID
	lost   salvage.Lost
	// These count events that cannot be followed, and weights that have no sample.
	unopened, outOfOrder, spareWeights salvage.Skipped
	// untimed is set once a profile weighs something other than time.
	untimed bool
}

// A track is one profile of a file: stacks in order, each with a weight in its unit.
type track struct {
	name, unit string
	start      float64
	stacks     []profile.StackID
	weights    []float64
}

// read makes two passes, because the frames may follow the profiles that name them.
func read(file input.File, _ input.Settings) (*profile.Profile, error) {
	r := &reader{Builder: build.New()}
	r.decodeShared(jsonscan.New(file.Text()))
	s := jsonscan.New(file.Text())
	var ownMarks string
	for key := range s.Object() {
		switch name := string(key); name {
		case marksKey:
			ownMarks = s.String()
		case "name", "exporter":
			r.Fact(name, s.String())
		case "profiles":
			for range s.Array() {
				s.CountDescription()
				r.add(r.decodeTrack(s))
			}
		}
	}
	if len(r.P.Metrics) == 0 {
		r.Metric(build.Count)
	}
	if r.untimed {
		r.P.Samples.Time = nil
	}
	r.unopened.Warn(r.Builder, "event", "closing a frame that is not the last one opened")
	r.outOfOrder.Warn(r.Builder, "time span", "ending at no time, or at one before its start")
	r.spareWeights.Warn(r.Builder, "weight", "with no sample")
	s.WarnOfMore(r.Builder)
	marks.Restore(r.Builder, ownMarks)
	return salvage.Finish(r.Builder, s.Err())
}

func (r *reader) decodeShared(s *jsonscan.Scanner) {
	for key := range s.Object() {
		if string(key) != "shared" {
			continue
		}
		for key := range s.Object() {
			if string(key) == "frames" {
				for range s.Array() {
					r.frames = append(r.frames, r.decodeFrame(s))
				}
			}
		}
		return
	}
}

func (r *reader) decodeFrame(s *jsonscan.Scanner) profile.FrameID {
	var function profile.Func
	var site profile.Site
	for key := range s.Object() {
		switch string(key) {
		case "name":
			function.Name = r.Bytes(s.Text())
		case "file":
			site.File = r.Bytes(s.Text())
		case "line":
			site.Line = uint32(max(s.Int(), 0))
		case "col":
			site.Column = uint32(max(s.Int(), 0))
		}
	}
	if function.File = site.File; function.Name == 0 {
		function.Name = r.String("(unnamed)")
	}
	site.Func = r.Func(function)
	return r.Frame(profile.Frame{Site: r.Site(site)})
}

func (r *reader) frame(index float64) profile.FrameID {
	if index >= 0 && index < float64(len(r.frames)) {
		return r.frames[int(index)]
	}
	return r.lost.Frame(r.Builder)
}

func (r *reader) decodeTrack(s *jsonscan.Scanner) (t track) {
	firstEvent := math.NaN()
	for key := range s.Object() {
		switch string(key) {
		case "name":
			t.name = s.String()
		case "unit":
			t.unit = s.String()
		case "startValue":
			t.start = s.Number()
		case "weights":
			t.weights = s.Numbers(nil, nil)
		case "samples":
			t.stacks = r.decodeStacks(s)
		case "events":
			firstEvent = r.decodeEvents(s, &t)
		}
	}
	if !math.IsNaN(firstEvent) {
		t.start = firstEvent
	}
	return t
}

func (r *reader) decodeStacks(s *jsonscan.Scanner) (stacks []profile.StackID) {
	for range s.Array() {
		var stack profile.StackID
		for range s.Array() {
			if index := s.Number(); s.Err() == nil {
				stack = r.call(s, stack, r.frame(index))
			}
		}
		if s.Err() == nil {
			stacks = append(stacks, stack)
		}
		s.CheckLength(len(stacks))
	}
	return stacks
}

// call is Stack, and stops s at a limit.
func (r *reader) call(s *jsonscan.Scanner, stack profile.StackID, frame profile.FrameID) profile.StackID {
	if stack = r.Stack(stack, frame); r.Err != nil {
		s.Fail(r.Err)
	}
	return stack
}

// decodeEvents makes a sample of each span between two events, and returns when the first was.
func (r *reader) decodeEvents(s *jsonscan.Scanner, t *track) (first float64) {
	var stack profile.StackID
	first, last := math.NaN(), math.NaN()
	for i := range s.Array() {
		offset := s.Offset()
		opens, at, index := decodeEvent(s)
		if s.Err() != nil {
			break
		}
		if i == 0 {
			first = at
		} else if at > last {
			// A span with no frame open takes time and weighs nothing.
			t.stacks, t.weights = append(t.stacks, cmp.Or(stack, gap)), append(t.weights, at-last)
			s.CheckLength(len(t.stacks))
		} else if at != last {
			r.outOfOrder.Record("at byte %d", offset)
		}
		last = at
		if frame := r.frame(index); opens {
			stack = r.call(s, stack, frame)
		} else if stack != 0 && r.P.Stacks[stack].Frame == frame {
			stack = r.P.Stacks[stack].Parent
		} else {
			r.unopened.Record("at byte %d", offset)
		}
	}
	return first
}

const gap profile.StackID = -1

func decodeEvent(s *jsonscan.Scanner) (opens bool, at, frame float64) {
	for key := range s.Object() {
		switch string(key) {
		case "type":
			opens = string(s.Text()) == "O"
		case "at":
			at = s.Number()
		case "frame":
			frame = s.Number()
		}
	}
	return opens, at, frame
}

func (r *reader) add(t track) {
	metric, scale, nanoseconds := build.Count, 1.0, profile.Nanoseconds(t.unit)
	if nanoseconds > 0 {
		metric, scale = profile.Metric{Name: "time", Unit: "nanoseconds"}, nanoseconds
	} else if t.unit == "bytes" {
		metric = profile.Metric{Name: "bytes", Unit: "bytes"}
	}
	r.untimed = r.untimed || nanoseconds == 0
	position := slices.Index(r.P.Metrics, metric)
	if position < 0 {
		position = r.Metric(metric)
	}
	if len(t.weights) < len(t.stacks) || slices.ContainsFunc(t.weights, math.IsNaN) {
		r.Warnf("some samples have no weight, and are given a weight of 1")
	}
	thread := r.Thread(profile.Thread{Name: t.name})
	for range len(t.weights) - len(t.stacks) {
		r.spareWeights.Record("in profile %d", int64(thread)+1)
	}
	weights := make([]int64, position+1)
	var rounder tally.Rounder
	start, elapsed := math.RoundToEven(t.start*scale), int64(0)
	if !(math.Abs(start) < math.MaxInt64) {
		start = 0
	}
	for i, stack := range t.stacks {
		weight := 1.0
		if i < len(t.weights) && !math.IsNaN(t.weights[i]) {
			weight = t.weights[i]
		}
		if weights[position] = rounder.Round(weight * scale); stack != gap && r.Err == nil {
			r.TimedSample(stack, thread, (start+float64(elapsed))/1e6, weights...)
		}
		elapsed += weights[position]
	}
}
