package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// hotspot is the JVM's hs_err file. The first of its native frames is exact, and the rest are raw return addresses.
var hotspot = form{
	frame: parseHotspot, other: javaLine, style: appendedStyle, returns: callersReturn, distinct: true, repeatsTop: true,
	facts: []fact{
		on("A fatal error has been detected by the Java Runtime", startsCrash),
		on("# %w (%p) at pc=%p", func(s *scanner, m match) { s.fault(m.text[0], "") }),
		on("# Internal Error (%s)", func(s *scanner, m match) { s.fault("internal error", m.text[0]) }),
		on(`Current thread (%p): %w "%s" [%s id=%d`, func(s *scanner, m match) { s.thread.Name, s.thread.TID = m.text[1], int64(m.number[1]) }),
		on("si_code: %d (%w), si_addr: %p", func(s *scanner, m match) { s.faultAddress(m.number[1]) }),
	},
}

var (
	hotspotFrame = compile("%w [%s+%p]%s")
	// javaFrames are interpreted, compiled, the virtual machine's own, and native in no library.
	javaFrames = []pattern{compile("j %w"), compile("J %d%s (%d bytes)"), compile("v %w"), compile("C %p"), compile("J %s")}
)

// parseHotspot reads C  [LIBRARY+OFFSET]  NAME+OFFSET, with V for the virtual machine's own library.
func parseHotspot(text string) (frame, bool) {
	if !strings.Contains(text, "+0x") && !strings.Contains(text, "+0X") {
		return frame{}, false
	}
	at := max(strings.Index(text, "C  ["), strings.Index(text, "V  ["), strings.Index(text, "C ["), strings.Index(text, "V ["))
	m, ok := hotspotFrame.find(text[max(at, 0):])
	if at < 0 || !ok || m.prefix != "" || at > 0 && !isBlank(text[at-1]) || strings.ContainsAny(m.text[1], "[]") {
		return frame{}, false
	}
	f := frame{number: unnumbered, kind: profile.RelativeAddress, address: m.number[0], module: profile.Module{Path: m.text[1]}}
	given, _, _ := strings.Cut(m.text[2], " in ")
	if f.span, f.known = appended(text, text[at+m.textAt[2]+len(given):]); f.known != nil {
		return f, true
	}
	// From JDK 20, the virtual machine's frames end in (FILE:LINE).
	given, _, _ = strings.Cut(strings.TrimSpace(given), "  (")
	if name, offset, ok := cutLastHex(given, "+"); ok {
		f.known, f.givenOffset = []call{{name: name}}, build.GivenOffset(offset)
	}
	return f, true
}

// javaLine reads the frames that lie in no library. The list "Java frames:" repeats them, and is left out.
func javaLine(s *scanner, hotspot *form, l line) bool {
	if !s.isIn(hotspot) && (!s.interrupted || !strings.Contains(s.heading, "Native frames:")) {
		return false
	}
	for i := range javaFrames {
		m, ok := javaFrames[i].find(l.text)
		if !ok || !m.followsLogPrefix() {
			continue
		}
		f := frame{form: hotspot, number: unnumbered, pc: m.number[0]}
		if method := m.text[0]; method != "" {
			// A method is CLASS.NAME(SIGNATURE), after any word for its compiler and before that for its module.
			method, _, _ = strings.Cut(method, "(")
			f.pc, f.known = 0, []call{{name: method[strings.LastIndexAny(method, blanks)+1:]}}
		}
		s.addLine(f, l)
		return true
	}
	return false
}
