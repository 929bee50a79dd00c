package pack

import (
	"encoding/binary"
	"errors"
)

// An encoder appends the values that an excerpt's record is made of.
type encoder []byte

func (e *encoder) number(n uint64) { *e = binary.AppendUvarint(*e, n) }
func (e *encoder) count(n int)     { e.number(uint64(n)) }

func (e *encoder) text(s string) {
	e.count(len(s))
	*e = append(*e, s...)
}

func (e *encoder) texts(list []string) {
	e.count(len(list))
	for _, s := range list {
		e.text(s)
	}
}

// A decoder gives zeros from its first error on.
type decoder struct {
	data []byte
	err  error
}

func (d *decoder) fail() { d.data, d.err = nil, errors.New("its record is malformed") }

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.data = d.data[size:]
	return n
}

// count reads the length of a list whose items take at least a byte each.
func (d *decoder) count() int {
	n := d.number()
	if n > uint64(len(d.data)) {
		d.fail()
		return 0
	}
	return int(n)
}

// each reads a list. It stops at an error, so that a false length allocates nothing.
func (d *decoder) each(item func()) {
	for left := d.count(); left > 0 && d.err == nil; left-- {
		item()
	}
}

func (d *decoder) text() string {
	size := d.count()
	s := string(d.data[:size])
	d.data = d.data[size:]
	return s
}

func (d *decoder) texts() (list []string) {
	d.each(func() { list = append(list, d.text()) })
	return list
}
