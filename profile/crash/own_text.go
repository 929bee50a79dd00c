package crash

import (
	"fmt"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// ownText is what symdrop prints for a core or a minidump. It is read for its names alone: it looks like a
// sanitizer's report, but does not say what its offsets count from or which are return addresses.
var ownText = form{frame: parseOwnText, distinct: true, place: func(s *stack) {
	s.doubt = "it is symdrop's own text of a dump, which takes no more symbols and folds repeats; give the core or minidump itself"
}}

// dumpFrameNumber starts each frame that dumpWriter prints.
const dumpFrameNumber = "  #%-3d "

func parseOwnText(text string) (frame, bool) {
	if !strings.HasPrefix(text, "  #") {
		return frame{}, false
	}
	number, rest, ok := cutFrameNumber(text)
	if !ok || text[:len(text)-len(rest)] != fmt.Sprintf(dumpFrameNumber, number) || hasHexPrefix(rest) {
		return frame{}, false
	}
	// The place is the last pair of brackets that starts a word and holds an address.
	address := strings.LastIndex(rest, "0x")
	open := strings.LastIndex(rest[:max(address, 0)], " (")
	place, marks, closed := strings.Cut(rest[open+1:], ")")
	if open <= 0 || !closed || marks != "" && !strings.HasPrefix(marks, " [") {
		return frame{}, false
	}
	f := frame{number: number, span: spanOf(text, "", 0)}
	if f.name(rest[:open]); f.known == nil {
		f.known = []call{{name: place[1:], flags: profile.Unknown}}
	} else if marked := parseCall("f" + strings.TrimSuffix(strings.TrimSuffix(marks, scannedMark), steppedMark)); marked != nil {
		f.known[0].inlined, f.known[0].flags, f.known[0].also = marked[0].inlined, marked[0].flags, marked[0].also
	}
	return f, true
}
