// Package jsonout writes JSON as a stream, and puts the commas in. Exports through jsontext.Encoder,
// which checks the grammar at each token, take a fifth longer as WebAssembly.
package jsonout

import (
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

const flushSize = 64 << 10

// A Writer keeps its first error, which Close returns.
type Writer struct {
	to    io.Writer
	buf   []byte
	comma bool
	err   error
}

// New returns a Writer of one document.
func New(to io.Writer) *Writer { return &Writer{to: to} }

// Close ends the document with a line break.
func (w *Writer) Close() error {
	w.buf = append(w.buf, '\n')
	w.flush()
	return w.err
}

func (w *Writer) flush() {
	if w.err == nil {
		_, w.err = w.to.Write(w.buf)
	}
	w.buf = w.buf[:0]
}

// begin returns the buffer, ready for a value.
func (w *Writer) begin() []byte {
	if len(w.buf) > flushSize {
		w.flush()
	}
	if w.comma {
		return append(w.buf, ',')
	}
	w.comma = true
	return w.buf
}

// Key writes a member's name. Its value must follow.
// Inlined at its hundred calls, it would enlarge the engine and save next to no time.
//
//go:noinline
func (w *Writer) Key(name string) *Writer {
	w.String(name)
	w.buf, w.comma = append(w.buf, ':'), false
	return w
}

// String writes text, with U+FFFD for each byte that is not UTF-8.
func (w *Writer) String(text string) {
	w.buf, _ = jsontext.AppendQuote(w.begin(), text) // The error only reports the replacement.
}

// Int writes a whole number.
func (w *Writer) Int(value int64) { w.buf = strconv.AppendInt(w.begin(), value, 10) }

// Number writes value, or null if JSON has no such number.
func (w *Writer) Number(value float64) {
	switch size := math.Abs(value); {
	case !(size <= math.MaxFloat64):
		w.Raw("null")
	case size < 1e15 && value == math.Trunc(value):
		w.Int(int64(value))
	default:
		w.buf = strconv.AppendFloat(w.begin(), value, 'f', -1, 64)
	}
}

// Bool writes true or false.
func (w *Writer) Bool(value bool) { w.buf = strconv.AppendBool(w.begin(), value) }

// Raw writes a value that is JSON already.
func (w *Writer) Raw(value string) { w.buf = append(w.begin(), value...) }

// Object writes the members that members writes, in braces.
func (w *Writer) Object(members func()) {
	w.buf, w.comma = append(w.begin(), '{'), false
	members()
	w.buf, w.comma = append(w.buf, '}'), true
}

// Array calls element for each position below length, in brackets.
func (w *Writer) Array(length int, element func(i int)) {
	w.buf, w.comma = append(w.begin(), '['), false
	for i := range length {
		element(i)
	}
	w.buf, w.comma = append(w.buf, ']'), true
}
