package crash

import (
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/symtab/input"
)

// This file undoes what loggers, chat windows and terminals do to a backtrace, so that a form sees the
// lines that its producer wrote. Each line keeps its place in the text, which is printed again as it was.

// maxParts is more than the frames of the deepest stack.
const maxParts = 100_000

// pastedLines yields the lines of the text as their producer wrote them.
func (d *document) pastedLines() iter.Seq[line] {
	return unwrapped(func(yield func(line) bool) {
		var parts []line
		for l := range d.lines() {
			if parts = appendParts(parts[:0], l); len(parts) > maxParts {
				d.damage = fmt.Errorf("line %d: it is %w of 100,000 lines joined into one", l.number, input.ErrLimit)
				return
			}
			for _, part := range parts {
				if !yield(part) {
					return
				}
			}
			// A backtrace on one line ends with that line.
			if len(parts) > 1 && !yield(l.part(len(l.text), len(l.text))) {
				return
			}
		}
	})
}

// appendParts appends the lines that a logger has made into l, or l itself.
func appendParts(parts []line, l line) []line {
	const escapedEnd, syslogEnd = `\n`, "#012"
	// A chat's code fence may touch the first and the last frame.
	l = l.part(len(l.text)-len(strings.TrimLeft(l.text, "`")), len(l.text))
	l = l.part(0, len(strings.TrimRight(l.text, "`")))
	isRecord := strings.Contains(l.text, `{"`) && strings.Contains(l.text, `":`)
	hasEscapedEnd := strings.Contains(l.text, escapedEnd)
	// A debugger's arguments and the paths of Windows have backslashes too, so a split must bring out frames.
	if isRecord || strings.Contains(l.text, `"`) && (hasEscapedEnd || isOneString(l.text)) {
		if parts = appendStrings(parts, l); len(parts) > 0 && (isRecord || countFrames(parts) > 0) {
			return parts
		}
	}
	if hasEscapedEnd {
		if parts = appendSplit(parts[:0], l, escapedEnd, bareEscapes.Replace); countFrames(parts) > 1 {
			return parts
		}
	}
	if strings.Contains(l.text, syslogEnd) && !strings.Contains(l.text, syslogEnd+" pc ") {
		if parts = appendSplit(parts[:0], l, syslogEnd, syslogEscapes.Replace); countFrames(parts) > 0 {
			return parts
		}
	}
	return appendSpaced(parts[:0], l, func(text string) string { return text })
}

var (
	bareEscapes   = strings.NewReplacer(`\t`, "\t", `\r`, "", `\x1b`, "\x1b")
	syslogEscapes = strings.NewReplacer("#011", "\t", "#015", "", "#033", "\x1b")
)

// isOneString reports whether text is a member or an element of indented JSON.
func isOneString(text string) bool {
	text = strings.Trim(text, blanks+",")
	return strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`)
}

func countFrames(parts []line) (count int) {
	for i := 0; i < len(parts) && count < 2; i++ {
		if _, ok := parseFrame(parts[i].text); ok || hasSignOfUnlistedFrame(parts[i].text) {
			count++
		}
	}
	return count
}

// appendStrings appends the lines of those JSON strings in l that may be a program's output. The other
// members, such as the time, would part the frames of a log that has a record for each line.
func appendStrings(parts []line, l line) []line {
	l.quoted, l.ending = true, `\n`
	key := ""
	for at := 0; ; {
		open := strings.IndexByte(l.text[at:], '"')
		if open < 0 || len(parts) > maxParts {
			return parts
		}
		start := at + open + 1
		end := start + indexUnescaped(l.text[start:], `"`)
		value := l.part(start, end)
		if strings.Contains(value.text, `\n`) || mayHoldFrame(value.text) || isMessageKey(key) {
			parts = appendSplit(parts, value, `\n`, unescapeJSON)
		}
		key, at = "", min(end+1, len(l.text))
		if strings.HasPrefix(l.text[at:], ":") {
			key = value.text
		}
	}
}

func isMessageKey(key string) bool {
	return strings.EqualFold(key, "message") || key == "msg" || key == "log" || key == "textPayload"
}

