package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// valgrind has stepped its callers back already.
var valgrind = form{
	frame: parseValgrind, inlines: sharesAddress, style: namedStyle, returns: asPrinted, distinct: true,
	facts: []fact{
		on("== Command: ", startsCrash),
		on("Process terminating with default action of signal %d (%w)", func(s *scanner, m match) { s.fault(m.text[0], "") }),
		on("== %s at address %p$", func(s *scanner, m match) {
			if s.report.reason != "" && !s.report.hasAddress {
				s.report.explanation = m.text[0]
				s.faultAddress(m.number[0])
			}
		}),
		// With -v -v, the line after a module's name has the address of its code as linked and as loaded.
		on("-- Reading syms from %s", func(s *scanner, m match) { s.report.pendingModule = m.text[0] }),
		on("svma %p, avma %p", func(s *scanner, m match) {
			s.report.describe(s.report.pendingModule, moduleFacts{kind: profile.LinkAddress, base: m.number[1] - m.number[0]})
		}),
	},
}

var (
	valgrindTop    = compile("at %p: %s")
	valgrindCaller = compile("by %p: %s")
)

// parseValgrind reads "at PC: NAME (in PATH)" and "by PC: NAME (FILE:LINE)".
func parseValgrind(text string) (frame, bool) {
	m, isFirst := valgrindTop.find(text)
	if ok := isFirst; !ok {
		if m, ok = valgrindCaller.find(text); !ok {
			return frame{}, false
		}
	}
	f, named := processFrame(unnumbered, m.number[0]), m.text[0]
	if at := strings.LastIndex(named, " (in "); at >= 0 && strings.HasSuffix(named, ")") {
		named, f.module.Path = named[:at], named[at+len(" (in "):len(named)-1]
	}
	f.span, f.isFirst = m.replacing(0, len(named)), isFirst
	f.name(named)
	// The words are common, so valgrind's own prefix or one of its endings must be there.
	hasPrefix := strings.HasSuffix(strings.TrimRight(m.prefix, blanks), "==")
	return f, hasPrefix || m.followsLogPrefix() && (f.module.Path != "" || hasLine(f.known) || named == "???")
}
