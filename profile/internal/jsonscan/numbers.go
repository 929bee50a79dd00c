package jsonscan

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab/input"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// Numbers appends the elements of an array to values, each as Number gives it, though one of more
// than 15 digits may be off in its last bits. If object is not nil, it reads each element that is
// an object and returns the number that stands for it.
func (s *Scanner) Numbers(values []float64, object func(*Scanner) float64) []float64 {
	for more := s.open('[', ']'); more; more = s.next(']') {
		var closed bool
		if values, closed = s.plainNumbers(values); closed {
			break
		}
		var value float64
		if object != nil && s.Peek() == '{' {
			value = object(s)
		} else {
			value = s.Number()
		}
		if s.err == nil {
			values = build.Append(values, value)
		}
		s.CheckLength(len(values))
	}
	s.CheckLength(len(values))
	return values
}

// CheckLength stops the Scanner at an array that is too long to hold, before memory runs out.
func (s *Scanner) CheckLength(length int) {
	if length > build.MaxSamples {
		s.Fail(fmt.Errorf("an array is %w of 50 million samples or rows", input.ErrLimit))
	}
}

// plainNumbers consumes elements for as long as they are nulls, booleans or short decimals that lie
// whole in the buffer, each with its comma.
func (s *Scanner) plainNumbers(values []float64) (_ []float64, closed bool) {
	const null, true4, false4 = 0x6c6c756e, 0x65757274, 0x736c6166
	rest := s.buf[s.pos:]
	for !closed && len(rest) >= 32 {
		text := (*[32]byte)(rest)
		word := binary.LittleEndian.Uint64(text[:])
		length := countDigits(word)
		value := float64(parseDigits(word, length))
		switch {
		case length > 0 && text[length] == '.':
			word = binary.LittleEndian.Uint64(text[length+1:])
			places := countDigits(word)
			scale := powersOfTen[places]
			value, length = value*scale+float64(parseDigits(word, places)), length+1+places
			if places == 8 {
				word = binary.LittleEndian.Uint64(text[length:])
				places = countDigits(word)
				value, length = value*powersOfTen[places]+float64(parseDigits(word, places)), length+places
				scale *= powersOfTen[places]
			}
			value /= scale
		case length == 8:
			word = binary.LittleEndian.Uint64(text[8:])
			more := countDigits(word)
			value, length = value*powersOfTen[more]+float64(parseDigits(word, more)), 8+more
		case length > 0:
		case uint32(word) == null:
			value, length = math.NaN(), 4
		case uint32(word) == true4:
			value, length = 1, 4
		case uint32(word) == false4 && text[4] == 'e':
			length = 5
		case text[0] == '-' && text[1] == '1':
			value, length = -1, 2
		case text[0] == ' ' || text[0] == '\n':
			rest = rest[1:]
			continue
		}
		if closed = length > 0 && text[length] == ']'; !closed && (length == 0 || text[length] != ',') {
			break
		}
		values, rest = build.Append(values, value), rest[length+1:]
	}
	if s.pos = len(s.buf) - len(rest); closed {
		s.depth--
	}
	return values, closed
}

// Text is taken eight bytes at a time, as a little-endian word.
const eachByte = 0x0101010101010101

// countDigits returns how many of a word's first bytes are decimal digits.
func countDigits(word uint64) int {
	word ^= '0' * eachByte
	return bits.TrailingZeros64(((word+(0x80-10)*eachByte)|word)&(0x80*eachByte)) >> 3
}

// parseDigits joins the first count digits of a word into pairs, then fours, then one number.
func parseDigits(word uint64, count int) int64 {
	word = word & (0x0f * eachByte) << uint(64-8*count)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(word * (10000<<32 + 1) >> 32)
}

// countPlain returns how many of a word's first bytes are neither a quote nor a backslash.
func countPlain(word uint64) int {
	quotes, backslashes := word^'"'*eachByte, word^'\\'*eachByte
	return bits.TrailingZeros64(((quotes-eachByte)&^quotes|(backslashes-eachByte)&^backslashes)&(0x80*eachByte)) >> 3
}