// indexUnescaped returns where mark first stands in text with no backslash before it, or the length of text.
func indexUnescaped(text, mark string) int {
	for at := 0; at < len(text); at++ {
		if text[at] == mark[0] && strings.HasPrefix(text[at:], mark) {
			return at
		}
		if text[at] == '\\' {
			at++
		}
	}
	return len(text)
}

func unescapeJSON(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	plain, err := jsontext.AppendUnquote(nil, `"`+text+`"`)
	if err != nil {
		return text
	}
	return strings.TrimRight(string(plain), "\r")
}

// appendSplit appends the parts of l between its separators.
func appendSplit(parts []line, l line, separator string, unescape func(string) string) []line {
	l.ending = separator
	for at := 0; at < len(l.text) && len(parts) <= maxParts; {
		end := at + indexUnescaped(l.text[at:], separator)
		parts, at = appendSpaced(parts, l.part(at, end), unescape), end+len(separator)
	}
	return parts
}

// appendSpaced appends the frames of a line whose line ends have become spaces, or else the line itself.
func appendSpaced(parts []line, l line, unescape func(string) string) []line {
	first := len(parts)
	if isGo := joinsGoLines(l.text); isGo || hasSeveralFrameSigns(l.text) {
		spaced, from, opening := l, 0, frameOpening
		if spaced.ending = " "; isGo {
			opening = goOpening
		}
		for at := max(1, opening(l.text)); at <= len(l.text) && len(parts) <= maxParts; at++ {
			length := 0
			if at < len(l.text) && isBlank(l.text[at-1]) && !isBlank(l.text[at]) {
				length = opening(l.text[at:])
			}
			if at == len(l.text) || length > 0 {
				part := spaced.part(from, from+len(strings.TrimRight(l.text[from:at], blanks)))
				part.text = plainText(unescape(part.text))
				parts, from, at = append(parts, part), at, at+max(length, 1)-1
			}
		}
		if len(parts) > first+1 && (isGo || countFrames(parts[first:]) > 1) {
			return parts
		}
	}
	l.text = plainText(unescape(l.text))
	return append(parts[:first], l)
}

func hasSeveralFrameSigns(text string) bool {
	return strings.Count(text, "0x") > 1 || strings.Count(text, " pc ") > 1 || strings.Contains(text, " #1 ") || mayJoinScriptFrames(text)
}

// frameOpenings are the ways in which the forms start a frame, or a line around the frames.
var frameOpenings = []string{
	"#%d %p", "#%d pc %x", "#%d <signal", "frame #%d:", "%d# ", "%d: %p -", "PC: @ %p", "@ %p", "==%d== ", "SUMMARY: ", "*** SIG",
	"C [%w+%p]", "V [%w+%p]", "%w(%w)[%p]", "%w(%w) [%p]", "%w() [%p]", "%w[%p]", "at %w:", "at %w (%w:", "%w+%p/%p",
	// gdb prints some frames with no address. The debuggers' other lines must not become part of a frame or a reason.
	"#%d ", "* frame #%d:", "* thread #%d", "thread #%d,", "Thread %d (", "Program received signal ", "Program terminated with signal ",
	"(gdb) ", "(lldb) ", "process %d Mapped ", "Mapped address spaces:", "%p %p %p %p", "From To Syms ", "%p %p Yes ", "%p %p No ", "(*): ",
}

// frameOpening returns the length of the opening with which text starts, or 0.
func frameOpening(text string) int {
	m := match{line: text}
	for _, opening := range frameOpenings {
		m.numbers, m.texts = 0, 0
		if end, ok := m.take(opening, 0); ok && (opening[0] != 'a' || strings.Contains(text[:min(len(text), 256)], "wasm-function")) {
			return end
		}
	}
	return scriptOpening(text)
}

// invisibleSpaces maps what web pages and word processors put in place of a space, or between characters.
var invisibleSpaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2007", " ", "\u2002", " ", "\u2003", " ", "\u200b", "", "\ufeff", "")

// plainText drops the colours of text, and makes its spaces plain.
func plainText(text string) string {
	for i := range len(text) {
		if text[i] == '\x1b' || text[i] >= 0x80 {
			return invisibleSpaces.Replace(withoutColours(text))
		}
	}
	return text
}
