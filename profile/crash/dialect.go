package crash

import "strings"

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

// spotOf returns the spot in which a resolved call takes the place of the first length bytes
// of rest, which is the end of line.
func spotOf(line, rest string, length int) spot {
	return spot{before: line[:len(line)-len(rest)], after: rest[length:]}
}

// renderAppended is for dialects that have no place of their own for a name.
func renderAppended(a answer) string {
	return " in " + a.name + a.location(" at ", "") + a.marks()
}

// appended returns the spot after a frame of such a dialect, and what an earlier run put there.
func appended(line, rest string) (spot, []call) {
	if named, ok := strings.CutPrefix(rest, " in "); ok {
		return spotOf(line, rest, len(rest)), parseCall(named)
	}
	return spotOf(line, rest, 0), nil
}
