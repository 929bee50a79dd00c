package unwind

// A stop is why a walk ended. A stack that ends early gets a root frame that says so, because
// its last caller would otherwise pass for the thread's entry point.
type stop struct {
	reason stopReason
	module string
	// program is set if its file would also continue a stack that needs the module's.
	program string
}

type stopReason uint8

const (
	outermost stopReason = iota
	needsBinary
	beyondCapture
	// noRules is in a binary that is at hand.
	noRules
	astray
	tooMuchWork
	// These leave a gap in a stack, and do not end it.
	scannedPast
	steppedPast
	lacksProgram
	lacksLeafCaller
)

// frameName is empty for a stack that has its root.
func (s stop) frameName() string {
	switch s.reason {
	case outermost, scannedPast, steppedPast, lacksProgram, lacksLeafCaller:
		return ""
	case needsBinary:
		if s.program != "" {
			return "[callers unknown: needs " + s.program + " or " + s.module + "]"
		}
		return "[callers unknown: needs " + s.module + "]"
	case noRules:
		return "[callers unknown: no unwind information in " + s.module + "]"
	case beyondCapture:
		return "[callers unknown: beyond the recorded stack]"
	}
	return "[callers unknown: unwinding failed]"
}

// explanation follows the words "so many stacks".
func (s stop) explanation(isCrash bool) string {
	const addBinary = "; add the binary itself, since a debug file usually has none"
	switch {
	case s.reason == needsBinary:
		return "stop early: no file given has unwind information for that part of " + s.module + addBinary
	case s.reason == scannedPast:
		return "were searched for callers, so they may lack frames in the middle or have stale ones: no file given has unwind information for " + s.module + addBinary
	case s.reason == steppedPast:
		return "were followed by the frame pointer, so they may lack frames in the middle: no file given has unwind information for " + s.module + addBinary
	case s.reason == lacksProgram:
		return "hold addresses in " + s.module + ", whose file is missing or of another build; add the " + s.module + " that ran to see its frames"
	case s.reason == lacksLeafCaller:
		return "may lack the caller of their innermost function: that takes the unwind information of " + s.module + addBinary
	case s.reason == noRules:
		return "stop in code of " + s.module + " that has no unwind information, such as its entry point or assembly"
	case s.reason == beyondCapture && isCrash:
		return "stop early: the dump does not hold the rest of the stack"
	case s.reason == beyondCapture:
		return "stop early: perf copied too little of the stack; record with --call-graph dwarf,65528"
	case s.reason == tooMuchWork:
		return "stop early: the dump has more frames than are walked, so it is probably damaged"
	}
	return "stop early: the unwind information or the frame pointer led to no code"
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
