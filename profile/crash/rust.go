package crash

import (
	"errors"
	"strings"
)

// rust is the standard library's backtrace, which has addresses with RUST_BACKTRACE=full. All are raw return addresses.
var rust = form{
	frame: parseRust, more: moreRust, other: rustNamedLine, inlines: sharesAddress, place: placeRust,
	style: namedStyle, returns: allReturn, distinct: true,
	facts: []fact{
		on("thread '%s'%s panicked at %s", func(s *scanner, m match) {
			s.nextCrash()
			s.fault("panic", "at "+strings.TrimSuffix(m.text[2], ":"))
			id, _, _ := cutDecimal(strings.TrimPrefix(m.text[1], " ("))
			s.thread.Name, s.thread.TID = m.text[0], int64(id)
		}),
	},
}

var (
	rustFrame      = compile("%d: %p - %s")
	rustNamedFrame = compile("%d: %s")
	rustPlace      = compile("at %s")
)

func parseRust(text string) (frame, bool) {
	m, ok := rustFrame.find(text)
	if !ok || !m.followsLogPrefix() {
		return frame{}, false
	}
	f := processFrame(frameNumber(m.number[0]), m.number[1])
	f.span = m.replacing(0, len(m.text[0]))
	f.name(m.text[0])
	return f, true
}

// rustNamedLine reads N: NAME, as the short backtrace has it. Only its place tells that from any numbered list.
func rustNamedLine(s *scanner, rust *form, l line) bool {
	isFirst := strings.HasSuffix(s.heading, "tack backtrace:") && s.interrupted
	if !isFirst && (!s.isIn(rust) || s.interrupted) {
		return false
	}
	// A log's prefix may have a number and a colon too, but is not padded.
	m, ok := rustNamedFrame.find(l.text[max(0, strings.Index(l.text, "  ")):])
	if !ok {
		return false
	}
	f := frame{form: rust, number: frameNumber(m.number[0]), known: parseCall(m.text[0]), isFirst: isFirst}
	s.addLine(f, l)
	return true
}

func moreRust(last *frame, text string) bool {
	m, ok := rustPlace.find(text)
	return ok && m.followsLogPrefix() && last.locate(m.text[0])
}

// isBarePanic reports whether a text has a panic and Rust's advice on how to get more of its backtrace.
func isBarePanic(text string) bool {
	return strings.Contains(text, " panicked at ") && strings.Contains(text, "run with `RUST_BACKTRACE=")
}

var errBarePanic = errors.New("the panic has no addresses to resolve; run the program again with RUST_BACKTRACE=full")

// placeRust drops the null address with which the unwinder ends.
func placeRust(s *stack) {
	if last := &s.frames[len(s.frames)-1]; len(s.frames) > 1 && last.pc == 0 && last.known == nil {
		s.frames = s.frames[:len(s.frames)-1]
	}
}

// A captureSite is the first addresses of a backtrace, which are those of the library's code that prints it.
type captureSite [3]uint64

// joinPanics gives one address space to the panics of one process, so that a load address which the main thread's
// stack shows serves the other threads. They have one captureSite, which another load address would change.
func (d *document) joinPanics(s *stack) {
	var site captureSite
	if s.form() != &rust || len(s.frames) < len(site) || s.frames[0].pc == 0 || len(s.report.regions) > 0 {
		return
	}
	for i := range site {
		site[i] = s.frames[i].pc
	}
	if first := d.panics[site]; first == nil {
		d.panics[site] = s.report
	} else if s.report.space == 0 {
		s.report.space = d.spaceOf(first)
	}
}
