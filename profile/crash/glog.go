package crash

import (
	"math"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// glog and Abseil print the raw return addresses of a stack that their handler captured, and the interrupted
// instruction on a line "PC:" above it.
var glog = form{
	frame: parseGlog, place: placeGlog, style: namedStyle, returns: allReturn, distinct: true,
	facts: []fact{
		on("*** Aborted at %d", startsCrash),
		on("*** %w received at time=", func(s *scanner, m match) { s.nextCrash(); s.fault(m.text[0], "") }),
		on("*** %w (@%p) received by PID", func(s *scanner, m match) {
			if s.report.reason != "" {
				s.nextCrash()
			}
			s.fault(m.text[0], "")
			// The field that holds the address of a fault holds the sender of any other signal.
			if m.text[0] != "SIGABRT" && m.text[0] != "SIGTERM" {
				s.faultAddress(m.number[0])
			}
			// This line stands between the PC and the rest of its stack.
			if len(s.latest.frames) == 1 && s.latest.frames[0].isFirst && s.gap == 1 {
				s.open = &s.latest
			}
		}),
		on("*** Check failure stack trace", func(s *scanner, _ match) { s.nextCrash(); s.fault("check failure", "") }),
	},
}

var (
	glogFrame  = compile("@ %p %s")
	glogOffset = compile("(%s+%p)$")
)

// parseGlog reads @ PC NAME, where Abseil has the size of the frame before the name. From version 0.7,
// glog has (PATH+OFFSET) for a function with no name, and that offset is stepped back.
func parseGlog(text string) (frame, bool) {
	m, ok := glogFrame.find(text)
	// The text profiles of pprof have several addresses after an @.
	if !ok || !m.followsLogPrefix() || hasHexPrefix(m.text[0]) {
		return frame{}, false
	}
	f, named := processFrame(unnumbered, m.number[0]), m.text[0]
	f.isFirst = strings.HasSuffix(m.prefix, "PC: ")
	f.isExact = f.isFirst
	if size, rest := cutWord(named); rest != "" && (size == "(unknown)" || strings.Trim(size, decimalDigits) == "") {
		named = strings.TrimLeft(rest, blanks)
	}
	f.span = spanOf(text, text[m.textAt[0]+len(m.text[0])-len(named):], len(named))
	if file, ok := glogOffset.find(named); ok && strings.HasSuffix(" "+file.prefix, " ") {
		f.kind, f.address, f.module.Path = profile.LinkAddress, file.number[0]+(f.pc-file.number[0])%smallestPage, file.text[0]
		f.span.After, named = " "+named[len(file.prefix):], strings.TrimSpace(file.prefix)
	}
	f.name(named)
	return f, true
}

// placeGlog puts the interrupted instruction in its place below the signal's trampoline. glog's stack has it
// there already, or only there if it prints the PC as 0. Abseil's walk by frame pointers leaves it out.
func placeGlog(s *stack) {
	s.markTrampolines()
	top, callers := &s.frames[0], s.frames[1:]
	if !top.isFirst {
		top, callers = &frame{}, s.frames
	}
	if at := slices.IndexFunc(callers, func(f frame) bool { return f.pc == top.pc }); at >= 0 && top.pc != 0 {
		top.isAside, callers[at].isExact = true, true
		return
	}
	top.isAside = top.pc == 0 && len(callers) > 0
	if !s.frames[0].isFirst && !strings.HasPrefix(s.report.reason, "SIG") {
		return
	}
	at := slices.IndexFunc(callers, func(f frame) bool { return isNamedTrampoline(&f) })
	if at < 0 {
		if at = likeliestTrampoline(callers); at < 0 {
			return
		}
		s.doubt = "a frame near the top is taken for a signal's trampoline by its address, so the frame below it is the interrupted instruction"
	}
	callers[at].isExact = true
	if top.pc != 0 {
		interrupted := *top
		copy(s.frames, callers[:at+1])
		s.frames[at+1] = interrupted
		callers[min(at+1, len(callers)-1)].isExact = at+1 == len(callers)
	} else if at+1 < len(callers) {
		callers[at+1].isExact = true
	}
}

// likeliestTrampoline chooses among the first frames by address alone: on x86-64 the trampoline starts
// at a multiple of 16 in libc, which also has the function that started the thread. It returns -1 if none fits.
func likeliestTrampoline(frames []frame) int {
	const deepest, largestLibc = 5, 2 << 20
	inLibc := slices.IndexFunc(frames, func(f frame) bool { return f.isNamed(libcStart...) || f.isNamed("start_thread", "clone", "__clone") })
	best, nearest := -1, uint64(math.MaxUint64)
	for i, f := range frames[:min(len(frames), deepest)] {
		var distance uint64
		if inLibc >= 0 {
			distance = max(f.pc, frames[inLibc].pc) - min(f.pc, frames[inLibc].pc)
		}
		if f.known == nil && f.pc%16 == 0 && distance < min(nearest, largestLibc) {
			best, nearest = i, distance
		}
	}
	return best
}
