package nm

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

// A line is one symbol as a listing prints it.
type line struct {
	// origin is the file name that -A puts before every line.
	origin        []byte
	name          []byte
	address, size uint64
	// digits is the address's length: 0 for a symbol that has none.
	digits int
	letter byte
	// darwin is set for the form that only Mach-O files have, that of -m.
	darwin bool
}

var isTypeLetter = [256]bool{
	'T': true, 't': true, 'W': true, 'w': true, 'I': true, 'i': true, 'D': true, 'd': true, 'B': true, 'b': true,
	'R': true, 'r': true, 'V': true, 'v': true, 'S': true, 's': true, 'G': true, 'g': true, 'A': true, 'a': true,
	'U': true, 'u': true, 'N': true, 'n': true, 'C': true, 'c': true, 'p': true, '?': true, '-': true, '_': true,
}

const (
	undefinedLetters = "UwvI"
	// The width of an address column on a 32-bit and on a 64-bit target.
	narrowest, widest = 8, 16
)

// parse reads a symbol, with or without the prefix of -A.
func (l *line) parse(text []byte) bool {
	l.origin = nil
	if l.parseUsual(text) || l.parseSymbol(text) {
		return true
	}
	// The prefix may itself hold a few colons: "C:\lib.a:member.o:".
	const mostColons = 6
	rest, found := text, true
	for colons := 0; colons < mostColons && found; colons++ {
		if _, rest, found = bytes.Cut(rest, []byte(":")); found && l.parseSymbol(rest) {
			l.origin = text[:len(text)-len(rest)-1]
			return true
		}
	}
	return false
}

// parseUsual is a short cut for nearly every line of a large listing: 16 digits, perhaps 16 more,
// a letter and a name, with single spaces between them.
func (l *line) parseUsual(text []byte) bool {
	const column = 16 + 1
	if len(text) < column+3 || text[column-1] != ' ' {
		return false
	}
	address, ok := hex16(text)
	size, rest := uint64(0), text[column:]
	if ok && rest[1] != ' ' && len(rest) >= column+3 && rest[column-1] == ' ' {
		size, ok = hex16(rest)
		rest = rest[column:]
	}
	last := rest[len(rest)-1]
	if !ok || rest[1] != ' ' || !isTypeLetter[rest[0]] || rest[2] <= ' ' || last <= ' ' {
		return false
	}
	l.address, l.size, l.digits, l.darwin, l.letter, l.name = address, size, 16, false, rest[0], rest[2:]
	if last <= '?' {
		l.dropPlace()
	}
	return true
}

// hex16 reads 16 hex digits, eight at a time.
func hex16(text []byte) (uint64, bool) {
	high, highOK := hex8(binary.BigEndian.Uint64(text))
	low, lowOK := hex8(binary.BigEndian.Uint64(text[8:]))
	return high<<32 | low, highOK && lowOK
}

// hex8 reads the characters in the bytes of word, all at once.
func hex8(word uint64) (uint64, bool) {
	const each, top = 0x0101010101010101, 0x8080808080808080
	// Adding 0x80-c sets the top bit of every byte that is c or more.
	lower := word | 0x20*each
	digits := (word + (0x80-'0')*each) &^ (word + (0x80-'9'-1)*each) & top
	letters := (lower + (0x80-'a')*each) &^ (lower + (0x80-'f'-1)*each) & top
	value := word&(0x0f*each) + letters>>7*9
	value = (value>>4 | value) & 0x00ff00ff00ff00ff
	value = (value>>8 | value) & 0x0000ffff0000ffff
	return (value>>16 | value) & 0xffffffff, (digits|letters)&^word == top
}

