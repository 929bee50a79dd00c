package crash

import "strconv"

// The values of Span.Style. Saved reports hold them, so none may change its meaning.
const (
	// appendedStyle is for producers that have no place of their own for a name.
	appendedStyle  = ""
	sanitizerStyle = "sanitizer"
	androidStyle   = "android"
	appleStyle     = "apple"
	ipsStyle       = "ips"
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
	case ipsStyle:
		return renderIPS(a)
	}
	return " in " + a.name + a.location(" at ", "") + a.marks()
}

// The marks that follow a call.
const (
	inlinedMark = " [inlined]"
	guessedMark = " [guessed]"
)

func (a answer) marks() string {
	marks := ""
	if a.inlined {
		marks = inlinedMark
	}
	if a.guessed {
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
