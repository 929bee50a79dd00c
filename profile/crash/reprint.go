package crash

import (
	"bufio"
	"io"
	"slices"
	"strconv"

	"github.com/symdrop/symdrop/profile"
)

// A spot is where a frame stands in the text. Once resolved, text[start:end] gives way to opening
// and one entry for each call of the inline chain: before, the call, after. A line's log prefix
// is part of before, and so it is repeated on the lines that are added.
type spot struct {
	start, end         int
	opening, separator string
	before, after      string
	// escape is set where the frame stands inside a quoted string.
	escape func(string) string

	frame  profile.FrameID
	render func(answer) string
}

// An answer is one call of a resolved frame.
type answer struct {
	call
	// offset is the distance of the printed address from its real function's start.
	offset    uint64
	hasOffset bool
	// guessed is set when the symbols were matched by name alone.
	guessed bool
}

// The marks that follow a call.
const (
	inlinedMark = " [inlined]"
	guessedMark = " [guessed]"
)

func (a answer) marks() string {
	marks := ""
	if a.inlined {
		marks = inlinedMark
	}
	if a.guessed {
		marks += guessedMark
	}
	return marks
}

// location returns FILE:LINE between opening and closing, or nothing if the file is unknown.
func (a answer) location(opening, closing string) string {
	switch {
	case a.file == "":
		return ""
	case a.line == 0:
		return opening + a.file + closing
	}
	return opening + a.file + ":" + strconv.FormatUint(uint64(a.line), 10) + closing
}

func (a answer) offsetAfter(sign string) string {
	if !a.hasOffset {
		return ""
	}
	return sign + strconv.FormatUint(a.offset, 10)
}

func reprint(w io.Writer, text string, spots []spot, original, resolved *profile.Profile) error {
	// A bufio.Writer keeps its first error for Flush.
	out, done := bufio.NewWriter(w), 0
	for _, s := range spots {
		answers := newAnswers(original, resolved, s.frame)
		if len(answers) == 0 {
			continue
		}
		_, _ = out.WriteString(text[done:s.start])
		lead := s.opening
		for _, a := range answers {
			rendered := s.render(a)
			if s.escape != nil {
				rendered = s.escape(rendered)
			}
			_, _ = out.WriteString(lead + s.before + rendered + s.after)
			lead = s.separator
		}
		done = s.end
	}
	_, _ = out.WriteString(text[done:])
	return out.Flush()
}

// newAnswers returns a frame's inline chain, or nothing when symbols add nothing to the text.
func newAnswers(original, resolved *profile.Profile, id profile.FrameID) []answer {
	f := resolved.Frames[id]
	report := resolved.Modules[f.Module].Report
	was, now := chain(original, id), chain(resolved, id)
	if len(report.Files) == 0 || len(now) == 0 || slices.Equal(was, now) || hasLine(was) && !hasLine(now) {
		return nil
	}
	answers := make([]answer, len(now))
	for i, c := range now {
		answers[i] = answer{call: c, guessed: report.Status == profile.Guessed}
	}
	if at, outer := f.Resolved, &answers[len(now)-1]; at.Address-at.FuncStart < at.FuncSize {
		outer.offset, outer.hasOffset = at.Address-at.FuncStart, true
		if original.Frames[id].Return {
			outer.offset++
		}
	}
	return answers
}

// chain returns the calls of a frame, or nothing if its function is unknown.
func chain(p *profile.Profile, id profile.FrameID) []call {
	var calls []call
	for site := range p.Chain(id) {
		if p.Funcs[site.Func].Flags&profile.Unknown != 0 {
			return nil
		}
		calls = append(calls, call{name: p.FuncName(site.Func), file: p.Strings[site.File], line: site.Line, inlined: site.Outer != 0})
	}
	return calls
}

func hasLine(calls []call) bool {
	return slices.ContainsFunc(calls, func(c call) bool { return c.line != 0 })
}
