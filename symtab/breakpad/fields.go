package breakpad

import (
	"bytes"
	"math"

	"github.com/symdrop/symdrop/symtab/input"
)

// field splits text at its first space.
func field(text []byte) (word, rest []byte) {
	for i, c := range text {
		if c == ' ' {
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}

// fields reads the numbers of a record, and remembers whether any was bad.
type fields struct {
	rest []byte
	bad  bool
}

func (f *fields) hex() uint64 {
	var word []byte
	word, f.rest = field(f.rest)
	value, ok := input.Hex(word)
	f.bad = f.bad || !ok
	return value
}

// decimal takes a negative number, which some dumpers write for "none", as the largest.
func (f *fields) decimal() uint32 {
	var word []byte
	word, f.rest = field(f.rest)
	digits, negative := bytes.CutPrefix(word, []byte("-"))
	var value uint64
	for _, c := range digits {
		f.bad = f.bad || c-'0' > 9
		value = value*10 + uint64(c-'0')
	}
	f.bad = f.bad || len(digits) == 0 || len(digits) > 10
	if negative {
		return none
	}
	return uint32(min(value, none))
}

const none = math.MaxUint32

func (f *fields) line() uint32 {
	if line := f.decimal(); line != none {
		return line
	}
	return 0
}

// skipMultiple passes the "m" that marks an address shared by several functions.
func (f *fields) skipMultiple() { f.rest = bytes.TrimPrefix(f.rest, []byte("m ")) }
