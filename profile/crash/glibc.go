package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// glibc prints what backtrace() captured: raw return addresses.
var glibc = form{frame: parseGlibc, place: placeGlibc, style: appendedStyle, returns: allReturn}

// parseGlibc reads PATH(+OFFSET) [PC], PATH(SYMBOL+OFFSET) [PC], PATH() [PC] and a lone [PC].
// backtrace_symbols_fd prints no space and no empty brackets.
func parseGlibc(text string) (frame, bool) {
	from := max(0, strings.Index(text, ") [0"), strings.Index(text, ")[0"))
	open := strings.Index(text[from:], "[0")
	if from == 0 {
		open = strings.LastIndex(text, "[0")
	}
	pc, rest, ok := cutHex(text[from+open+1:])
	if open < 0 || !ok || !strings.HasPrefix(rest, "]") {
		return frame{}, false
	}
	// glibc leaves the offset out when the load bias is 0.
	f := frame{number: unnumbered, kind: profile.LinkAddress, address: pc, pc: pc}
	f.span, f.known = appended(text, rest[1:])
	head := text[:from+open]
	if bracket := strings.LastIndexByte(head, '('); from > 0 && bracket >= 0 {
		head, ok = head[:bracket], f.takeOffset(text[bracket+1:from])
		f.module.Path = lastPath(head)
		return f, ok && f.module.Path != ""
	}
	// An index into an array, or some other number in a log, has no path or has more text after it.
	word := head[strings.LastIndexAny(head, blanks)+1:]
	f.module.Path = lastPath(head)
	return f, strings.TrimSpace(f.span.After) == "" && (word == "" || strings.Contains(word, "/"))
}

// takeOffset reads what stands in a frame's round brackets.
func (f *frame) takeOffset(text string) (ok bool) {
	if text == "" {
		return true
	}
	f.symbol, f.address, ok = cutLastHex(text, "+")
	if f.symbol != "" {
		f.kind = profile.SymbolOffset
		if f.known == nil {
			f.known, f.givenOffset = []call{{name: f.symbol}}, build.GivenOffset(f.address)
		}
	}
	return ok
}

// lastPath returns the path that ends text. A path may hold spaces, and a log's prefix may touch it.
func lastPath(text string) string {
	word := strings.LastIndexAny(text, blanks) + 1
	if word == len(text) {
		return ""
	}
	beforeSlash, _, _ := strings.Cut(text[word:], "/")
	if cut := strings.LastIndexAny(beforeSlash, `:="'[]>`+"`"); cut >= 0 && word+cut+1 < len(text) {
		return text[word+cut+1:]
	}
	root := strings.LastIndex(" "+text, " /")
	if root < 0 || root > word || text[word] == '.' || strings.ContainsAny(text[root:word], ":[]()") {
		return text[word:]
	}
	return text[root:]
}

// placeGlibc counts SYMBOL+OFFSET from the load bias where another frame gives that away,
// since a name can stand for several versions of a function.
func placeGlibc(s *stack) {
	const largestModule = 1 << 32
	nameRetitled(s.frames)
	biases := map[string]uint64{}
	for _, f := range s.frames {
		if f.kind == profile.LinkAddress {
			biases[f.module.Path] = f.pc - f.address
		}
	}
	for i := range s.frames {
		f := &s.frames[i]
		if bias, ok := biases[f.module.Path]; ok && f.kind == profile.SymbolOffset && f.pc-bias < largestModule {
			f.kind, f.address = profile.LinkAddress, f.pc-bias
		}
	}
	s.markTrampolines()
}
