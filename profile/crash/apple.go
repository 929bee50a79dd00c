package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// apple prints raw return addresses, but for the first frame of a thread.
var apple = form{
	frame: parseApple, other: appleLine, place: placeApple, style: appleStyle, hasFirstLine: true,
	otherSigns: signsOf(" - ", "Code Type:", "(0x", "(0X"),
}

// parseApple reads N  IMAGE  PC WHAT + OFFSET, where WHAT is a function, the image or its address.
func parseApple(text string) (frame, bool) {
	if !strings.Contains(text, " + ") && !strings.Contains(text, "???") && !strings.Contains(text, inlinedMark) {
		return frame{}, false
	}
	f, image, rest := splitApple(text)
	what := strings.TrimRight(rest, blanks)
	if what == "" {
		return frame{}, false
	}
	if f.span = spanOf(text, rest, len(what)); image == "???" {
		return f, true
	}
	if f.module.Path, f.known = image, parseCall(what); f.known == nil {
		return frame{}, false
	}
	from, offset, ok := cutLastDecimal(f.known[0].name, " + ")
	switch f.address = offset; {
	case !ok:
		return f, f.known[0].inlined
	case from == image || hasHexPrefix(from) || strings.HasSuffix(from, "_mh_execute_header"):
		f.kind, f.known = profile.RelativeAddress, nil
	default:
		f.kind, f.symbol, f.known[0].name = profile.SymbolOffset, from, from
		f.givenOffset = build.GivenOffset(offset)
	}
	return f, true
}

// splitApple finds a frame's number, image and address, and returns what follows them. The number
// starts the line or is padded to four columns, which tells it from those in a prefix or a name.
func splitApple(text string) (f frame, image, after string) {
	const shortestAddress = len("0x00000000")
	// A number counts once a word has followed it, since an image's name may end in one too.
	var number, pending uint64
	imageAt, pendingAt := 0, 0
	for rest, first := text, true; rest != ""; first = false {
		wordAt := len(text) - len(rest)
		var word string
		word, rest = cutWord(rest)
		following := strings.TrimLeft(rest, blanks)
		if pc, ok := input.Hex(word); ok && hasHexPrefix(word) && len(word) >= shortestAddress && imageAt > 0 && !strings.HasPrefix(following, "+") {
			f, after = frame{number: frameNumber(number), pc: pc}, following
			image = strings.TrimSpace(text[imageAt:wordAt])
		}
		if pendingAt > 0 {
			number, imageAt, pendingAt = pending, pendingAt, 0
		}
		if value, ok := parseDecimal(word); ok && (first || len(word) >= 3 || strings.HasPrefix(rest, "  ") || strings.HasPrefix(rest, "\t")) {
			pending, pendingAt = value, len(text)-len(rest)
		}
	}
	return f, image, after
}

// appleLine takes a report's facts from a line, and reports whether it had any.
func appleLine(s *scanner, apple *form, l line) bool {
	if image, ok := parseImage(l.text); ok {
		// A report lists the memory outside all images as one more, with no id.
		if image.Path != "???" && image.Start < image.End {
			s.report.images, s.open = append(s.report.images, image), nil
		}
	} else if _, codeType, ok := strings.Cut(l.text, "Code Type:"); ok {
		if len(s.report.images) > 0 {
			s.beginReport()
		}
		arch, _ := cutWord(codeType)
		s.report.arch = symtab.Arch(arch)
	} else if words, _ := splitAddresses(l.text); len(words) > 0 && strings.Contains(l.text, "(0") && strings.Contains(s.heading, "Backtrace") {
		// Older iOS reports give an exception's backtrace as one line of addresses.
		frames := make([]frame, len(words))
		for i, word := range words {
			pc, _ := input.Hex(word)
			frames[i] = frame{form: apple, pc: pc, span: spanBelow(l, word+" ")}
		}
		s.addStack(frames)
	} else {
		return false
	}
	return true
}

// placeApple prefers the list of images, which has ids, to what a frame says of itself.
// Only a thread's own stack starts with a program counter: any other was captured by a call.
func placeApple(s *stack) {
	isThread := strings.Contains(s.thread.Name, "Thread ") && !strings.Contains(s.thread.Name, "Backtrace")
	for i := range s.frames {
		f := &s.frames[i]
		f.isReturn = i > 0 || !isThread
		if image, address, ok := s.report.imageOf(f); ok {
			f.module, f.kind, f.address = image, profile.RelativeAddress, address-image.Start
		} else {
			f.module.Arch = s.report.arch
		}
	}
}
