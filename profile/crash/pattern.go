package crash

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// A pattern describes a line much as its producer's format string does:
//
//	%d  a decimal number             %w  a word, up to a blank or the pattern's next character
//	%x  a hex number, 0x or not      %s  any text, as little as will do; at the end, all the rest
//	%p  a hex number with 0x         $   at the end, the end of the line
//
// A space stands for one or more blanks, and all else for itself. A pattern may start at any word
// of a line, since a log puts its own prefix first. Matching never goes back, and allocates nothing.
type pattern struct {
	// parts are what lies between the %s.
	parts []string
	// literal is the longest plain text, which rules out most lines at once.
	literal string
	hasHex  bool
}

// A match holds a pattern's numbers and texts, each in their order.
type match struct {
	number [6]uint64
	text   [4]string
	// prefix is the line before the pattern, and rest the line after it.
	prefix, rest string

	line           string
	textAt         [4]int
	numbers, texts int
}

func compile(text string) pattern {
	p := pattern{parts: strings.Split(text, "%s"), hasHex: strings.Contains(text, "%p")}
	for word := range strings.FieldsSeq(strings.TrimSuffix(text, "$")) {
		for i, literal := range strings.Split(word, "%") {
			if literal = literal[min(i, 1):]; len(literal) > len(p.literal) {
				p.literal = literal
			}
		}
	}
	return p
}

// find matches p at the first place in line that allows it.
func (p *pattern) find(line string) (m match, ok bool) {
	if !strings.Contains(line, p.literal) || p.hasHex && !strings.Contains(line, "0x") && !strings.Contains(line, "0X") {
		return m, false
	}
	return p.search(line)
}

func (p *pattern) search(line string) (m match, ok bool) {
	m.line = strings.TrimRight(line, blanks)
	start, at, ok := m.seek(p.parts[0], 0)
	m.prefix = line[:start]
	for _, part := range p.parts[1:] {
		if !ok {
			break
		}
		slot, from := m.texts, at
		m.texts++
		if start, at = len(m.line), len(m.line); part != "" {
			start, at, ok = m.seek(part, from)
		}
		m.text[slot], m.textAt[slot] = line[from:max(from, start)], from
	}
	m.line, m.rest = line, line[at:]
	return m, ok
}

// seek finds the first place from which part matches.
func (m *match) seek(part string, from int) (start, end int, ok bool) {
	numbers, texts := m.numbers, m.texts
	for start = from; start < len(m.line); start++ {
		switch first := part[0]; {
		case first == ' ':
			if start > from && isBlank(m.line[start-1]) {
				continue
			}
		case first != '%' && first != m.line[start]:
			continue
		case start > from && (first == '%' || isWordByte(first)) && isWordByte(m.line[start-1]):
			continue
		}
		if end, ok = m.take(part, start); ok {
			return start, end, true
		}
		m.numbers, m.texts = numbers, texts
	}
	return 0, 0, false
}

// take matches part at one place, and returns where it ends.
func (m *match) take(part string, at int) (end int, ok bool) {
	for i := 0; i < len(part); i++ {
		rest, length := m.line[at:], 0
		switch c := part[i]; {
		case c == '$' && i == len(part)-1:
			return at, rest == ""
		case c == ' ':
			length = len(rest) - len(strings.TrimLeft(rest, blanks))
		case c == '%':
			i++
			length = m.takeField(part[i], part[i+1:], at)
		case rest != "" && rest[0] == c:
			length = 1
		}
		if at += length; length == 0 {
			return 0, false
		}
	}
	return at, true
}

// takeField returns the length of a number or a word, or 0 if there is none.
func (m *match) takeField(verb byte, following string, at int) (length int) {
	// No field is longer than a path, which keeps the search of a long line linear.
	const longestWord, longestNumber = 4096, 24
	rest := m.line[at:min(len(m.line), at+longestWord)]
	if verb == 'w' {
		for length < len(rest) && !isBlank(rest[length]) && (following == "" || rest[length] != following[0]) {
			length++
		}
		m.text[m.texts], m.textAt[m.texts] = rest[:length], at
		m.texts++
		return length
	}
	rest = rest[:min(len(rest), longestNumber)]
	var value uint64
	var after string
	var ok bool
	switch {
	case verb == 'd':
		value, after, ok = cutDecimal(rest)
	case verb == 'p' || hasHexPrefix(rest):
		value, after, ok = cutHex(rest)
	default:
		after = strings.TrimLeft(rest, hexDigits)
		value, ok = input.Hex(rest[:len(rest)-len(after)])
	}
	if !ok {
		return 0
	}
	m.number[m.numbers] = value
	m.numbers++
	return len(rest) - len(after)
}

// replacing returns the span in which a resolved call takes the place of length bytes from the start of a text.
func (m *match) replacing(text, length int) profile.Span {
	return spanOf(m.line, m.line[m.textAt[text]:], length)
}

// followsLogPrefix reports whether what stands before a match is nothing, or ends as the prefix of a log
// or a quotation does. It tells a frame from the middle of a sentence.
func (m *match) followsLogPrefix() bool {
	prefix := strings.TrimRight(m.prefix, blanks)
	padding := m.prefix[len(prefix):]
	return prefix == "" || len(padding) > 1 || padding == "\t" || strings.ContainsAny(prefix[len(prefix)-1:], ":]|>*#-Z"+decimalDigits) ||
		slices.ContainsFunc([]string{"stderr F", "stdout F"}, func(tag string) bool { return strings.HasSuffix(prefix, tag) })
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isWordByte(c byte) bool { return c-'0' <= 9 || c|0x20-'a' <= 'z'-'a' || c == '_' }
