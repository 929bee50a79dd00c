// Package jsonscan reads the JSON of large profiles as a stream, without allocating.
//
// Profiles are mostly arrays of numbers. A tokenizer costs several calls for each of them, which
// as WebAssembly is more than the browser's whole JSON.parse, so Numbers reads an array in one loop.
//
// A Scanner keeps its first error, after which every value is empty and every loop ends: readers
// read straight through and keep what came before the damage. A value of an unexpected type is
// skipped and reads as empty.
package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/symtab/input"
)

const (
	maxDepth   = 256
	maxValue   = 1 << 30
	bufferSize = 256 << 10
	// maxPreamble is how many lines, such as a shell prompt, may stand above a document.
	maxPreamble = 2

	maxDescriptions = 500_000
)

// A Scanner reads one JSON document.
type Scanner struct {
	source  io.Reader
	readErr error
	err     error

	buf []byte
	pos int
	// base is the offset of buf[0] in the text.
	base int64
	// held is the offset from which buf must be kept, or -1.
	held  int64
	depth int
	// descriptions is what CountDescription has counted.
	descriptions int

	key, unescaped []byte
}

// New returns a Scanner of the object in text, which may follow a shell prompt.
func New(text io.Reader) *Scanner {
	s := &Scanner{source: text, buf: make([]byte, 0, bufferSize), held: -1}
	s.fill()
	s.pos = objectStart(s.buf)
	return s
}

// Head returns a Scanner of the object in the start of a file. It fails where the head ends.
func Head(head input.Head) *Scanner {
	s := Bytes(head.Text)
	s.pos = objectStart(head.Text)
	return s
}

// Bytes returns a Scanner of the value in data.
func Bytes(data []byte) *Scanner { return &Scanner{buf: data, readErr: io.EOF, held: -1} }

func objectStart(text []byte) int {
	rest := bytes.TrimLeft(text, " \t\r\n")
	for range maxPreamble + 1 {
		if len(rest) > 0 && rest[0] == '{' {
			return len(text) - len(rest)
		}
		line, after, _ := bytes.Cut(rest, []byte("\n"))
		if string(bytes.TrimSpace(line)) == "[" {
			break
		}
		rest = bytes.TrimLeft(after, " \t\r\n")
	}
	return 0
}

// Err returns what stopped the Scanner, with its place.
func (s *Scanner) Err() error { return s.err }

// Offset returns how many bytes of the text have been consumed.
func (s *Scanner) Offset() int64 { return s.base + int64(s.pos) }

// Fail stops the Scanner, unless it has stopped already.
func (s *Scanner) Fail(err error) {
	if s.err == nil {
		s.err = fmt.Errorf("at byte %d: %w", s.Offset(), err)
	}
	s.base, s.buf, s.pos, s.readErr = s.Offset(), nil, 0, io.EOF
}

// CountDescription counts a thread, process, library or category against the document's limit.
// Each takes hundreds of bytes of memory, even if its text is only {}.
func (s *Scanner) CountDescription() {
	if s.descriptions++; s.descriptions > maxDescriptions {
		s.Fail(fmt.Errorf("its threads, processes, libraries and categories are %w of 500,000", input.ErrLimit))
	}
}

// WarnOfMore warns of the documents that follow the one that was read, as they do in files that were joined.
func (s *Scanner) WarnOfMore(b *build.Builder) {
	var skipped salvage.Skipped
	// A copy reads on, since damage in what follows is no damage of the first document.
	for rest := *s; rest.Peek() == '{'; rest.Skip() {
		skipped.Record("at byte %d", rest.Offset())
	}
	skipped.Warn(b, "JSON document", "after the profile, which must be alone in its file")
}

// ErrCut means that the text ends inside the document.
var ErrCut = errors.New("the JSON is cut short")

func (s *Scanner) unexpected(want string) {
	switch {
	case s.pos < len(s.buf):
		s.Fail(fmt.Errorf("the JSON has %q where %s belongs", s.buf[s.pos:s.pos+1], want))
	case errors.Is(s.readErr, io.EOF):
		s.Fail(ErrCut)
	default:
		s.Fail(s.readErr)
	}
}

