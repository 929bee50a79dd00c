package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

var glibc = dialect{style: appendedStyle, place: placeGlibc}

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
	f := frame{dialect: &glibc, number: unnumbered, kind: profile.LinkAddress, address: pc, pc: pc, isReturn: true}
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
			f.known = []call{{name: f.symbol}}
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
	if cut := strings.LastIndexAny(beforeSlash, `:="'[]`); cut >= 0 && word+cut+1 < len(text) {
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
