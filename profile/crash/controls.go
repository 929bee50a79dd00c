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
		if rest, isColour := cutColour(text[at:]); isColour {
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

// cutColour takes a colour code from the start of text, or the code to clear the rest of the line that often follows one.
func cutColour(text string) (rest string, ok bool) {
	parameters, ok := strings.CutPrefix(text, "\x1b[")
	rest = strings.TrimLeft(parameters, "0123456789;:")
	if !ok || rest == "" || rest[0] != 'm' && rest[0] != 'K' {
		return text, false
	}
	return rest[1:], true
}

func withoutColours(text string) string {
	var plain strings.Builder
	for at := strings.IndexByte(text, '\x1b'); at >= 0; at = strings.IndexByte(text, '\x1b') {
		plain.WriteString(text[:at])
		rest, isColour := cutColour(text[at:])
		if text = rest; !isColour {
			plain.WriteByte(text[0])
			text = text[1:]
		}
	}
	return plain.String() + text
}
