package crash

import (
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// A scanner groups the frames of successive lines into stacks, and the stacks into reports.
type scanner struct {
	*document
	use func(*stack)
	// line is the one being read.
	line     line
	trigrams trigrams
	// report has what this pass has read of the current report, which is d.reports[reportsBegun-1].
	report       *report
	reportsBegun int
	// latest is the stack that was begun last, and open is the same while it can take more frames.
	latest stack
	open   *stack
	// heading is the last line that is no frame.
	heading string
	// thrown is the last line since a stack that may be a script's error. Its message may go on for more lines.
	thrown string
	// thread is the one that the text named last.
	thread thread
	// link is a link register that was printed before its program counter.
	link *frame
	// gap counts the lines since the last frame, and interrupted is set if any of them had text.
	gap         int
	interrupted bool
	// dense is set once the open stack has frames on adjacent lines. Until then a blank line
	// may be double spacing, and does not end it.
	dense bool
	// refused is set when the text has passed a limit.
	refused bool
}

// scanLines is a stackSource that reads the text anew each time, and holds one stack at once.
// A frame takes several times the memory of its line, so those of a long log would not fit in the edge worker.
func (d *document) scanLines(use func(*stack)) {
	s := scanner{document: d, use: use}
	s.beginReport()
	d.frames = 0
	for s.line = range d.pastedLines() {
		if s.read(s.line); s.refused {
			return
		}
	}
	s.passOnLatest()
}

func (s *scanner) read(l line) {
	text := strings.TrimSpace(l.text)
	if text == "" {
		s.pass(text)
		return
	}
	if s.isGeneric {
		if !s.addGeneric(l) {
			s.pass(text)
		}
		return
	}
	if s.open != nil && !s.interrupted && s.open.form().more != nil && s.open.form().more(s.last(), l.text) {
		return
	}
	if f, ok := parseFrame(l.text); ok {
		s.addLine(f, l)
		if l.end == len(s.text) && endsInAddress(l.text, f) {
			s.warnOfOpenAddress(l)
		}
		return
	}
	s.trigrams.fill(text)
	for _, form := range forms {
		if form.other != nil && s.trigrams.mayHoldAny(form.otherSigns) && form.other(s, form, l) {
			return
		}
	}
	if s.open != nil && s.gap == 0 && isFragment(text) {
		s.b.Warnf("line %d looks like part of a frame and is not resolved. If a mail program or a terminal wrapped it, join it to the rest", l.number)
	}
	s.pass(text)
	for _, form := range forms {
		for i := range form.facts {
			if !s.trigrams.mayHold(form.facts[i].sign) {
				continue
			}
			if m, ok := form.facts[i].pattern.find(text); ok {
				form.facts[i].learn(s, m)
			}
		}
	}
}

// pass steps over a line that is not a frame.
func (s *scanner) pass(text string) {
	// Numbered frames tell where their stack ends, even with other threads' lines between them.
	if s.open != nil && s.last().number == unnumbered && (text != "" || s.dense) {
		s.open = nil
	}
	if s.gap++; text != "" {
		s.heading, s.interrupted = text, true
		if thrown := scriptError(text); thrown != "" {
			s.thrown = thrown
		}
	}
}

func (s *scanner) passOnLatest() {
	if s.latest.adoptStatic(); len(s.latest.frames) > 0 && !isBystander(&s.latest) {
		s.use(&s.latest)
	}
}

// beginReport keeps only the first pass's reports, so a later pass's stacks know what follows them in the text.
func (s *scanner) beginReport() {
	s.report = &report{}
	if s.reportsBegun++; s.reportsBegun > len(s.reports) {
		s.reports = append(s.reports, s.report)
	}
}

// nextCrash is for a header. It ends the report, unless that has had no stack yet.
func (s *scanner) nextCrash() {
	if s.open, s.thread, s.link = nil, noThread, nil; s.report.hasStacks {
		s.beginReport()
	}
}

func startsCrash(s *scanner, _ match) { s.nextCrash() }

// fault records why the program stopped, unless the report has said so before. The next stack is the one that crashed.
func (s *scanner) fault(reason, explanation string) {
	if s.report.reason == "" {
		s.report.reason, s.report.explanation, s.report.faultAt = reason, explanation, s.line.start
	}
}

func (s *scanner) faultAddress(address uint64) {
	if !s.report.hasAddress {
		s.report.address, s.report.hasAddress = address, true
	}
}

// endsInAddress reports whether more digits would give a frame's line another address.
func endsInAddress(text string, f frame) bool {
	// Some forms have either 8 digits or 16.
	return slices.ContainsFunc([]string{"1", "11111111"}, func(digits string) bool {
		longer, ok := parseFrame(text + digits)
		// Safari's stack never ends in a line end, so a script's column is taken as it is.
		return ok && longer.address != f.address && f.kind != profile.ScriptPlace
	})
}

// warnOfOpenAddress is for a text that stops on a digit of an address, which a cut would turn into
// another. Pasted text often lacks its last line end, so elsewhere that passes without a word.
func (d *document) warnOfOpenAddress(l line) {
	d.b.Warnf("line %d has no line end, so its address may be cut short and its name wrong", l.number)
}

func (s *scanner) last() *frame { return &s.open.frames[len(s.open.frames)-1] }

// isIn reports whether a stack of this form is open.
func (s *scanner) isIn(form *form) bool { return s.open != nil && s.open.form() == form }

// addLine adds a frame that has its line to itself.
func (s *scanner) addLine(f frame, l line) {
	f.span = l.cover(f.span)
	s.add(f)
}

func (s *scanner) add(f frame) {
	switch {
	case s.isIn(f.form) && isInlinedInto(s.last(), &f):
		s.last().absorb(f)
	case !s.isIn(f.form) || f.isFirst && !s.continuesTop(&f) || !s.follows(&f):
		s.begin(f)
	case f.form.inlines != nil && f.form.inlines(s.last(), &f):
		s.last().addCaller(f)
	default:
		s.open.frames, s.dense = appendFrame(s.open.frames, f), s.dense || s.gap == 0
	}
	s.gap, s.interrupted = 0, false
	if err := s.admit(len(s.open.frames)); err != nil && !s.refused {
		s.damage, s.refused = fmt.Errorf("line %d: %w", s.line.number, err), true
	}
}

// appendFrame grows a deep stack in few steps. A frame is large, and append's small steps leave four times the stack as garbage.
func appendFrame(frames []frame, f frame) []frame {
	if len(frames) == cap(frames) && len(frames) >= 256 {
		frames = append(make([]frame, 0, min(4*len(frames), build.MaxStackDepth)+1), frames...)
	}
	return append(frames, f)
}

// addStack adds the frames of a line that holds a whole stack.
func (s *scanner) addStack(frames []frame) {
	s.open = nil
	for i, f := range frames {
		if f.number = i; !s.refused {
			s.add(f)
		}
	}
	s.open = nil
}

// continuesTop reports whether a frame that would start a stack is the caller of an inlined first frame.
func (s *scanner) continuesTop(f *frame) bool {
	return len(s.open.frames) == 1 && !s.interrupted && f.form.inlines != nil && f.form.inlines(s.last(), f)
}

// follows reports whether next is a caller in the open stack, which is of its form.
func (s *scanner) follows(next *frame) bool {
	last, frames := s.last(), s.open.frames
	switch {
	case next.number == unnumbered:
		// Nothing calls the entry point, so in a log of one backtrace after another this is the next.
		return len(frames) < 2 || !frames[len(frames)-2].isNamed(libcStart...) || last.isNamed(libcStart...)
	case next.number == 0 && last.number == 0:
		return next.mayRepeatNumber && !s.interrupted
	}
	return next.number > last.number
}

// isInlinedInto reports whether two lines are calls of one frame that was resolved before.
func isInlinedInto(inner, outer *frame) bool {
	return inner.isInlined() && outer.span.Start == inner.span.End+len(inner.span.Separator) &&
		inner.form == outer.form && inner.pc == outer.pc && (inner.pc != 0 || inner.address == outer.address)
}

func (s *scanner) begin(first frame) {
	if len(s.report.images) > 0 {
		// A report ends with its images, so this is the next one.
		s.beginReport()
	}
	s.seekReason(&first)
	thread := s.thread
	if !thread.isNamed() {
		thread.Name, thread.isHeading = threadName(s.heading), true
	}
	if !thread.staysNamed {
		s.thread = noThread
	}
	s.passOnLatest()
	s.latest = stack{thread: thread, report: s.reports[s.reportsBegun-1], frames: append(s.latest.frames[:0], first), thrown: s.thrown}
	s.open, s.dense, s.report.hasStacks, s.thrown = &s.latest, false, true, ""
}

// seekReason searches the text since the last stack, unless a form's header has given the reason.
// A new reason means a new crash, where the form has no first line to show that.
func (s *scanner) seekReason(first *frame) {
	if s.report.reason != "" && (!s.report.faultIsLoose || first.form.hasFirstLine) || first.isAside || s.thread.isNumbered {
		return
	}
	from := 0
	if n := len(s.latest.frames); n > 0 {
		from = min(s.latest.frames[n-1].span.End, first.span.Start)
	}
	if found := findReason(s.text[from:first.span.Start]); found.reason != "" {
		if s.report.reason != "" {
			s.beginReport()
		}
		s.report.fault, s.report.faultAt, s.report.faultIsLoose = found, first.span.Start, true
	}
}

// threadName makes the line above a stack into its name.
func threadName(heading string) string {
	const longest = 120
	if heading == "" || len(heading) > longest || strings.HasPrefix(heading, "(gdb)") {
		return "backtrace"
	}
	return strings.TrimRight(heading, ": ")
}

// isBystander reports whether a stack only looks like one: a script's frames with no place, a number in brackets,
// or a numbered list with neither addresses nor lines.
func isBystander(s *stack) bool {
	has := func(sign func(f frame) bool) bool { return slices.ContainsFunc(s.frames, sign) }
	switch {
	case s.form() == &ownText || has(func(f frame) bool { return f.module.Path != "" }):
		return false
	case !s.form().distinct:
		return s.frames[0].number == unnumbered
	case len(s.frames) == 1 && len(s.frames[0].known) < 2 && s.report.reason == "" && !s.thread.isNumbered:
		return true
	}
	return !has(func(f frame) bool {
		return f.kind == profile.ProcessAddress || f.kind == profile.LinkAddress || hasLine(f.known)
	})
}

// nextNumber numbers a frame of a form that has no numbers, but has other lines between its frames.
func (s *scanner) nextNumber(form *form) int {
	if !s.isIn(form) {
		return 0
	}
	return s.last().number + 1
}

func givesFaultAddress(s *scanner, m match) { s.faultAddress(m.number[0]) }
