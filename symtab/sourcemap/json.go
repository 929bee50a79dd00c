package sourcemap

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A decoder reads JSON that is in memory, and keeps its first error. After that it reads nothing more.
type decoder struct {
	json *jsontext.Decoder
	data []byte
	err  error
}

func newDecoder(data []byte) *decoder {
	// A source may hold any bytes, and half a surrogate pair.
	lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	return &decoder{json: jsontext.NewDecoder(bytes.NewBuffer(data), lenient...), data: data}
}

// trimGuard drops what may stand above a map: a shell's prompt, or the line ")]}'" with which a server keeps the map
// from being run as a script.
func trimGuard(data []byte) []byte {
	const mostLines = 2
	for range mostLines {
		if data = bytes.TrimLeft(data, " \t\r\n"); !bytes.HasPrefix(data, []byte("{")) && !bytes.HasPrefix(data, []byte("[")) {
			_, data, _ = bytes.Cut(data, []byte("\n"))
		}
	}
	return bytes.TrimLeft(data, " \t\r\n")
}

func (d *decoder) failf(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("at byte %d: %w", d.json.InputOffset(), fmt.Errorf(format, args...))
	}
}

func (d *decoder) check(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		d.failf("the JSON is cut short")
	} else if err != nil {
		d.failf("the JSON is malformed")
	}
}

func (d *decoder) next() jsontext.Token {
	if d.err != nil {
		return jsontext.Null
	}
	token, err := d.json.ReadToken()
	if d.check(err); err != nil {
		return jsontext.Null
	}
	return token
}

// raw returns the next value as the text spells it, without a copy.
func (d *decoder) raw() []byte {
	if d.err != nil {
		return nil
	}
	value, err := d.json.ReadValue()
	d.check(err)
	end := int(d.json.InputOffset())
	return d.data[end-len(value) : end]
}

// text reads a string. Null is the empty one.
func (d *decoder) text() string {
	token := d.next()
	if token.Kind() == jsontext.KindString {
		return token.String()
	}
	if token.Kind() != jsontext.KindNull {
		d.failf("a string should stand here")
	}
	return ""
}

func (d *decoder) count() uint32 {
	number, err := strconv.ParseFloat(string(d.raw()), 64)
	if err != nil || number < 0 || number > math.MaxInt32 || number != math.Trunc(number) {
		d.failf("a whole number from 0 up should stand here")
		return 0
	}
	return uint32(number)
}

// object calls member with each key, which must read the value.
func (d *decoder) object(member func(key string)) {
	if d.next().Kind() != jsontext.KindBeginObject {
		d.failf("an object should stand here")
	}
	for d.err == nil && d.json.PeekKind() != jsontext.KindEndObject {
		member(d.text())
	}
	d.next()
}

// array calls element for each element, which must read it. Null is the empty array.
func (d *decoder) array(element func()) {
	switch d.next().Kind() {
	case jsontext.KindNull:
		return
	case jsontext.KindBeginArray:
	default:
		d.failf("an array should stand here")
	}
	for d.err == nil && d.json.PeekKind() != jsontext.KindEndArray {
		element()
	}
	d.next()
}

// unquote returns the content of a JSON string, or "" for any other value.
func unquote(value []byte) string {
	if !bytes.HasPrefix(value, []byte(`"`)) {
		return ""
	}
	return newDecoder(value).text()
}
