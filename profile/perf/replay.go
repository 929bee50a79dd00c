package perf

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/symdrop/symdrop/profile"
)

// A replayer turns chains into stacks, and remembers its answers until a mapping changes.
type replayer struct {
	*dataReader
	guest *process
	// stacks is by chain.
	stacks []rememberedStack
	// frames is a cache in which an entry replaces any other with the same hash.
	frames  []rememberedFrame
	pending []chainID
}

type rememberedStack struct {
	stack      profile.StackID
	generation int32
}

// A rememberedFrame has the generation of the link's address space in place of its caller.
type rememberedFrame struct {
	key   link
	frame profile.FrameID
}

// replay adds the samples to the profile in time order.
func (r *dataReader) replay() {
	const maxCacheBits = 18
	p := &replayer{dataReader: r, guest: r.newProcess(0), stacks: make([]rememberedStack, len(r.chains.links)),
		frames: make([]rememberedFrame, 1<<min(maxCacheBits, bits.Len(uint(len(r.chains.links)))+1))}
	p.guest.spaceName = "guest"
	r.chains.slots = nil
	r.thread(0, 0).rename("swapper") // No record names the idle task.
	slices.SortStableFunc(r.changes, func(a, b change) int { return cmp.Compare(a.time, b.time) })
	order := timeOrder(r.samples)
	r.reserve(len(order))
	var t *thread
	start := r.samples[order[0]].time
	if start >= firstFalseTime {
		start = 0
	}
	if r.hasTimes && r.events.list[0].isMonotonic {
		r.P.ClockStart = start
	}
	for _, position := range order {
		s := &r.samples[position]
		for ; len(r.changes) > 0 && r.changes[0].time <= s.time; r.changes = r.changes[1:] {
			r.changes[0].apply()
			t = nil
		}
		if r.events.list[s.event].isOffCPU {
			r.orderOffCPUIDs(s)
		}
		if t == nil || t.tid != s.tid || t.process.pid != s.pid {
			t = r.thread(s.pid, s.tid)
			r.spaceOf(t.process)
		}
		p.add(s, t, r.trueTime(s.time)-start)
		if int(position) < len(r.captures.bySample) {
			r.addCapture(position, t.process)
		}
	}
	for _, late := range r.changes {
		late.apply()
	}
}

func (r *dataReader) reserve(count int) {
	columns := &r.P.Samples
	columns.Stack, columns.Thread = slices.Grow(columns.Stack, count), slices.Grow(columns.Thread, count)
	columns.Weights[0] = slices.Grow(columns.Weights[0], count)
	if r.hasTimes {
		columns.Time = slices.Grow(columns.Time, count)
	}
}

func (p *replayer) add(s *sample, t *thread, elapsed uint64) {
	e := p.events.list[s.event]
	if !e.hasMetric {
		e.metric, e.hasMetric = p.eventMetric(e.name, true), true
		p.totals.byMetric[e.metric].rank = s.event
		p.P.Samples.Weights[e.metric] = slices.Grow(p.P.Samples.Weights[e.metric], len(p.samples)-len(p.P.Samples.Stack))
	}
	if stack := p.stack(s.chain, t.process); p.hasTimes {
		p.TimedSample(stack, p.rowOf(t), milliseconds(elapsed), 1)
	} else {
		p.Sample(stack, p.rowOf(t), 1)
	}
	p.weigh(e.metric, s.period)
}

func (p *replayer) stack(id chainID, in *process) profile.StackID {
	// Generations only rise, so the higher of the two changes when either does.
	generation := max(in.generation, p.kernel.generation)
	p.pending = p.pending[:0]
	for ; p.stacks[id].generation != generation && p.chains.links[id].mode != rootMode; id = p.chains.links[id].caller {
		p.pending = append(p.pending, id)
	}
	stack := p.stacks[id].stack
	for i := len(p.pending) - 1; i >= 0; i-- {
		stack = p.Stack(stack, p.frame(p.chains.links[p.pending[i]], in))
		p.stacks[p.pending[i]] = rememberedStack{stack, generation}
	}
	return stack
}

func (p *replayer) frame(l link, in *process) profile.FrameID {
	switch l.mode {
	case placeholderMode:
		return p.NamedFrame(notUnwound, profile.Pseudo)
	case kernelMode:
		in = p.kernel
	case guestMode:
		in = p.guest
	}
	l.caller = chainID(in.generation)
	remembered := &p.frames[int(l.hash()>>40)&(len(p.frames)-1)]
	if remembered.key != l {
		var path string
		if in == p.kernel && in.latest == nil {
			path = kernelPath // kptr_restrict hid its mapping.
		}
		frame := p.frameIn(in, in.ranges.At(l.address), l.address, path)
		frame.Return = l.isReturn
		*remembered = rememberedFrame{l, p.Frame(frame)}
	}
	return remembered.frame
}

// timeOrder returns the positions of samples by time. The file holds a sorted run for each turn of
// each CPU, so merging runs is much faster than sorting.
func timeOrder(samples []sample) []int32 {
	order := make([]int32, len(samples))
	var ends []int
	for i := range order {
		order[i] = int32(i)
		if i+1 == len(samples) || samples[i+1].time < samples[i].time {
			ends = append(ends, i+1)
		}
	}
	var left []int32
	for len(ends) > 1 {
		start, merged := 0, ends[:0]
		for i := 0; i < len(ends); i += 2 {
			middle, end := ends[i], ends[min(i+1, len(ends)-1)]
			left = append(left[:0], order[start:middle]...)
			merge(samples, order[start:end], left, order[middle:end])
			start, merged = end, append(merged, end)
		}
		ends = merged
	}
	return order
}

// merge fills into, whose end is right itself, so that what is left of right is in place.
func merge(samples []sample, into, left, right []int32) {
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && samples[right[0]].time < samples[left[0]].time {
			into[i], right = right[0], right[1:]
		} else {
			into[i], left = left[0], left[1:]
		}
	}
}
