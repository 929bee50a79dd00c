package symidx

import (
	"slices"

	"github.com/symdrop/symdrop/symtab"
)

// A rowWriter encodes one address block at a time.
type rowWriter struct {
	// numbers counts strings from 1. The empty string is 0 and is not stored.
	numbers       map[string]uint64
	strings, rows encoder
	first, addr   uint64
	last          symtab.Location
}

func (w *rowWriter) size() int { return len(w.strings) + len(w.rows) }

func (w *rowWriter) intern(s string) uint64 {
	if s == "" {
		return 0
	}
	number, ok := w.numbers[s]
	if !ok {
		number = uint64(len(w.numbers) + 1)
		w.numbers[s] = number
		w.strings.text(s)
	}
	return number
}

func (w *rowWriter) add(addr uint64, at symtab.Location) {
	if len(w.rows) == 0 {
		w.first, w.addr = addr, addr
	}
	kept := sharedCallers(w.last.Frames, at.Frames)
	head := uint64(kept) << keptShift
	if at.Start != w.last.Start || at.Size != w.last.Size {
		head |= newBounds
	}
	if at.Label != w.last.Label {
		head |= newLabel
	}
	if !slices.Equal(at.Also, w.last.Also) {
		head |= newAlso
	}
	w.rows.number(addr - w.addr)
	w.rows.number(head)
	if head&newBounds != 0 {
		w.rows.number(addr - at.Start)
		w.rows.number(at.Size)
	}
	if head&newLabel != 0 {
		w.rows.number(w.intern(at.Label))
	}
	if head&newAlso != 0 {
		w.rows.count(len(at.Also))
		for _, name := range at.Also {
			w.rows.number(w.intern(name))
		}
	}
	added := at.Frames[:len(at.Frames)-kept]
	w.rows.count(len(added))
	for _, frame := range slices.Backward(added) {
		w.rows.number(w.intern(frame.Name))
		w.rows.number(w.intern(frame.Display)<<1 | bit(frame.Runtime))
		w.rows.number(w.intern(frame.File))
		w.rows.number(uint64(frame.Line))
	}
	w.addr, w.last = addr, at
}

// sharedCallers counts the outermost frames that two inline chains have in common.
func sharedCallers(a, b []symtab.Frame) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// finish appends the block to e and starts a new one, which owes nothing to this one.
func (w *rowWriter) finish(e encoder) encoder {
	e.count(len(w.numbers))
	e = append(append(e, w.strings...), w.rows...)
	clear(w.numbers)
	*w = rowWriter{numbers: w.numbers, strings: w.strings[:0], rows: w.rows[:0]}
	return e
}
