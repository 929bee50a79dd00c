package crash

import (
	"iter"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// shortestStatic is the least that a static program's backtrace has: the caller, main and the start-up code.
const shortestStatic = 3

// anyModule stands for the one module that a text with only addresses is about.
var anyModule = profile.Module{Path: "addresses", Unnamed: true}

// isStatic reports whether f is a lone [PC], as glibc prints for a static program, with no more
// before it than a log's prefix or a frame's number.
func (f *frame) isStatic() bool {
	const lowestCode = 0x1_0000
	if f.form != &glibc || f.module.Path != "" || f.pc < lowestCode {
		return false
	}
	prefix := strings.TrimRight(f.span.Before[:max(0, strings.LastIndex(f.span.Before, "[0"))], blanks)
	return prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], ":])|>"+decimalDigits)
}

// holdsStatic reports whether lines hold a static program's backtrace.
func holdsStatic(lines iter.Seq[[]byte]) bool {
	run := 0
	for line := range lines {
		f, ok := parseGlibc(string(line))
		if f.form = &glibc; !ok || !f.isStatic() {
			run = 0
		} else if run++; run == shortestStatic {
			return true
		}
	}
	return false
}

// adoptStatic gives a static program's backtrace its module.
func (s *stack) adoptStatic() {
	if len(s.frames) < shortestStatic || slices.ContainsFunc(s.frames, func(f frame) bool { return !f.isStatic() }) {
		return
	}
	for i := range s.frames {
		s.frames[i].module = anyModule
	}
}
