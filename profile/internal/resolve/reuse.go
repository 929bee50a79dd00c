package resolve

// A JIT compiler puts new code where dead code was, so one address can be several functions in one recording.

import (
	"math"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/symtab"
)

// A timedTable is a placement's table that knows when its code came and went, on the samples' clock.
type timedTable interface {
	// History returns, ascending, the times at which an address got other code or lost it.
	// after tells what lay there from one of those times until the next.
	History(addr uint64) (times []uint64, after func(change int) symtab.Location)
}

type timedFrame struct {
	source *catalog.Object
	frame  profile.FrameID
}

func clockAt(p *profile.Profile, milliseconds float64) uint64 {
	return p.ClockStart + uint64(math.Round(max(milliseconds, 0)*1e6))
}

func lastSampleTime(p *profile.Profile) uint64 {
	if p.ClockStart == 0 || len(p.Samples.Time) == 0 {
		return 0
	}
	return clockAt(p, slices.Max(p.Samples.Time))
}

// A frameHistory is that of one recorded frame.
type frameHistory struct {
	source *catalog.Object
	times  []uint64
	after  func(change int) symtab.Location
	// frames has a frame for each period that was sampled, by how many changes came before it.
	frames map[int]profile.FrameID
}

// A timedStack is what a recorded stack stands for in a period.
type timedStack struct {
	stack        profile.StackID
	since, until uint64
}

type splitter struct {
	*resolver
	histories []*frameHistory
	// latest has the last answer for each recorded stack. Samples come in order of time, so it mostly holds.
	latest []timedStack
	added  map[profile.Stack]profile.StackID
	// copies has the added frames, by their address space.
	copies map[profile.SpaceID][]profile.FrameID
}

// splitByTime gives an address a frame for each function that was sampled there. The first keeps the recorded
// frame, and the others are added, as are the stacks that hold them.
func (r *resolver) splitByTime() {
	s := splitter{resolver: r}
	for _, p := range r.placements {
		table, isTimed := p.Table.(timedTable)
		if !isTimed {
			continue
		}
		if s.histories == nil {
			s.histories = make([]*frameHistory, len(r.P.Frames))
		}
		for _, id := range p.frames {
			if s.histories[id] != nil {
				continue
			}
			if times, after := table.History(stepBack(r.P.Frames[id])); len(times) > 0 {
				s.histories[id] = &frameHistory{p.source, times, after, map[int]profile.FrameID{}}
			}
		}
	}
	if s.histories == nil {
		return
	}
	r.timed, s.added, s.copies = map[timedFrame]symtab.Location{}, map[profile.Stack]profile.StackID{}, map[profile.SpaceID][]profile.FrameID{}
	s.latest = make([]timedStack, len(r.P.Stacks))
	s.latest[0].until = math.MaxUint64
	r.P.Stacks, r.P.Samples.Stack = slices.Clip(r.P.Stacks), slices.Clone(r.P.Samples.Stack)
	for sample, stack := range r.P.Samples.Stack {
		r.P.Samples.Stack[sample] = s.stackAt(stack, clockAt(r.P, r.P.Samples.Time[sample])).stack
	}
	for i := range r.placements {
		p := &r.placements[i]
		p.frames = append(slices.Clip(p.frames), s.copies[p.space]...)
	}
}

func (s *splitter) stackAt(id profile.StackID, time uint64) timedStack {
	if known := s.latest[id]; id == 0 || known.since <= time && time < known.until {
		return known
	}
	recorded := s.P.Stacks[id]
	found := s.stackAt(recorded.Parent, time)
	stack := profile.Stack{Parent: found.stack, Frame: recorded.Frame}
	if h := s.histories[recorded.Frame]; h != nil {
		changes := sort.Search(len(h.times), func(i int) bool { return h.times[i] > time })
		if changes > 0 {
			found.since = max(found.since, h.times[changes-1])
		}
		if changes < len(h.times) {
			found.until = min(found.until, h.times[changes])
		}
		stack.Frame = s.frameAfter(recorded.Frame, changes)
	}
	if found.stack = id; stack != recorded {
		if s.added[stack] == 0 {
			s.added[stack], s.P.Stacks = profile.StackID(len(s.P.Stacks)), append(s.P.Stacks, stack)
		}
		found.stack = s.added[stack]
	}
	s.latest[id] = found
	return found
}

func (s *splitter) frameAfter(recorded profile.FrameID, changes int) profile.FrameID {
	h, id := s.histories[recorded], recorded
	if known := h.frames[changes]; known != 0 {
		return known
	}
	if frame := s.P.Frames[recorded]; len(h.frames) > 0 {
		id = profile.FrameID(len(s.P.Frames))
		s.P.Frames, s.locations = append(s.P.Frames, frame), append(s.locations, symtab.Location{})
		s.copies[frame.Space] = append(s.copies[frame.Space], id)
	}
	var location symtab.Location
	if changes > 0 {
		location = h.after(changes - 1)
	}
	h.frames[changes], s.timed[timedFrame{h.source, id}] = id, location
	return id
}

// answerByTime replaces the answers that hold at any time with those for the time of each frame's samples.
func (r *resolver) answerByTime(p *placement, answers []answer) {
	for i, a := range answers {
		if location, isTimed := r.timed[timedFrame{p.source, a.frame}]; isTimed {
			answers[i].Location = new(location)
		}
	}
}
