package input

import "strings"

// Unescape decodes the %XX escapes of a URL, and leaves a stray percent sign as it is.
// net/url would refuse that, and is not otherwise linked into the engine.
func Unescape(url string) string {
	before, rest, found := strings.Cut(url, "%")
	if !found {
		return url
	}
	plain := []byte(before)
	for part := range strings.SplitSeq(rest, "%") {
		if value, ok := Hex(part[:min(2, len(part))]); ok && len(part) >= 2 {
			plain = append(append(plain, byte(value)), part[2:]...)
		} else {
			plain = append(append(plain, '%'), part...)
		}
	}
	return string(plain)
}
