package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// A form describes how one producer prints a crash. The scanner does the rest. Any function may be nil.
type form struct {
	// frame reads a line that is a frame by itself. Of the frame's span it sets the text, not the position.
	frame func(text string) (frame, bool)
	// more adds a line that belongs to the frame above it, and reports whether it does.
	more func(last *frame, text string) bool
	// facts are the lines around the frames: headers, threads and modules.
	facts []fact
	// other is offered each remaining line, for those that need the scanner's state. It reports whether it took it.
	other func(s *scanner, own *form, l line) bool
	// otherSigns, if set, spares other the lines that have none of them.
	otherSigns []sign
	// inlines reports whether the producer prints one frame as these two, because of an inlined call.
	inlines func(inner, outer *frame) bool
	// place settles the addresses of a stack once the whole text is read.
	place func(*stack)

	// style is how a resolved call is spelled.
	style   string
	returns returnRule
	// distinct is set when the form's stacks show that a text is a crash even if they name no module.
	distinct bool
	// hasFirstLine is set when a report has a first line of its own, which the form looks for.
	hasFirstLine bool
	// repeatsTop is set when the producer also prints a stack's first frame by itself.
	repeatsTop bool
}

// A returnRule says which of a form's addresses are return addresses, to be looked up one byte back.
type returnRule uint8

const (
	// asPrinted is for a producer that has stepped back itself, and for a form that decides frame by frame.
	asPrinted returnRule = iota
	// callersReturn is for a stack that starts with a program counter.
	callersReturn
	// allReturn is for a stack that was captured by a call.
	allReturn
)

// A fact is a kind of line that is no frame, and what to learn from it.
type fact struct {
	pattern pattern
	sign    sign
	learn   func(s *scanner, m match)
}

func on(text string, learn func(s *scanner, m match)) fact {
	p := compile(text)
	return fact{p, signOf(p.literal), learn}
}

// forms are asked about each line in this order, so a looser form comes after those whose frames it would take.
var forms = []*form{
	&ownText, &android, &script, &hotspot, &lldb, &gdb, &glibc, &coredumpctl, &sanitizer, &euStack, &valgrind, &rust, &boost, &glog,
	&oops, &apple, &kernelTrap, &golang, &firmware, &memoryMap,
}

var otherFrameSigns = []string{"#", "@", "0X", "  at ", "js:", "js?", "wasm-function["}

// parseFrame reads a frame of any form, whatever a log has put before it.
func parseFrame(line string) (frame, bool) {
	// Each form has an address, a number after or before "#", or a script's place.
	if !strings.Contains(line, "0x") && !containsAny(line, otherFrameSigns) {
		return frame{}, false
	}
	for _, form := range forms {
		if form.frame == nil {
			continue
		}
		if f, ok := form.frame(line); ok {
			f.form = form
			return f, true
		}
	}
	return frame{}, false
}

// processFrame returns a frame at an address in the process, which the text may or may not place in a module.
func processFrame(number int, pc uint64) frame {
	return frame{number: number, kind: profile.ProcessAddress, address: pc, pc: pc}
}

// name takes the function that a text names, unless that is a producer's word for an unknown one.
func (f *frame) name(text string) {
	switch text {
	case "??", "???", "n/a", "(unknown)", "<unknown>":
	default:
		f.known = parseCall(text)
	}
}

// locate gives the last call of a frame the FILE:LINE that its producer prints apart from the name.
func (f *frame) locate(place string) bool {
	file, line, ok := cutLine(strings.TrimSpace(place))
	if ok = ok && len(f.known) > 0; ok {
		last := &f.known[len(f.known)-1]
		last.file, last.line = file, line
	}
	return ok
}

// sharesAddress is the inlines of a producer that prints an address once for each call inlined there.
// Recursion repeats an address too, but then a name comes round again.
func sharesAddress(inner, outer *frame) bool {
	if inner.pc == 0 || inner.pc != outer.pc || len(inner.known) == 0 || len(outer.known) == 0 {
		return false
	}
	return inner.known[0].name != outer.known[0].name
}

// spanOf returns the span in which a resolved call takes the place of the first length bytes
// of rest, which is the end of line.
func spanOf(line, rest string, length int) profile.Span {
	return profile.Span{Before: line[:len(line)-len(rest)], After: rest[length:]}
}

// appended returns the span after a frame of the appended style, and what an earlier run put there.
func appended(line, rest string) (profile.Span, []call) {
	if named, ok := strings.CutPrefix(rest, " in "); ok {
		return spanOf(line, rest, len(rest)), parseCall(named)
	}
	return spanOf(line, rest, 0), nil
}

// pointedTo returns the span that puts all calls of a frame at the end of its line, and those that an earlier
// run put there. It is for a line that must not be repeated, since it would read as a second crash.
func pointedTo(line string) (profile.Span, []call) {
	line, named, _ := strings.Cut(line, arrow)
	var known []call
	for text := range strings.SplitSeq(named, arrow) {
		known = append(known, parseCall(text)...)
	}
	return profile.Span{Opening: strings.TrimRight(line, blanks), Style: arrowStyle}, known
}
