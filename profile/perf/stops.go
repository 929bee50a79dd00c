package perf

// A stop is why the walk of a raw stack ended. One that ended early gets a root frame that says
// so, lest the last caller found be taken for the thread's first.
type stop struct {
	reason stopReason
	module string
}

type stopReason uint8

const (
	outermost stopReason = iota
	notUnwound
	notX86
	needsBinary
	tooDeep
	astray
)

func (s stop) frameName() string {
	switch s.reason {
	case needsBinary:
		return "[callers unknown: needs " + s.module + "]"
	case tooDeep:
		return "[callers unknown: beyond the recorded stack]"
	case astray:
		return "[callers unknown: unwinding failed]"
	}
	return "[callers not unwound]"
}

func (s stop) explanation() string {
	switch s.reason {
	case notX86:
		return "only x86-64 stacks can be unwound; print the recording with `perf script --show-mmap-events` and bring the text"
	case needsBinary:
		return "no file given has unwind information for that part of " + s.module + "; add the binary itself, since a debug file usually has none"
	case tooDeep:
		return "perf copied too little of the stack; record with --call-graph dwarf,65528"
	case astray:
		return "the unwind information or the frame pointer led to no code"
	}
	return "their callers were not unwound from the raw stacks of --call-graph dwarf"
}

// stops counts the samples of each early stop.
type stops struct {
	list      []stop
	samples   []int
	positions map[stop]uint64
}

// count returns the stop's position in list.
func (s *stops) count(why stop) uint64 {
	position, ok := s.positions[why]
	if !ok {
		if s.positions == nil {
			s.positions = map[stop]uint64{}
		}
		position = uint64(len(s.list))
		s.positions[why], s.list, s.samples = position, append(s.list, why), append(s.samples, 0)
	}
	s.samples[position]++
	return position
}

func (r *dataReader) warnOfEarlyStops() {
	for i, why := range r.chains.stops.list {
		r.Warnf("%d of %d stacks stop early: %s", r.chains.stops.samples[i], len(r.samples), why.explanation())
	}
}
