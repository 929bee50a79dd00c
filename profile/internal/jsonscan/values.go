package jsonscan

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Text returns the next string, valid until the next read.
func (s *Scanner) Text() []byte {
	if !s.at('"') && s.Peek() != '"' {
		s.Skip()
		return nil
	}
	quoted, escaped := s.quoted()
	if !escaped {
		return quoted[1 : len(quoted)-1]
	}
	// Half a surrogate pair or a stray byte becomes U+FFFD, which is no reason to stop.
	s.unescaped, _ = jsontext.AppendUnquote(s.unescaped[:0], quoted)
	return s.unescaped
}

// String returns a copy of the next string.
func (s *Scanner) String() string { return string(s.Text()) }

// quoted consumes a string and returns it with its quotes.
func (s *Scanner) quoted() (text []byte, escaped bool) {
	for length := 1; ; {
		rest := s.buf[s.pos:]
		for ; length < len(rest); length++ {
			for plain := 8; plain == 8 && length+8 < len(rest); length += plain {
				plain = countPlain(binary.LittleEndian.Uint64(rest[length:]))
			}
			if c := rest[length]; c == '"' {
				s.pos += length + 1
				return rest[:length+1], escaped
			} else if c == '\\' {
				escaped = true
				length++
			}
		}
		if !s.fill() {
			s.pos = len(s.buf)
			s.unexpected("a quote")
			return []byte(`""`), false
		}
	}
}

func inWord(c byte) bool {
	return c-'0' <= 9 || c|0x20-'a' <= 'z'-'a' || c == '.' || c == '-' || c == '+'
}

// word consumes a number, true, false or null.
func (s *Scanner) word() []byte {
	for length := 0; ; {
		rest := s.buf[s.pos:]
		for length < len(rest) && inWord(rest[length]) {
			length++
		}
		if length == len(rest) && s.fill() {
			continue
		}
		// A document is an object, so a word at the very end has lost its tail.
		if s.pos = min(s.pos+length, len(s.buf)); length == 0 || s.pos == len(s.buf) {
			s.unexpected("a value")
			return nil
		}
		return s.buf[s.pos-length : s.pos]
	}
}

// Skip consumes the next value. Inside it, only strings, nesting and stray bytes are checked.
func (s *Scanner) Skip() {
	switch s.Peek() {
	case '"':
		s.quoted()
	case '{', '[':
		s.skipNested()
	default:
		s.word()
	}
}

func (s *Scanner) skipNested() {
	for depth := 0; s.pos < len(s.buf) || s.fill(); {
		switch c := s.buf[s.pos]; {
		case c == '"':
			s.quoted()
			continue
		case c == '{' || c == '[':
			if depth++; s.depth+depth > maxDepth {
				s.tooDeep()
				return
			}
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				s.pos++
				return
			}
		case c < '\t' || c > '~':
			s.unexpected("a value")
			return
		}
		s.pos++
	}
	s.unexpected("a value")
}

// Number returns the next number, even in quotes; 1 for true and 0 for false; and NaN for anything else.
func (s *Scanner) Number() float64 {
	switch s.Peek() {
	case '{', '[':
		s.Skip()
	case '"':
		if text := s.Text(); len(text) > 0 && (text[0] == '-' || text[0]-'0' <= 9) {
			if value, err := strconv.ParseFloat(string(text), 64); err == nil && !math.IsInf(value, 0) {
				return value
			}
		}
	default:
		return s.parse(s.word())
	}
	return math.NaN()
}

func (s *Scanner) parse(word []byte) float64 {
	switch string(word) {
	case "true":
		return 1
	case "false":
		return 0
	case "null", "":
		return math.NaN()
	}
	value, err := strconv.ParseFloat(string(word), 64)
	if err != nil || math.IsInf(value, 0) {
		s.pos -= len(word)
		s.unexpected("a number")
		return math.NaN()
	}
	return value
}

// Int returns the next number without its fraction, or 0.
func (s *Scanner) Int() int64 {
	if value := s.Number(); math.Abs(value) < math.MaxInt64 {
		return int64(value)
	}
	return 0
}

// Uint returns the next number, even in quotes, with all of its 64 bits, or 0. A negative one wraps
// around, since some producers print addresses as signed.
func (s *Scanner) Uint() uint64 {
	quoted, word := s.Peek() == '"', s.Scalar()
	if value, err := strconv.ParseUint(string(word), 10, 64); err == nil {
		return value
	}
	if value, err := strconv.ParseInt(string(word), 10, 64); err == nil {
		return uint64(value)
	}
	if quoted {
		return 0
	}
	if value := s.parse(word); value >= 0 && value < math.MaxUint64 {
		return uint64(value)
	}
	return 0
}

// Scalar returns the next string, or the spelling of the next number.
func (s *Scanner) Scalar() []byte {
	if c := s.Peek(); c == '-' || c-'0' <= 9 {
		return s.word()
	}
	return s.Text()
}
