package crash

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab/input"
)

// A dialect is one way of printing a frame.
type dialect struct {
	// render spells one call of a resolved frame.
	render func(answer) string
	// place settles the addresses of a stack once the whole text is read. It may be nil.
	place func(*stack)
}

// parseFrame reads a line of any dialect, whatever a log has put before it.
// Of the frame's spot it sets only before and after.
func parseFrame(line string) (frame, bool) {
	for _, parse := range [...]func(string) (frame, bool){parseAndroid, parseWasm, parseGlibc, parseSanitizer, parseApple, parseScript} {
		if f, ok := parse(line); ok {
			return f, true
		}
	}
	return frame{}, false
}

// A pattern is a regular expression that is compiled on first use, and is tried only on lines
// that hold its clue. That keeps start-up and long logs fast.
type pattern struct {
	clue, source string
	once         sync.Once
	compiled     *regexp.Regexp
}

// A match is a line and the bounds of a pattern's groups in it.
type match struct {
	line   string
	bounds []int
}

func (p *pattern) find(line string) (match, bool) {
	if !strings.Contains(line, p.clue) {
		return match{}, false
	}
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.source) })
	bounds := p.compiled.FindStringSubmatchIndex(line)
	return match{line, bounds}, bounds != nil
}

func (m match) has(group int) bool { return m.bounds[2*group] >= 0 }

func (m match) text(group int) string {
	if !m.has(group) {
		return ""
	}
	return m.line[m.bounds[2*group]:m.bounds[2*group+1]]
}

func (m match) hex(group int) uint64 {
	value, _ := input.Hex(m.text(group))
	return value
}

func (m match) decimal(group int) uint64 {
	value, _ := strconv.ParseUint(m.text(group), 10, 64)
	return value
}

// around returns the spot in which a resolved call takes the place of a group.
func (m match) around(group int) spot {
	return spot{before: m.line[:m.bounds[2*group]], after: m.line[m.bounds[2*group+1]:]}
}

// Parts of patterns.
const (
	hexDigits = `[0-9a-fA-F]{1,16}`
	hexNumber = `0[xX]` + hexDigits
)

var locationPattern = pattern{clue: ":", source: `^(.*?)(?: at (.+?):(\d+)(?::\d+)?| \(([^()]+):(\d+)\)| (\S+?):(\d+)(?::\d+)?)$`}

// parseCall reads a name that a location and marks may follow, as the platforms' tools and
// this package print them. It returns nothing for an empty name.
func parseCall(text string) []call {
	var c call
	text = strings.TrimSuffix(strings.TrimSpace(text), guessedMark)
	c.name, c.inlined = strings.CutSuffix(text, inlinedMark)
	if m, ok := locationPattern.find(c.name); ok {
		c.name, c.file = m.text(1), m.text(2)+m.text(4)+m.text(6)
		c.line = uint32(m.decimal(3) + m.decimal(5) + m.decimal(7))
	}
	if c.name == "" {
		return nil
	}
	return []call{c}
}
