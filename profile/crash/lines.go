package crash

import (
	"fmt"
	"iter"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// A line is a line of the text, without its ending.
type line struct {
	// text is what stands from start to end, less what pasting has done to it.
	text       string
	start, end int
	number     int
	// ending is how the line ends or, for a last line with no ending, how the one before did.
	ending string
	// quoted is set when the line stands inside a JSON string.
	quoted bool
}

// lines yields the lines of the text, and stops with damage at one that is too long.
func (d *document) lines() iter.Seq[line] {
	return func(yield func(line) bool) {
		l := line{ending: "\n"}
		for rest := d.text; rest != ""; l.start = len(d.text) - len(rest) {
			l.number++
			// Consoles also end lines with a lone CR, and adb with two before the LF.
			if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
				l.text, rest = rest[:end], strings.TrimPrefix(strings.TrimLeft(rest[end:], "\r"), "\n")
				l.ending = d.text[l.start+end : len(d.text)-len(rest)]
			} else {
				l.text, rest = rest, ""
			}
			if l.end = l.start + len(l.text); len(l.text) > maxLine {
				d.damage = fmt.Errorf("line %d: it is %w of 16 MiB for a line", l.number, input.ErrLimit)
				return
			}
			if !yield(l) {
				return
			}
		}
	}
}

// part returns the part of l between two offsets. The text of l must still be as it was given.
func (l line) part(from, to int) line {
	l.text, l.start, l.end = l.text[from:to], l.start+from, l.start+to
	return l
}

// cover makes span replace the whole line.
func (l line) cover(span profile.Span) profile.Span {
	if span.Start, span.End, span.Quoted = l.start, l.end, l.quoted; span.Style != arrowStyle {
		span.Separator = l.ending
	}
	if l.quoted {
		span.Opening, span.Before, span.After = escapeJSON(span.Opening), escapeJSON(span.Before), escapeJSON(span.After)
	}
	return span
}

// spanBelow is for an address that shares its line with others. It is resolved on a new line.
func spanBelow(l line, label string) profile.Span {
	return profile.Span{Start: l.end, End: l.end, Opening: l.ending, Separator: l.ending, Before: "    " + label, Quoted: l.quoted}
}
