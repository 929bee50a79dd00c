// Package cfi reads call frame information, as .eh_frame and .debug_frame hold it. It gives the
// bounds of functions, and finds a function's caller.
package cfi

import (
	"cmp"
	"iter"
	"sort"

	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/radix"
)

// A Section is the content of .eh_frame or .debug_frame.
type Section struct {
	Data []byte
	// Address is where .eh_frame is linked, since its pointers are relative to themselves.
	Address uint64
	// Debug is set for .debug_frame.
	Debug     bool
	BigEndian bool
	// AddressSize is 4 or 8.
	AddressSize int
}

// A Table is one section, indexed by link-time address. It is not safe for concurrent use.
type Table struct {
	section   Section
	functions []function
	commons   map[uint64]*common
	// rows keeps the rules of recent addresses: a recording passes the same calls again and again.
	rows map[uint64]*row
}

// A function is a frame description entry, whose own program is Data[program:end].
type function struct {
	start, size  uint64
	common       *common
	program, end int
}

// New indexes a section. The Table is never nil: after damage it holds what could be read.
func New(section Section) (*Table, error) {
	const smallEntry = 32
	t := &Table{section: section, commons: map[uint64]*common{}, functions: make([]function, 0, len(section.Data)/smallEntry)}
	var firstErr error
	for at := 0; at < len(section.Data); {
		e := t.entryAt(uint64(at))
		if e.Err != nil {
			firstErr = cmp.Or(firstErr, e.Err)
			break
		}
		at = len(e.Data)
		if e.isFunction {
			t.addFunction(&e)
			firstErr = cmp.Or(firstErr, e.Err)
		}
	}
	radix.Sort(t.functions, func(f *function) uint64 { return f.start })
	return t, firstErr
}

func (t *Table) buffer(from, end int) decode.Buffer {
	name := ".eh_frame"
	if t.section.Debug {
		name = ".debug_frame"
	}
	return decode.Buffer{Name: name, Data: t.section.Data[:end], Pos: from, BigEndian: t.section.BigEndian}
}

// Functions yields the start and size of each function, by address.
func (t *Table) Functions() iter.Seq2[uint64, uint64] {
	return func(yield func(start, size uint64) bool) {
		for _, f := range t.functions {
			if !yield(f.start, f.size) {
				return
			}
		}
	}
}

// At returns the bounds of the function that holds addr.
func (t *Table) At(addr uint64) (start, size uint64, ok bool) {
	if f := t.functionAt(addr); f != nil {
		return f.start, f.size, true
	}
	return 0, 0, false
}

func (t *Table) functionAt(addr uint64) *function {
	after := sort.Search(len(t.functions), func(i int) bool { return t.functions[i].start > addr })
	if after == 0 || addr-t.functions[after-1].start >= t.functions[after-1].size {
		return nil
	}
	return &t.functions[after-1]
}
