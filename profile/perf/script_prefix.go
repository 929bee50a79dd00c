package perf

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"strings"
)

// A prefix is what a log puts before each line, such as a time stamp or a container's name. It is learned
// from the lines whose columns show where perf's own text starts, and it stands for any text of the same
// shape: the same punctuation between words of any length.
type prefix struct {
	// shape has anyWord for each run of letters and digits, and no blanks.
	shape string
	// blanks is how many follow. If none does, lastWord is the length of a word that ends the prefix.
	blanks, lastWord int
}

const anyWord = 'w'

// prefixes are those of one text, the longest first.
type prefixes []prefix

const (
	// enoughLines is how many lines of perf's are looked at.
	enoughLines = 200
	maxPrefixes = 8
)

func isWordByte(c byte) bool { return c-'0' <= 9 || c|0x20-'a' <= 'z'-'a' || c >= 0x80 }
func isBlank(c byte) bool    { return c == ' ' || c == '\t' }

// skip returns the position of the first byte from at on that is not of a kind.
func skip(text []byte, at int, isOfKind func(byte) bool) int {
	for at < len(text) && isOfKind(text[at]) {
		at++
	}
	return at
}

func prefixOf(text []byte) prefix {
	var shape strings.Builder
	trimmed := bytes.TrimRight(text, " \t")
	p := prefix{blanks: len(text) - len(trimmed)}
	for at := skip(trimmed, 0, isBlank); at < len(trimmed); at = skip(trimmed, at, isBlank) {
		if end := skip(trimmed, at, isWordByte); end == at {
			shape.WriteByte(trimmed[at])
			at++
		} else {
			if shape.WriteByte(anyWord); end == len(text) {
				p.lastWord = end - at
			}
			at = end
		}
	}
	p.shape = shape.String()
	return p
}

// cut returns a line without the prefix. An empty line may have lost the blanks that end it.
func (p *prefix) cut(line []byte) (rest []byte, ok bool) {
	at := 0
	for i := range len(p.shape) {
		at = skip(line, at, isBlank)
		end := skip(line, at, isWordByte)
		switch {
		case p.shape[i] != anyWord && at < len(line) && line[at] == p.shape[i]:
			at++
		case p.shape[i] != anyWord || end == at:
			return line, false
		case i == len(p.shape)-1 && p.lastWord > 0:
			at = min(end, at+p.lastWord)
		default:
			at = end
		}
	}
	end := skip(line[:min(len(line), at+p.blanks)], at, isBlank)
	return line[end:], end == at+p.blanks || end == len(line)
}

// strip returns a line without its prefix, or as it is if it has none.
func (all prefixes) strip(line []byte) []byte {
	for i := range all {
		if rest, ok := all[i].cut(line); ok {
			return rest
		}
	}
	return line
}

// prefixVotes counts lines of one kind by whether anything stands before perf's text.
type prefixVotes struct {
	found           prefixes
	clean, prefixed int
}

func (v *prefixVotes) add(before []byte) {
	if len(before) == 0 {
		v.clean++
		return
	}
	v.prefixed++
	if p := prefixOf(before); len(v.found) < maxPrefixes && !slices.Contains(v.found, p) {
		v.found = append(v.found, p)
	}
}

func (v *prefixVotes) total() int { return v.clean + v.prefixed }

// learnPrefixes returns nothing unless nearly all of perf's lines have a prefix.
func learnPrefixes(lines iter.Seq[[]byte]) prefixes {
	// A frame of a call chain starts with a tab, which a terminal may have turned into spaces.
	// Only a header with no chain has its thread's name flush right in a column.
	var tabbed, spaced, timed, untimed prefixVotes
	var firstHeader []byte
	seen := 0
	for line := range lines {
		h, address := parseHeader(line), firstAddress(line)
		switch {
		case h.record != nil:
			continue
		case address.width > 0 && line[address.end-addressWidth] == '\t':
			tabbed.add(line[:address.end-addressWidth])
		case h.hasTime:
			if timed.add(beforeThreadColumn(line, h.comm)); firstHeader == nil {
				firstHeader = bytes.Clone(line)
			}
		case address.width > 0:
			if spaced.add(line[:address.end-address.width]); h.hasID {
				untimed.add(beforeThreadColumn(line, h.comm))
			}
		}
		if seen++; seen == surveyedLines || max(tabbed.total(), timed.total()) == enoughLines {
			break
		}
	}
	switch {
	case tabbed.total() > 0:
		return tabbed.result()
	case timed.total() == 0:
		return untimed.result()
	case spaced.total() < timed.total()/2 || spaced.total() == 0:
		return timed.result()
	}
	found := spaced.result()
	for i := range found {
		found[i].countBlanks(firstHeader)
	}
	return found
}

func (v *prefixVotes) result() prefixes {
	if v.prefixed <= 9*v.clean {
		return nil
	}
	sort.SliceStable(v.found, func(i, j int) bool { return len(v.found[i].shape) > len(v.found[j].shape) })
	return v.found
}

// countBlanks takes from a header the blanks that end a prefix, where a frame's could not be told from them.
func (p *prefix) countBlanks(header []byte) {
	whole := prefix{shape: p.shape}
	if rest, ok := whole.cut(header); ok && len(rest) > 0 && isBlank(rest[0]) && !endsInColour(p.shape) {
		p.blanks, p.lastWord = skip(rest, 0, isBlank), 0
	}
}

// endsInColour reports whether a shape ends in a terminal's colour code, which the thread's name touches.
func endsInColour(shape string) bool { return strings.HasSuffix(shape, "\x1b[w") }

// firstAddress returns the first word that is set in an address's column, or the zero word.
func firstAddress(line []byte) word {
	for w := nextWord(line, 0); w.start < w.end; w = nextWord(line, w.end) {
		if isAddress(line, w) {
			return w
		}
	}
	return word{}
}

// beforeThreadColumn returns what stands before the column of a thread's name. comm is all that was taken for the name.
func beforeThreadColumn(line, comm []byte) []byte {
	start := skip(line, 0, isBlank) + len(comm) - (maxComm + 1)
	if len(comm) == 0 || start <= 0 || line[start] != ' ' {
		return nil
	}
	return line[:start]
}
