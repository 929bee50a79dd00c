package jsonscan

import (
	"math"
	"slices"
)

// maxDigits is how many decimal digits always fit in an int64.
const maxDigits = 18

var powersOfTen = [maxDigits + 1]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// Numbers appends the elements of an array to values, each as Number gives it, though one of more
// than 15 digits may be off in its last bit. If object is not nil, it reads each element that is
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
			values = append(values, value)
		}
	}
	return values
}

// plainNumbers consumes elements for as long as they are nulls, booleans or short decimals that lie
// whole in the buffer, each with its comma. It calls nothing, so its variables stay in registers.
func (s *Scanner) plainNumbers(values []float64) (_ []float64, closed bool) {
	buf, pos := s.buf, s.pos
	for !closed {
		i := pos
		for i < len(buf) && (buf[i] == ' ' || buf[i] == '\n' || buf[i] == '\r' || buf[i] == '\t') {
			i++
		}
		if len(buf)-i < 32 {
			break
		}
		text := (*[32]byte)(buf[i:])
		value, length := 0.0, 0
		switch c := text[0]; {
		case c-'0' <= 9 || c == '-' && text[1]-'0' <= 9:
			var digits int64
			point := 0
			if c == '-' {
				length++
			}
			for ; length < maxDigits; length++ {
				if digit := text[length] - '0'; digit <= 9 {
					digits = digits*10 + int64(digit)
				} else if text[length] == '.' && point == 0 {
					point = length + 1
				} else {
					break
				}
			}
			if value = float64(digits); point > 0 {
				value /= powersOfTen[length-point]
			}
			if c == '-' {
				value = -value
			}
		case string(text[:4]) == "null":
			value, length = math.NaN(), 4
		case string(text[:4]) == "true":
			value, length = 1, 4
		case string(text[:5]) == "false":
			length = 5
		}
		if closed = length > 0 && text[length] == ']'; !closed && (length == 0 || text[length] != ',') {
			break
		}
		values = Append(values, value)
		pos = i + length + 1
	}
	if s.pos = pos; closed {
		s.depth--
	}
	return values, closed
}

// Append is append that doubles a full slice. The built-in grows a large one by a quarter, and
// so copies a column of unknown length five times over.
func Append[T any](values []T, value T) []T {
	if len(values) == cap(values) {
		values = slices.Grow(values, len(values)+1)
	}
	return append(values, value)
}
