package dwarf

import (
	"errors"
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A reader holds what has been read of one File: a binary's own, its supplement or a split file.
type reader struct {
	*effort
	file     *File
	sections [sectionCount]section
	abbrevs  map[abbrevKey]*abbrevTable
	// spareAbbrevs is parsed into, so that each kept table is allocated once, at its true size.
	spareAbbrevs abbrevTable
	units        map[uint64]*unit
	// starts holds the offsets of the first units, then the end of the last of them.
	starts []uint64

	supplement       *reader
	soughtSupplement bool
}

type abbrevKey struct {
	offset uint64
	encoding
}

func newReader(f *File, e *effort) *reader {
	r := &reader{effort: e, file: f, abbrevs: map[abbrevKey]*abbrevTable{}, units: map[uint64]*unit{}, starts: []uint64{0}}
	for id, source := range f.sections {
		r.sections[id] = newSection(sectionNames[id], source, f.BigEndian)
		e.widen(min(r.sections[id].size, maxRatio*uint64(source.File.Size)))
	}
	return r
}

func (r *reader) abbrevsAt(offset uint64, e encoding) (*abbrevTable, error) {
	key := abbrevKey{offset, e}
	if table := r.abbrevs[key]; table != nil {
		return table, nil
	}
	spare := &r.spareAbbrevs
	err := r.sections[secAbbrev].decode(offset, func(b *decode.Buffer) {
		size := len(b.Data)
		if spare.parse(b, e); b.Err == nil {
			size = b.Pos
		}
		r.spend(4 * size)
	})
	if err != nil {
		return nil, err
	}
	r.abbrevs[key] = &abbrevTable{slices.Clone(spare.dense), spare.sparse, slices.Clone(spare.steps)}
	return r.abbrevs[key], nil
}

// unitAt returns the unit whose header is at offset, or nil after reporting damage.
func (r *reader) unitAt(offset uint64) *unit {
	u, known := r.units[offset]
	if !known {
		u = &unit{reader: r, start: offset}
		if !r.ok(u.parse(contribution{})) {
			return nil
		}
		r.units[offset] = u
	}
	return u
}

// unitStart returns the offset of the unit with this position in the section, if there is one.
func (r *reader) unitStart(position int) (uint64, bool) {
	info := &r.sections[secInfo]
	for position+1 >= len(r.starts) {
		last := r.starts[len(r.starts)-1]
		if last >= info.size {
			return 0, false
		}
		start, end, _, err := info.record(last)
		if !r.ok(err) || start == end { // Zeros pad the section.
			return 0, false
		}
		r.starts = append(r.starts, end)
	}
	return r.starts[position], true
}

// unitHolding returns the unit that holds the entry at offset, or nil after reporting damage.
func (r *reader) unitHolding(offset uint64) *unit {
	for offset >= r.starts[len(r.starts)-1] {
		if _, more := r.unitStart(len(r.starts) - 1); !more {
			r.ok(fmt.Errorf(".debug_info: a reference to offset %#x is past the last unit", offset))
			return nil
		}
	}
	after, _ := slices.BinarySearch(r.starts, offset+1)
	return r.unitAt(r.starts[after-1])
}

// supplementary returns the reader of the dwz file, or nil if that is absent.
func (r *reader) supplementary() *reader {
	if !r.soughtSupplement && r.file.Supplement != nil {
		r.soughtSupplement = true
		if f := r.file.Supplement(); f != nil {
			r.supplement = newReader(f, r.effort)
		}
	}
	return r.supplement
}

// An effort is the state of one call to a table: its first error, and how much more it may do.
// Entries can share lists and tables, so without a bound a small file could ask for quadratic work.
type effort struct {
	err error
	// allowance grows with the size of the sections; left is what remains of it in this call.
	allowance, left int64
}

func (e *effort) widen(bytes uint64) {
	more := int64(16 * min(bytes, 1<<40))
	e.allowance, e.left = e.allowance+more, e.left+more
}

func (e *effort) begin(addresses int) {
	e.err, e.left = nil, 1<<24+e.allowance+4*maxInlineDepth*int64(addresses)
}

// spend accounts for work, in bytes or steps, and reports whether more may be done.
func (e *effort) spend(work int) bool {
	if e.left -= int64(work); e.left < 0 {
		e.exhausted()
	}
	return e.left >= 0
}

func (e *effort) exhausted() {
	if e.err == nil {
		e.err = fmt.Errorf("the DWARF refers to the same data so often that it is %w on work for its size", input.ErrLimit)
	}
}

// ok reports whether err is nil, and keeps the first that is not.
func (e *effort) ok(err error) bool {
	if err != nil {
		e.left -= 256 // Damage is slow to describe, and there may be no end of it.
		if e.err == nil {
			e.err = err
		}
	}
	return err == nil
}

func isRefusal(err error) bool { return errors.Is(err, input.ErrLimit) }
