package dwarf

import (
	"encoding/binary"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// An entry is one debugging information entry. One is reused for a whole walk.
type entry struct {
	abbrev
	offset uint64
	values [attributeCount]value
}

func (e *entry) has(a attribute) bool { return e.present&(1<<a) != 0 }

// get returns the zero value for an attribute that e lacks.
func (e *entry) get(a attribute) value {
	if !e.has(a) {
		return value{}
	}
	return e.values[a]
}

func (e *entry) hasCode() bool { return e.has(atRanges) || e.has(atLowPC) && e.has(atHighPC) }

// readEntry reads the entry at b into e. It returns false for the null entry that ends a list of
// children, and on damage. The usual cases make no call, since calls are slow in wasm.
func (u *unit) readEntry(b *decode.Buffer, e *entry) bool {
	e.offset = b.Origin + uint64(b.Pos)
	table, data := u.abbrevs, b.Data
	code, pos := shortULEB(data, b.Pos)
	if pos == b.Pos {
		code = b.ULEB()
		pos = b.Pos
	}
	if code-1 < uint64(len(table.dense)) {
		e.abbrev = table.dense[code-1]
	} else if b.Pos = pos; code == 0 {
		return false
	} else if a := table.sparse[code]; a != nil {
		e.abbrev = *a
	} else {
		b.Failf("abbreviation %d is not defined", code)
		return false
	}
	for i := e.from; i < e.to; i++ {
		s := &table.steps[i]
		pos += int(s.skip)
		switch hasRoom := pos+8 <= len(data); {
		case s.size > 0 && hasRoom && !b.BigEndian:
			e.values[s.attribute] = value{binary.LittleEndian.Uint64(data[pos:]) & s.constant, s.form}
			pos += int(s.size)
		case s.size == 0:
			e.values[s.attribute] = value{s.constant, s.form}
		default:
			b.MoveTo(uint64(pos))
			e.values[s.attribute] = u.readValue(b, s.form)
			data, pos = b.Data, b.Pos
		}
	}
	if pos += int(e.tail); pos > len(data) {
		b.MoveTo(uint64(pos))
		return false
	}
	b.Pos = pos
	return b.Err == nil
}

// shortULEB reads a number of one or two bytes. For a longer one, the position stays as it was.
func shortULEB(data []byte, pos int) (number uint64, next int) {
	if pos+1 >= len(data) {
		return 0, pos
	}
	if data[pos] < 0x80 {
		return uint64(data[pos]), pos + 1
	}
	if data[pos+1] < 0x80 {
		return uint64(data[pos]&0x7f) | uint64(data[pos+1])<<7, pos + 2
	}
	return 0, pos
}

// skipData moves past a run of entries that hold no code and whose end is plain to see: those with
// a fixed size and no children, and those of roles up to jumpable that link to their sibling.
// They are most of a unit.
func (u *unit) skipData(b *decode.Buffer, jumpable role) {
	dense, data, pos := u.abbrevs.dense, b.Data, b.Pos
	for {
		code, next := shortULEB(data, pos)
		if code-1 >= uint64(len(dense)) {
			break
		}
		a := &dense[code-1]
		if at := next + int(a.siblingAt); a.isPlainLeaf {
			next += int(a.tail)
		} else if a.siblingAt >= 0 && a.role <= jumpable && at+4 <= len(data) && !b.BigEndian {
			next = int(binary.LittleEndian.Uint32(data[at:])) - int(b.Origin-u.start)
		} else {
			break
		}
		if next <= pos || next > len(data) {
			break
		}
		pos = next
	}
	b.Pos = pos
}

// skipChildren follows e's link to its next sibling, and reports whether it has a usable one.
func (u *unit) skipChildren(b *decode.Buffer, e *entry) bool {
	link := e.get(atSibling)
	target := link.number + u.start - b.Origin
	if !link.form.isLocalReference() || target <= uint64(b.Pos) || target > uint64(len(b.Data)) {
		return false
	}
	b.Pos = int(target)
	return true
}