// parseSymbol reads "ADDRESS [SIZE] TYPE NAME" or, for an undefined symbol, blanks and "TYPE NAME".
func (l *line) parseSymbol(text []byte) bool {
	l.address, l.size, l.digits, l.darwin = 0, 0, 0, false
	first, rest := field(text)
	column := len(text) - len(rest)
	if len(first) == 1 && column > narrowest && strings.IndexByte(undefinedLetters, first[0]) >= 0 {
		return l.parseName(first[0], rest)
	}
	if column > narrowest && bytes.HasPrefix(first, []byte("(")) {
		return l.parseDarwin(first, rest) && l.letter == 'U'
	}
	var ok bool
	if l.address, ok = input.Hex(first); !ok || len(first) < 4 && column < narrowest {
		return false
	}
	l.digits = len(first)
	second, rest := field(rest)
	if len(second) > 0 && second[0] == '(' {
		return l.parseDarwin(second, rest)
	}
	if len(second) > 1 || len(second) == 1 && isDigit(second[0]) {
		// nm pads a hex size with zeros like the address; Go's pads a decimal one with blanks.
		if gap := len(text) - len(rest) - len(second) - column; gap == 1 && len(second) == len(first) {
			l.size, ok = input.Hex(second)
		} else {
			l.size, ok = decimal(second)
		}
		second, rest = field(rest)
	}
	return ok && len(second) == 1 && isTypeLetter[second[0]] && l.parseName(second[0], rest)
}

func (l *line) parseName(letter byte, rest []byte) bool {
	l.letter, l.name = letter, bytes.TrimSpace(rest)
	l.dropPlace()
	return len(l.name) > 0 || letter|0x20 == 'a' // With -a, the null symbol is listed too.
}

// dropPlace removes the tab and FILE:LINE that -l appends.
func (l *line) dropPlace() {
	at := len(l.name) - 1
	for at > 0 && (isDigit(l.name[at]) || l.name[at] == '?') {
		at--
	}
	if at > 0 && l.name[at] == ':' {
		l.name, _, _ = bytes.Cut(l.name, []byte("\t"))
	}
}

// parseDarwin reads what follows the address under -m: "(__TEXT,__text) weak external NAME".
func (l *line) parseDarwin(section, rest []byte) bool {
	scope, name, ok := bytes.Cut(rest, []byte("external "))
	name = bytes.TrimPrefix(name, []byte("(was a private external) "))
	name = bytes.TrimPrefix(name, []byte("automatically hidden "))
	// Attributes come before the name, in this order.
	for _, attribute := range []string{"[no dead strip] ", "[symbol resolver] ", "[alt entry] ", "[cold func] ", "[Thumb] "} {
		name = bytes.TrimPrefix(name, []byte(attribute))
	}
	letter := byte('S')
	switch string(section) {
	case "(undefined)":
		letter = 'U'
	case "(absolute)":
		letter = 'A'
	case "(__TEXT,__text)", "(__TEXT_EXEC,__text)":
		letter = 'T'
		if bytes.HasSuffix(scope, []byte("non-")) {
			letter = 't'
		}
	}
	l.darwin = true
	return ok && l.parseName(letter, name)
}

// field returns the first run of characters that are not blank, and what follows it.
func field(text []byte) (word, rest []byte) {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[start:end], text[end:]
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func decimal(digits []byte) (value uint64, ok bool) {
	for _, c := range digits {
		if !isDigit(c) {
			return 0, false
		}
		value = value*10 + uint64(c-'0')
	}
	return value, len(digits) > 0 && len(digits) < 20
}

// An origin is the file and architecture that a part of a listing describes.
type origin struct{ file, arch string }

// parseOrigin reads "FILE", "FILE (for architecture ARCH)" or "(for architecture ARCH):FILE".
func parseOrigin(text []byte) origin {
	before, after, _ := strings.Cut(string(text), "(for architecture ")
	arch, after, _ := strings.Cut(after, ")")
	file := strings.TrimSpace(before + strings.TrimPrefix(after, ":"))
	return origin{file: file[strings.LastIndexAny(file, `/\`)+1:], arch: arch}
}

// heading returns the text of a line such as "libfoo.so:", which starts a part of a listing.
func heading(text []byte) ([]byte, bool) {
	return bytes.CutSuffix(bytes.TrimSpace(text), []byte(":"))
}
