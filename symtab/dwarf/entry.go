package dwarf

import "github.com/symdrop/symdrop/symtab/internal/decode"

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
// children, and on damage.
func (u *unit) readEntry(b *decode.Buffer, e *entry) bool {
	e.offset = b.Origin + uint64(b.Pos)
	code, table := uleb(b), u.abbrevs
	if code-1 < uint64(len(table.dense)) {
		e.abbrev = table.dense[code-1]
	} else if code == 0 {
		return false
	} else if a := table.sparse[code]; a != nil {
		e.abbrev = *a
	} else {
		b.Failf("abbreviation %d is not defined", code)
		return false
	}
	for i := e.from; i < e.to; i++ {
		s := &table.steps[i]
		b.Bytes(uint64(s.skip))
		switch {
		case s.size > 0:
			e.values[s.attribute] = value{b.Uint(int(s.size)), s.form}
		case s.size == 0:
			e.values[s.attribute] = value{s.constant, s.form}
		default:
			e.values[s.attribute] = u.readValue(b, s.form)
		}
	}
	b.Bytes(uint64(e.tail))
	return b.Err == nil
}

// uleb is Buffer.ULEB with a short cut for the usual single byte.
func uleb(b *decode.Buffer) uint64 {
	if pos := b.Pos; uint(pos) < uint(len(b.Data)) && b.Data[pos] < 0x80 {
		b.Pos++
		return uint64(b.Data[pos])
	}
	return b.ULEB()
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
