package unwind

// A stop is why a walk ended. A stack that ends early gets a root frame that says so, because
// its last caller would otherwise pass for the thread's entry point.
type stop struct {
	reason stopReason
	module string
}

type stopReason uint8

const (
	outermost stopReason = iota
	needsBinary
	beyondCapture
	astray
)

func (s stop) frameName() string {
	switch s.reason {
	case needsBinary:
		return "[callers unknown: needs " + s.module + "]"
	case beyondCapture:
		return "[callers unknown: beyond the recorded stack]"
	}
	return "[callers unknown: unwinding failed]"
}

func (s stop) explanation(isCrash bool) string {
	switch s.reason {
	case needsBinary:
		return "no file given has unwind information for that part of " + s.module + "; add the binary itself, since a debug file usually has none"
	case beyondCapture:
		if isCrash {
			return "the dump does not hold the rest of the stack"
		}
		return "perf copied too little of the stack; record with --call-graph dwarf,65528"
	}
	return "the unwind information or the frame pointer led to no code"
}

// stopCounts counts the samples that each early stop cut short.
type stopCounts struct {
	inOrder []stop
	samples map[stop]int
}

func (c *stopCounts) add(why stop) {
	if c.samples == nil {
		c.samples = map[stop]int{}
	}
	if c.samples[why]++; c.samples[why] == 1 {
		c.inOrder = append(c.inOrder, why)
	}
}
