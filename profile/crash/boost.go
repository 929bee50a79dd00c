package crash

import "strings"

// boost is Boost.Stacktrace, which prints raw return addresses, and none for a frame that it can name.
var boost = form{frame: parseBoost, place: (*stack).markTrampolines, style: namedStyle, returns: allReturn, distinct: true}

var boostFrame = compile("%d# %s")

// parseBoost reads N# PC in PATH, N# NAME in PATH and N# NAME at FILE:LINE. A resolved name goes after PC.
func parseBoost(text string) (frame, bool) {
	m, ok := boostFrame.find(text)
	if !ok || !m.followsLogPrefix() {
		return frame{}, false
	}
	f, named, path := frame{number: frameNumber(m.number[0])}, m.text[0], ""
	if at := strings.LastIndex(named, " in "); at >= 0 {
		named, path = named[:at], named[at+len(" in "):]
	}
	pc, rest, hasPC := cutHex(named)
	if !hasPC {
		f.name(named)
		return f, path != "" || hasLine(f.known)
	}
	f = processFrame(f.number, pc)
	f.module.Path, f.span = path, spanOf(text, text[m.textAt[0]+len(named)-len(rest):], len(rest))
	f.span.Before += " "
	if !strings.HasPrefix(rest, " at ") {
		f.name(rest)
	}
	return f, rest == "" || rest[0] == ' '
}
