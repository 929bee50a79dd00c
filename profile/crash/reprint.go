package crash

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// An answer is one call of a resolved frame.
type answer struct {
	call
	// offset is the distance of the printed address from its real function's start.
	offset    uint64
	hasOffset bool
}

// reprint writes a crash's text with the names that resolved has for its frames.
func reprint(w io.Writer, crash *profile.Crash, resolved *profile.Profile) error {
	const layout = "\t\r\n"
	// A bufio.Writer keeps its first error for Flush.
	out, done := bufio.NewWriter(w), 0
	for _, s := range crash.Spans {
		answers := newAnswers(resolved, s, crash.Text[s.Start:s.End])
		if len(answers) == 0 {
			continue
		}
		_, _ = out.WriteString(withoutControls(crash.Text[done:s.Start], layout))
		lead := s.Opening
		for _, a := range answers {
			rendered := render(s.Style, a)
			if s.Quoted {
				rendered = escapeJSON(rendered)
			}
			_, _ = out.WriteString(withoutControls(lead+s.Before+withoutControls(rendered, "")+s.After, layout))
			lead = s.Separator
		}
		done = s.End
	}
	_, _ = out.WriteString(withoutControls(crash.Text[done:], layout))
	return out.Flush()
}

// newAnswers returns a frame's inline chain, or nothing when symbols add nothing to the text.
func newAnswers(resolved *profile.Profile, span profile.Span, text string) []answer {
	f := resolved.Frames[span.Frame]
	report := resolved.Modules[f.Module].Report
	was, now := chain(resolved, span.Given), chain(resolved, f.Site)
	// The text and the symbols share a function, so its flag cannot show that a guess in the text is now confirmed.
	isConfirmed := len(now) > 0 && !now[0].isGuessed() && (strings.Contains(text, guessedMark) || strings.Contains(text, `"guessed"`))
	if len(report.Files) == 0 || len(now) == 0 || slices.Equal(was, now) && !isConfirmed || hasLine(was) && !hasLine(now) {
		return nil
	}
	answers := make([]answer, len(now))
	for i, c := range now {
		answers[i] = answer{call: c}
	}
	if at, outer := f.Resolved, &answers[len(now)-1]; at.Address-at.FuncStart < at.FuncSize {
		outer.offset, outer.hasOffset = at.Address-at.FuncStart, true
		if f.Return {
			outer.offset++
		}
	}
	return answers
}

// chain returns the calls at a site, innermost first, or nothing if its function is unknown.
func chain(p *profile.Profile, id profile.SiteID) []call {
	var calls []call
	for ; id != 0; id = p.Sites[id].Outer {
		site := p.Sites[id]
		if p.Funcs[site.Func].Flags&profile.Unknown != 0 {
			return nil
		}
		c := call{name: p.FuncName(site.Func), file: p.Strings[site.File], line: site.Line, column: site.Column, inlined: site.Outer != 0}
		if c.flags = p.Funcs[site.Func].Flags & profile.GuessedName; !c.inlined {
			c.also = p.Strings[p.Funcs[site.Func].Also]
		}
		calls = append(calls, c)
	}
	return calls
}

func hasLine(calls []call) bool {
	return slices.ContainsFunc(calls, func(c call) bool { return c.line != 0 })
}