// fill reads more text, keeping what is unconsumed or held, and reports whether there was any.
func (s *Scanner) fill() bool {
	if s.readErr != nil {
		return false
	}
	from := s.pos
	if s.held >= 0 {
		from = int(s.held - s.base)
	}
	kept := s.buf[from:]
	if len(kept) >= maxValue {
		s.Fail(fmt.Errorf("a JSON value is %w of 1 GiB", input.ErrLimit))
		return false
	}
	if len(kept) > cap(s.buf)/2 {
		s.buf = make([]byte, 0, 2*cap(s.buf))
	}
	s.buf = append(s.buf[:0], kept...)
	s.base, s.pos = s.base+int64(from), s.pos-from
	for len(s.buf) < cap(s.buf) && s.readErr == nil {
		var n int
		n, s.readErr = s.source.Read(s.buf[len(s.buf):cap(s.buf)])
		s.buf = s.buf[:len(s.buf)+n]
	}
	return len(s.buf) > len(kept)
}

// Peek returns the first byte of the next value, or 0 if there is none.
func (s *Scanner) Peek() byte {
	if s.pos < len(s.buf) && s.buf[s.pos] > ' ' {
		return s.buf[s.pos]
	}
	return s.skipSpace()
}

// at reports whether c comes next with no space before it. Unlike Peek, it is small enough to be inlined.
func (s *Scanner) at(c byte) bool { return s.pos < len(s.buf) && s.buf[s.pos] == c }

func (s *Scanner) skipSpace() byte {
	for s.pos < len(s.buf) || s.fill() {
		if c := s.buf[s.pos]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
		s.pos++
	}
	return 0
}

// open enters an object or array and reports whether it has a first member.
func (s *Scanner) open(opening, closing byte) bool {
	if !s.at(opening) && s.Peek() != opening {
		s.Skip()
		return false
	}
	s.pos++
	if s.Peek() == closing {
		s.pos++
		return false
	}
	if s.depth++; s.depth > maxDepth {
		s.tooDeep()
	}
	return s.err == nil
}

func (s *Scanner) tooDeep() {
	s.Fail(fmt.Errorf("the nesting of the JSON is %w of %d", input.ErrLimit, maxDepth))
}

// next reports whether another member follows, and leaves the object or array if none does.
func (s *Scanner) next(closing byte) bool {
	if s.at(',') {
		s.pos++
		return true
	}
	switch s.Peek() {
	case ',':
		s.pos++
		return true
	case closing:
		s.pos++
		s.depth--
	default:
		s.unexpected("a comma or " + string(closing))
	}
	return false
}

// Object yields the keys of an object, each valid until the next key at any depth. A value that
// the loop's body does not read is skipped. After a break, the Scanner is of no further use.
func (s *Scanner) Object() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := s.open('{', '}'); more && s.readKey(); more = s.next('}') {
			start := s.Offset()
			if !yield(s.key) {
				return
			}
			if s.Offset() == start {
				s.Skip()
			}
		}
	}
}

func (s *Scanner) readKey() bool {
	if !s.at('"') && s.Peek() != '"' {
		s.unexpected("a key")
		return false
	}
	s.key = append(s.key[:0], s.Text()...)
	if !s.at(':') && s.Peek() != ':' {
		s.unexpected("a colon")
		return false
	}
	s.pos++
	s.Peek()
	return true
}

// Array yields the position of each element of an array, as Object yields keys.
func (s *Scanner) Array() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, more := 0, s.open('[', ']'); more; i, more = i+1, s.next(']') {
			if s.Peek() == 0 {
				s.unexpected("a value")
				return
			}
			start := s.Offset()
			if !yield(i) {
				return
			}
			if s.Offset() == start {
				s.Skip()
			}
		}
	}
}

// Capture returns the text that read consumes, valid until the next read. It is nil after damage.
func (s *Scanner) Capture(read func()) []byte {
	s.Peek()
	start, outer := s.Offset(), s.held
	if outer < 0 {
		s.held = start
	}
	read()
	s.held = outer
	if s.err != nil {
		return nil
	}
	return s.buf[start-s.base : s.pos]
}

// Raw returns the text of the next value, as Capture does.
func (s *Scanner) Raw() []byte { return s.Capture(s.Skip) }

// Embedded calls read with a Scanner of the next value or, if that is a string, of the JSON in it.
func (s *Scanner) Embedded(read func(*Scanner)) {
	if s.Peek() != '"' {
		read(s)
		return
	}
	text := s.Text()
	if len(text) == 0 {
		return
	}
	inner := Bytes(text)
	inner.depth, inner.descriptions = s.depth, s.descriptions
	read(inner)
	if s.descriptions = inner.descriptions; inner.err != nil {
		s.Fail(fmt.Errorf("in the string that ends here, %w", inner.err))
	}
}
