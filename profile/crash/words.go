package crash

import (
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// Lines are taken apart by hand: the regexp package would add 4% to the WebAssembly engine.

const (
	decimalDigits = "0123456789"
	hexDigits     = decimalDigits + "abcdefABCDEF"
	blanks        = " \t"
)

// cutDecimal takes a number from the start of text.
func cutDecimal(text string) (value uint64, rest string, ok bool) {
	rest = strings.TrimLeft(text, decimalDigits)
	value, ok = parseDecimal(text[:len(text)-len(rest)])
	return value, rest, ok
}

// cutLastDecimal takes a separator and a number from the end of text.
func cutLastDecimal(text, separator string) (before string, value uint64, ok bool) {
	head := strings.TrimRight(text, decimalDigits)
	if before, ok = strings.CutSuffix(head, separator); ok {
		if value, ok = parseDecimal(text[len(head):]); ok {
			return before, value, true
		}
	}
	return text, 0, false
}

func parseDecimal(digits string) (uint64, bool) {
	// Most words of a log are no numbers, and ParseUint allocates its error.
	if digits == "" || digits[0]-'0' > 9 {
		return 0, false
	}
	value, err := strconv.ParseUint(digits, 10, 64)
	return value, err == nil
}

func hexText(value uint64) string { return "0x" + strconv.FormatUint(value, 16) }

func hasHexPrefix(text string) bool { return len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'x' }

// cutHex takes a number with 0x from the start of text.
func cutHex(text string) (value uint64, rest string, ok bool) {
	if !hasHexPrefix(text) {
		return 0, text, false
	}
	rest = strings.TrimLeft(text[2:], hexDigits)
	value, ok = input.Hex(text[:len(text)-len(rest)])
	return value, rest, ok
}

// cutLastHex takes a separator and a hex number from the end of text.
func cutLastHex(text, separator string) (before string, value uint64, ok bool) {
	if at := strings.LastIndex(text, separator); at >= 0 {
		if value, ok = input.Hex(text[at+len(separator):]); ok {
			return text[:at], value, true
		}
	}
	return text, 0, false
}

// cutWord takes the first word of text, and leaves the blanks after it.
func cutWord(text string) (word, rest string) {
	text = strings.TrimLeft(text, blanks)
	if end := strings.IndexAny(text, blanks); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

// cutBuildID takes " (BuildId: ID" and all that follows it from text.
func cutBuildID(text string) (before, id string) {
	before, id, _ = strings.Cut(text, " (BuildId: ")
	return before, id[:len(id)-len(strings.TrimLeft(id, hexDigits))]
}

// cutLine takes :LINE or :LINE:COLUMN from the end of text.
func cutLine(text string) (before string, line uint32, ok bool) {
	before, last, ok := cutLastDecimal(text, ":")
	if shorter, number, hasColumn := cutLastDecimal(before, ":"); ok && hasColumn {
		return shorter, uint32(number), true
	}
	return before, uint32(last), ok
}

// parseCall reads a name that a location and marks may follow, as the platforms' tools and
// this package print them. It returns nothing for an empty name.
func parseCall(text string) []call {
	var c call
	text, isGuessed := strings.CutSuffix(strings.TrimSpace(text), guessedMark)
	if isGuessed {
		c.flags = profile.GuessedName
	}
	c.name, c.inlined = strings.CutSuffix(text, inlinedMark)
	if name, others, ok := strings.Cut(c.name, foldedMark); ok && strings.HasSuffix(others, "]") {
		c.name, c.also = name, strings.ReplaceAll(others[:len(others)-1], foldedSeparator, "\n")
	}
	bare, bracketed := strings.CutSuffix(c.name, ")")
	if named, line, ok := cutLine(bare); ok {
		separator := " "
		if bracketed {
			separator = " ("
		} else if strings.Contains(named, " at ") {
			separator = " at "
		}
		if at := strings.LastIndex(named, separator); at >= 0 {
			c.name, c.file, c.line = named[:at], named[at+len(separator):], line
		}
	}
	if c.name == "" {
		return nil
	}
	return []call{c}
}
