package crash

import (
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// The values of Span.Style. Saved reports hold them, so none may change its meaning.
const (
	// appendedStyle is for producers that have no place of their own for a name.
	appendedStyle  = ""
	sanitizerStyle = "sanitizer"
	androidStyle   = "android"
	appleStyle     = "apple"
	ipsStyle       = "ips"
	// namedStyle takes the place of a producer's word for an unknown function.
	namedStyle = "named"
	// arrowStyle keeps all the calls of a frame on its line.
	arrowStyle = "arrow"
	// v8Style and atSignStyle replace the name and the place of a JavaScript frame.
	v8Style, atSignStyle = "v8", "at-sign"
)

// render spells one call of a resolved frame as the text's producer would.
func render(style string, a answer) string {
	switch style {
	case sanitizerStyle:
		return a.name + a.location(" ", "") + a.marks()
	case androidStyle:
		return " (" + a.name + a.offsetAfter("+") + ")" + a.location(" at ", "") + a.marks()
	case appleStyle:
		return a.name + a.offsetAfter(" + ") + a.location(" (", ")") + a.marks()
	case namedStyle:
		return a.name + a.location(" at ", "") + a.marks()
	case arrowStyle:
		return arrow + a.name + a.location(" at ", "") + a.marks()
	case v8Style, atSignStyle:
		return renderScript(style, a)
	case ipsStyle:
		return renderIPS(a)
	}
	return " in " + a.name + a.location(" at ", "") + a.marks()
}

// The marks that follow a call.
const (
	inlinedMark = " [inlined]"
	guessedMark = " [guessed]"
	// foldedMark opens the list of the functions that the linker folded into this one. C++ names have commas.
	foldedMark, foldedSeparator = " [or: ", " | "
)

const arrow = " => "

func (c call) isGuessed() bool { return c.flags&profile.GuessedName != 0 }

func (a answer) marks() string {
	marks := ""
	if a.also != "" {
		marks = foldedMark + strings.ReplaceAll(a.also, "\n", foldedSeparator) + "]"
	}
	if a.inlined {
		marks += inlinedMark
	}
	if a.isGuessed() {
		marks += guessedMark
	}
	return marks
}

// location returns FILE:LINE between opening and closing, or nothing if the file is unknown.
func (a answer) location(opening, closing string) string {
	switch {
	case a.file == "":
		return ""
	case a.line == 0:
		return opening + a.file + closing
	}
	return opening + a.file + ":" + strconv.FormatUint(uint64(a.line), 10) + closing
}

func (a answer) offsetAfter(sign string) string {
	if !a.hasOffset {
		return ""
	}
	return sign + strconv.FormatUint(a.offset, 10)
}
