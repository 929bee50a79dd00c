package dwarf

import "github.com/symdrop/symdrop/symtab/internal/decode"

// The kinds of entry in a DWARF 5 range list.
const (
	rangeEnd = iota
	rangeBaseIndex
	rangeStartIndexEndIndex
	rangeStartIndexLength
	rangeOffsetPair
	rangeBase
	rangeStartEnd
	rangeStartLength
)

// ranges returns the addresses that e covers, in the room of into. None is empty.
func (u *unit) ranges(e *entry, into []Range) []Range {
	into = into[:0]
	switch {
	case e.has(atRanges):
		id, offset := u.rangeList(e)
		from := u.reader
		if id == secRanges {
			from = u.home.reader
		}
		base := u.address(u.home.root.get(atLowPC))
		if !u.spend(1) {
			break
		}
		err := from.sections[id].decode(offset, func(b *decode.Buffer) {
			if id == secRanges {
				into = u.readRangePairs(b, base, into[:0])
			} else {
				into = u.readRangeList(b, base, into[:0])
			}
		})
		if !u.ok(err) {
			return into[:0]
		}
	case e.hasCode():
		low, high := u.address(e.get(atLowPC)), e.get(atHighPC)
		if high.form.isAddress() {
			return appendRange(into, low, u.address(high))
		}
		return appendRange(into, low, low+high.number)
	}
	return into
}

func appendRange(ranges []Range, start, end uint64) []Range {
	if start >= end {
		return ranges
	}
	return append(ranges, Range{start, end})
}

// rangeList returns where e's list of ranges lies.
func (u *unit) rangeList(e *entry) (sectionID, uint64) {
	list, isSplit := e.get(atRanges), u.home != u
	switch {
	case u.version < 5 && isSplit:
		return secRanges, u.home.root.get(atGNURangesBase).number + list.number
	case u.version < 5:
		return secRanges, list.number
	case list.form != formRnglistx:
		return secRnglists, u.part.rnglists + list.number
	}
	base := u.root.get(atRnglistsBase).number
	if isSplit {
		base = u.part.rnglists + 4 + 2*uint64(u.offsetSize) // Past the table's header.
	}
	offset, err := u.sections[secRnglists].uint(base+list.number*uint64(u.offsetSize), u.offsetSize)
	if !u.ok(err) {
		return secRnglists, tombstone
	}
	return secRnglists, base + offset
}

// readRangePairs reads a list of DWARF 2 to 4.
func (u *unit) readRangePairs(b *decode.Buffer, base uint64, into []Range) []Range {
	size := int(u.addrSize)
	selectsBase := tombstone >> (64 - 8*size)
	for u.spend(1) {
		switch start, end := b.Uint(size), b.Uint(size); {
		case start == 0 && end == 0:
			return into
		case start == selectsBase:
			base = end
		case base < selectsBase-1:
			into = appendRange(into, base+start, base+end)
		}
	}
	return into
}

// readRangeList reads a list of DWARF 5.
func (u *unit) readRangeList(b *decode.Buffer, base uint64, into []Range) []Range {
	size := int(u.addrSize)
	for u.spend(1) {
		switch kind := b.U8(); kind {
		case rangeEnd:
			return into
		case rangeBaseIndex:
			base = u.readIndexedAddress(b)
		case rangeStartIndexEndIndex:
			into = appendRange(into, u.readIndexedAddress(b), u.readIndexedAddress(b))
		case rangeStartIndexLength:
			start := u.readIndexedAddress(b)
			into = appendRange(into, start, start+b.ULEB())
		case rangeOffsetPair:
			if start, end := b.ULEB(), b.ULEB(); base != tombstone>>(64-8*size) {
				into = appendRange(into, base+start, base+end)
			}
		case rangeBase:
			base = b.Uint(size)
		case rangeStartEnd:
			into = appendRange(into, b.Uint(size), b.Uint(size))
		case rangeStartLength:
			start := b.Uint(size)
			into = appendRange(into, start, start+b.ULEB())
		default:
			b.Failf("range list entry %#x is unknown", kind)
		}
	}
	return into
}

func (u *unit) readIndexedAddress(b *decode.Buffer) uint64 {
	index := b.ULEB()
	if b.Err != nil {
		return tombstone
	}
	return u.indexedAddress(index)
}
