package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

var glibc = dialect{render: renderAppended, place: placeGlibc}

// The forms are PATH(+OFFSET) [PC], PATH(SYMBOL+OFFSET) [PC], PATH() [PC] and a lone [PC].
// backtrace_symbols_fd prints no space and no empty brackets.
var glibcPattern = pattern{clue: "[0", source: `(?:([^\s(]+)(?:\((?:([^\s()+]*)\+(` + hexNumber + `|0))?\) ?)?|^\s*|\s)` +
	`\[(` + hexNumber + `)\]((?: in .+)?)(\s*$|[^\w].*$)`}

func parseGlibc(text string) (frame, bool) {
	m, ok := glibcPattern.find(text)
	if !ok {
		return frame{}, false
	}
	f := frame{dialect: &glibc, number: unnumbered, pc: m.hex(4), isReturn: true, spot: m.around(5)}
	f.known = parseCall(strings.TrimPrefix(m.text(5), " in "))
	hasBrackets := m.has(1) && text[m.bounds[3]] == '('
	switch {
	case !hasBrackets && (strings.TrimSpace(m.text(6)) != "" || m.has(1) && !strings.Contains(m.text(1), "/")):
		// This is an index into an array, or some other number in a log.
		return frame{}, false
	case !m.has(1):
		return f, true
	case !m.has(3):
		// glibc leaves the offset out when the load bias is 0.
		f.kind, f.address = profile.LinkAddress, f.pc
	case m.text(2) == "":
		f.kind, f.address = profile.LinkAddress, m.hex(3)
	default:
		f.kind, f.address, f.symbol = profile.SymbolOffset, m.hex(3), m.text(2)
		if f.known == nil {
			f.known = []call{{name: f.symbol}}
		}
	}
	f.module.Path = pathEndingAt(text[:m.bounds[3]], m.bounds[2])
	return f, true
}

// pathEndingAt returns the path that ends text, whose last word begins at word.
// A path may hold spaces, and a log's prefix may touch it.
func pathEndingAt(text string, word int) string {
	if cut := strings.LastIndexAny(text[word:], `:="'[]`); cut >= 0 && word+cut+1 < len(text) {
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
	for i := 1; i+1 < len(s.frames); i++ {
		named, inferred := isNamedTrampoline(&s.frames[i]), looksLikeTrampoline(s.frames[i-1:i+2])
		if inferred {
			s.doubt = "a lone frame in libc is taken for a signal's trampoline, so the frame below it is looked up as the interrupted instruction"
		}
		// Neither the trampoline nor the code that the signal stopped made a call.
		if named || inferred {
			s.frames[i].isReturn, s.frames[i+1].isReturn = false, false
		}
	}
}

func isNamedTrampoline(f *frame) bool {
	return f.symbol == "__restore_rt" || strings.HasSuffix(f.symbol, "sigreturn") || strings.HasPrefix(f.symbol, "__kernel_sigtramp")
}

// looksLikeTrampoline judges the middle one of three frames. On x86-64 a signal handler returns
// to the start of __restore_rt, which libc aligns to 16 bytes and does not export. Ordinary
// callbacks seldom put a single frame of libc between two of the program's.
func looksLikeTrampoline(frames []frame) bool {
	inLibc := func(f *frame) bool {
		name := build.BaseName(f.module.Path)
		return strings.HasPrefix(name, "libc.so") || strings.HasPrefix(name, "libpthread.so")
	}
	middle := &frames[1]
	return middle.symbol == "" && middle.pc%16 == 0 && inLibc(middle) && !inLibc(&frames[0]) && !inLibc(&frames[2])
}
