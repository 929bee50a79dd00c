package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// A dialect is one way of printing a frame.
type dialect struct {
	// style is how a resolved call is spelled.
	style string
	// place settles the addresses of a stack once the whole text is read. It may be nil.
	place func(*stack)
}

// parseFrame reads a line of any dialect, whatever a log has put before it.
// Of the frame's span it sets only before and after.
func parseFrame(line string) (frame, bool) {
	for _, parse := range [...]func(string) (frame, bool){parseAndroid, parseWasm, parseGlibc, parseSanitizer, parseApple, parseScript} {
		if f, ok := parse(line); ok {
			return f, true
		}
	}
	return frame{}, false
}

// spanOf returns the span in which a resolved call takes the place of the first length bytes
// of rest, which is the end of line.
func spanOf(line, rest string, length int) profile.Span {
	return profile.Span{Before: line[:len(line)-len(rest)], After: rest[length:]}
}

// appended returns the span after a frame of the appended style, and what an earlier run put there.
func appended(line, rest string) (profile.Span, []call) {
	if named, ok := strings.CutPrefix(rest, " in "); ok {
		return spanOf(line, rest, len(rest)), parseCall(named)
	}
	return spanOf(line, rest, 0), nil
}
