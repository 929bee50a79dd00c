package crash

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// withoutControls makes text safe to print on a terminal. Colour codes are dropped, and any other control character
// that is not in kept becomes U+FFFD. Bytes that are not UTF-8 stay as they are.
func withoutControls(text, kept string) string {
	var safe strings.Builder
	for {
		at := strings.IndexFunc(text, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune(kept, r) })
		if at < 0 {
			break
		}
		safe.WriteString(text[:at])
		parameters, isSequence := strings.CutPrefix(text[at:], "\x1b[")
		if rest, isColour := strings.CutPrefix(strings.TrimLeft(parameters, "0123456789;:"), "m"); isSequence && isColour {
			text = rest
			continue
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		safe.WriteRune(unicode.ReplacementChar)
		text = text[at+size:]
	}
	if safe.Len() == 0 {
		return text
	}
	return safe.String() + text
}
