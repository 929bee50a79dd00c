// Package jsonslabs reads a JsonSlabs container (.jslb) as the JSON text that it stands for.
//
// A container is a table of slabs, each JSON or an array of little-endian numbers. One JSON slab is
// the root, and an object {"$s":N} in any of them stands for slab N. The format is described in
// FORMAT.md of github.com/mstange/json-slabs.
package jsonslabs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

const (
	magic      = "\xdc\xdfJSLB\x01\x00"
	headerSize = 20
	entrySize  = 12
	// maxReuse bounds the bytes that placeholders may bring in, as a multiple of the container's size.
	// Writers use each slab once, and without a bound a slab could hold itself.
	maxReuse = 4
	// chunkSize is how much text is made at a time.
	chunkSize = 32 << 10
)

// The types of slab, in the order of their numbers.
const (
	typeInt8 = iota
	typeUint8
	typeInt16
	typeUint16
	typeInt32
	typeUint32
	typeFloat32
	typeFloat64
	typeInt64
	typeUint64
	typeJSON
)

var elementSizes = [...]int{1, 1, 2, 2, 4, 4, 4, 8, 8, 8, typeJSON: 1}

// Sniff reports whether a file that starts with head is a container.
func Sniff(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

type slab struct {
	kind uint32
	data []byte
}

type reader struct {
	container []byte
	count     uint64
	// open holds the unread rest of each slab that is being expanded, the innermost last.
	open []slab
	// text is what has been made and not yet read. It lies in the container or in numbers.
	text, numbers []byte
	budget        int64
}

// Open returns the JSON text of a container.
func Open(container []byte) (io.Reader, error) {
	if len(container) < headerSize {
		return nil, errors.New("the .jslb container is cut short in its header")
	}
	if version := binary.LittleEndian.Uint32(container[8:]); version != 1 {
		return nil, fmt.Errorf("the .jslb container is of version %d, and only version 1 is known; save the profile as JSON, or update symdrop", version)
	}
	r := &reader{container: container, count: uint64(binary.LittleEndian.Uint32(container[12:])), budget: maxReuse * int64(len(container))}
	if headerSize+entrySize*r.count > uint64(len(container)) {
		return nil, errors.New("the .jslb container is cut short in its table of slabs")
	}
	for index := range r.count {
		if _, err := r.slab(index); err != nil {
			return nil, err
		}
	}
	return r, r.enter(uint64(binary.LittleEndian.Uint32(container[16:])))
}

func (r *reader) slab(index uint64) (slab, error) {
	if index >= r.count {
		return slab{}, fmt.Errorf("the .jslb container names slab %d and has only %d", index, r.count)
	}
	entry := r.container[headerSize+entrySize*index:]
	kind, start, length := binary.LittleEndian.Uint32(entry), uint64(binary.LittleEndian.Uint32(entry[4:])), uint64(binary.LittleEndian.Uint32(entry[8:]))
	switch {
	case kind > typeJSON:
		return slab{}, fmt.Errorf("slab %d of the .jslb container has the unknown type %d", index, kind)
	case start+length > uint64(len(r.container)):
		return slab{}, fmt.Errorf("the .jslb container is cut short: it has %d bytes, and slab %d ends at %d", len(r.container), index, start+length)
	case length%uint64(elementSizes[kind]) != 0:
		return slab{}, fmt.Errorf("slab %d of the .jslb container ends inside a number", index)
	}
	return slab{kind, r.container[start : start+length]}, nil
}

func (r *reader) enter(index uint64) error {
	s, err := r.slab(index)
	if err != nil {
		return err
	}
	if r.budget -= int64(len(s.data)); r.budget < 0 {
		return fmt.Errorf("slab %d of the .jslb container holds itself, or is used too many times", index)
	}
	if r.open = append(r.open, s); s.kind != typeJSON {
		r.text = []byte("[")
	}
	return nil
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.text) == 0 {
		if len(r.open) == 0 {
			return 0, io.EOF
		}
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.text)
	r.text = r.text[n:]
	return n, nil
}

// advance makes the next piece of text, or enters the slab that the next placeholder names.
func (r *reader) advance() error {
	s := &r.open[len(r.open)-1]
	if s.kind != typeJSON {
		r.numbers = s.appendNumbers(r.numbers[:0])
		r.text = r.numbers
	} else if start, end, index := findPlaceholder(s.data); start == 0 && end > 0 {
		s.data = s.data[end:]
		return r.enter(index)
	} else {
		r.text, s.data = s.data[:start], s.data[start:]
	}
	if len(s.data) == 0 {
		r.open = r.open[:len(r.open)-1]
	}
	return nil
}

// findPlaceholder returns the bounds of the first {"$s":N} in text, and N. With none, both bounds are
// the end of text. No string can hold this shape, since a quote in a string follows a backslash.
func findPlaceholder(text []byte) (start, end int, index uint64) {
	const key, space = `"$s"`, " \t\r\n"
	for at := 0; ; at += len(key) {
		next := bytes.Index(text[at:], []byte(key))
		if next < 0 {
			return len(text), len(text), 0
		}
		at += next
		before, opened := bytes.CutSuffix(bytes.TrimRight(text[:at], space), []byte("{"))
		value, isKey := bytes.CutPrefix(bytes.TrimLeft(text[at+len(key):], space), []byte(":"))
		value = bytes.TrimLeft(value, space)
		afterDigits := bytes.TrimLeft(value, "0123456789")
		after, closed := bytes.CutPrefix(bytes.TrimLeft(afterDigits, space), []byte("}"))
		if index, err := strconv.ParseUint(string(value[:len(value)-len(afterDigits)]), 10, 64); opened && isKey && closed && err == nil {
			return len(before), len(text) - len(after), index
		}
	}
}

// appendNumbers consumes a chunk of an array, and closes the array after its last number.
func (s *slab) appendNumbers(text []byte) []byte {
	for len(s.data) > 0 && len(text) < chunkSize {
		text = appendNumber(text, s.kind, s.data)
		if s.data = s.data[elementSizes[s.kind]:]; len(s.data) > 0 {
			text = append(text, ',')
		}
	}
	if len(s.data) == 0 {
		text = append(text, ']')
	}
	return text
}

func appendNumber(text []byte, kind uint32, data []byte) []byte {
	le := binary.LittleEndian
	var whole int64
	switch kind {
	case typeInt8:
		whole = int64(int8(data[0]))
	case typeUint8:
		whole = int64(data[0])
	case typeInt16:
		whole = int64(int16(le.Uint16(data)))
	case typeUint16:
		whole = int64(le.Uint16(data))
	case typeInt32:
		whole = int64(int32(le.Uint32(data)))
	case typeUint32:
		whole = int64(le.Uint32(data))
	case typeInt64:
		whole = int64(le.Uint64(data))
	case typeUint64:
		return strconv.AppendUint(text, le.Uint64(data), 10)
	case typeFloat32:
		return appendFloat(text, float64(math.Float32frombits(le.Uint32(data))))
	case typeFloat64:
		return appendFloat(text, math.Float64frombits(le.Uint64(data)))
	}
	return strconv.AppendInt(text, whole, 10)
}

// appendFloat writes null for what JSON cannot hold, as JSON.stringify does.
func appendFloat(text []byte, value float64) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return append(text, "null"...)
	}
	return strconv.AppendFloat(text, value, 'f', -1, 64)
}
