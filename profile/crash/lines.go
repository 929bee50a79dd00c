package crash

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// A line is a line of the text, without its ending.
type line struct {
	text          string
	start, number int
	// ending is how the line ends or, for a last line with no ending, how the one before did.
	ending string
}

func (l line) end() int { return l.start + len(l.text) }

// lines yields the lines of the text, and stops with damage at one that is too long.
func (d *document) lines() iter.Seq[line] {
	return func(yield func(line) bool) {
		l := line{ending: "\n"}
		for rest := d.text; rest != ""; l.start = len(d.text) - len(rest) {
			l.number++
			l.text = rest
			// Consoles also end lines with a lone CR, and adb with two before the LF.
			if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
				l.text, rest = rest[:end], strings.TrimPrefix(strings.TrimLeft(rest[end:], "\r"), "\n")
				l.ending = d.text[l.end() : len(d.text)-len(rest)]
			} else {
				rest = ""
			}
			if len(l.text) > maxLine {
				d.damage = fmt.Errorf("line %d: it is %w of 16 MiB for a line", l.number, input.ErrLimit)
				return
			}
			if !yield(l) {
				return
			}
		}
	}
}

// A scanner groups the frames of successive lines into stacks.
type scanner struct {
	*document
	use func(*stack)
	// report has what this pass has read of the current report, which is d.reports[reportsBegun-1].
	report       *report
	reportsBegun int
	// latest is the stack that was begun last, and open is the same while it can take more frames.
	latest stack
	open   *stack
	// heading is the last line that is no frame, and thread the last that a tombstone named.
	heading string
	thread  profile.Thread
	// lastLine is the number of the line of the last frame.
	lastLine int
	// dense is set once the open stack has frames on adjacent lines. Until then a blank line
	// may be double spacing, and does not end it.
	dense bool
}

// scanLines is a stackSource that reads the text anew each time, and holds one stack at once.
// A frame takes several times the memory of its line, so those of a long log would not fit in the edge worker.
func (d *document) scanLines(use func(*stack)) {
	s := scanner{document: d, use: use}
	s.beginReport()
	d.frames = 0
	for l := range d.lines() {
		f, ok := parseFrame(l.text)
		if !ok {
			s.other(l)
			continue
		}
		s.addLine(f, l)
		if l.end() == len(d.text) && endsInAddress(l.text, f) {
			d.warnOfOpenAddress(l)
		}
		if err := d.admit(len(s.open.frames)); err != nil {
			d.damage = fmt.Errorf("line %d: %w", l.number, err)
			return
		}
	}
	s.passOnLatest()
}

func (s *scanner) passOnLatest() {
	if s.latest.adoptStatic(); len(s.latest.frames) > 0 && !isBystander(&s.latest) {
		s.use(&s.latest)
	}
}

// beginReport keeps only the first pass's reports, so a later pass's stacks know what follows them in the text.
func (s *scanner) beginReport() {
	s.report = newReport()
	if s.reportsBegun++; s.reportsBegun > len(s.reports) {
		s.reports = append(s.reports, s.report)
	}
}

// endsInAddress reports whether one more digit would give a frame's line another address.
func endsInAddress(text string, f frame) bool {
	longer, ok := parseFrame(text + "1")
	return ok && longer.address != f.address
}

// warnOfOpenAddress is for a text that stops on a digit of an address, which a cut would turn into
// another. Pasted text often lacks its last line end, so elsewhere that passes without a word.
func (d *document) warnOfOpenAddress(l line) {
	d.b.Warnf("line %d has no line end, so its address may be cut short and its name wrong", l.number)
}

// other takes what it can from a line that is not a frame.
func (s *scanner) other(l line) {
	text := strings.TrimSpace(l.text)
	// Numbered frames tell where their stack ends, even with other threads' lines between them.
	if s.open != nil && s.last().number == unnumbered && (text != "" || s.dense) {
		s.open = nil
	}
	if text != "" && !s.appleLine(l) && !s.androidLine(text) {
		s.heading = text
	}
}

func (s *scanner) last() *frame { return &s.open.frames[len(s.open.frames)-1] }

func (s *scanner) addLine(f frame, l line) {
	f.span.Start, f.span.End, f.span.Separator = l.start, l.end(), l.ending
	adjacent := l.number == s.lastLine+1
	s.lastLine = l.number
	switch {
	case s.open != nil && isInlinedInto(s.last(), &f):
		s.last().absorb(f)
	case s.open != nil && follows(s.last(), &f):
		s.open.frames, s.dense = append(s.open.frames, f), s.dense || adjacent
	default:
		s.begin(f)
	}
}

// isInlinedInto reports whether two lines are calls of one frame that was resolved before.
func isInlinedInto(inner, outer *frame) bool {
	return inner.isInlined() && outer.span.Start == inner.span.End+len(inner.span.Separator) &&
		inner.dialect == outer.dialect && inner.pc == outer.pc && (inner.pc != 0 || inner.address == outer.address)
}

func (f *frame) isInlined() bool { return len(f.known) > 0 && f.known[len(f.known)-1].inlined }

// absorb makes one frame of f and the call that it is inlined into.
func (f *frame) absorb(outer frame) {
	outer.known, outer.span.Start = append(f.known, outer.known...), f.span.Start
	*f = outer
}

func follows(last, next *frame) bool {
	return last.dialect == next.dialect && (next.number == unnumbered || next.number > last.number)
}

func (s *scanner) begin(frames ...frame) {
	if len(s.report.images) > 0 {
		// A report ends with its images, so this is the next one.
		s.beginReport()
	}
	thread := s.thread
	if thread == (profile.Thread{}) {
		thread.Name = threadName(s.heading)
	}
	s.passOnLatest()
	s.latest = stack{thread: thread, report: s.reports[s.reportsBegun-1], frames: append(s.latest.frames[:0], frames...)}
	s.open, s.dense = &s.latest, false
}

// threadName makes the line above a stack into its name.
func threadName(heading string) string {
	const longest = 120
	if heading == "" || len(heading) > longest {
		return "backtrace"
	}
	return strings.TrimRight(heading, ": ")
}

// isBystander reports whether a stack only looks like one: a script's error, or a number in brackets.
func isBystander(s *stack) bool {
	return s.frames[0].number == unnumbered && !slices.ContainsFunc(s.frames, func(f frame) bool { return f.module.Path != "" })
}

// spanBelow is for an address that shares its line with others. It is resolved on a new line.
func spanBelow(l line, label string) profile.Span {
	return profile.Span{Start: l.end(), End: l.end(), Opening: l.ending, Separator: l.ending, Before: "    " + label}
}
