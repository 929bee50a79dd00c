package dwarf

import (
	"slices"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// The kinds of entry in a DWARF 5 location list. GNU's split DWARF 4 has the first four.
const (
	locationEnd = iota
	locationBaseIndex
	locationStartIndexEndIndex
	locationStartIndexLength
	locationOffsetPair
	locationDefault
	locationBase
	locationStartEnd
	locationStartLength
	locationGNUViewPair
)

// ExpressionAt returns the expression that a location attribute has for the code at addr.
// It is empty where the value exists nowhere.
func (v Value) ExpressionAt(addr uint64) (code []byte) {
	if v.block != nil || !v.Exists() {
		return v.block
	}
	u := v.Owner.unit
	id, offset := u.locationList(v.value)
	base := u.address(u.home.root.get(atLowPC))
	if !u.spend(1) || !u.ok(u.sections[id].decode(offset, func(b *decode.Buffer) {
		if u.version < 5 && u.home == u {
			code = u.searchLocationPairs(b, base, addr)
		} else {
			code = u.searchLocationList(b, base, addr)
		}
	})) {
		return nil
	}
	return slices.Clone(code)
}

func (u *unit) locationList(list value) (sectionID, uint64) {
	switch {
	case u.version < 5:
		return secLoc, u.part.locations + list.number
	case list.form != formLoclistx:
		return secLoclists, u.part.locations + list.number
	}
	base := reference{u, u.first}.read().Own(attrLoclistsBase).number
	if u.home != u {
		base = u.part.locations + 4 + 2*uint64(u.offsetSize) // Past the table's header.
	}
	offset, err := u.sections[secLoclists].uint(base+list.number*uint64(u.offsetSize), u.offsetSize)
	if !u.ok(err) {
		return secLoclists, tombstone
	}
	return secLoclists, base + offset
}

// searchLocationPairs reads a list of DWARF 2 to 4.
func (u *unit) searchLocationPairs(b *decode.Buffer, base, addr uint64) []byte {
	size := int(u.addrSize)
	for u.spend(1) {
		switch start, end := b.Uint(size), b.Uint(size); {
		case start == 0 && end == 0:
			return nil
		case start == tombstone>>(64-8*size):
			base = end
		default:
			if code := b.Bytes(b.Uint(2)); base+start <= addr && addr < base+end {
				return code
			}
		}
	}
	return nil
}

// searchLocationList reads a list of DWARF 5 or of split DWARF 4, whose lengths have fixed sizes.
func (u *unit) searchLocationList(b *decode.Buffer, base, addr uint64) (fallback []byte) {
	length := func(sizeBefore5 int) uint64 {
		if u.version < 5 {
			return b.Uint(sizeBefore5)
		}
		return b.ULEB()
	}
	for size := int(u.addrSize); u.spend(1); {
		var r Range
		switch kind := b.U8(); kind {
		case locationEnd:
			return fallback
		case locationBaseIndex:
			base = u.readIndexedAddress(b)
			continue
		case locationBase:
			base = b.Uint(size)
			continue
		case locationDefault:
			fallback = b.Bytes(length(2))
			continue
		case locationGNUViewPair:
			_, _ = b.ULEB(), b.ULEB()
			continue
		case locationStartIndexEndIndex:
			r = Range{u.readIndexedAddress(b), u.readIndexedAddress(b)}
		case locationStartIndexLength:
			r.Start = u.readIndexedAddress(b)
			r.End = r.Start + length(4)
		case locationOffsetPair:
			r = Range{base + b.ULEB(), base + b.ULEB()}
		case locationStartEnd:
			r = Range{b.Uint(size), b.Uint(size)}
		case locationStartLength:
			r.Start = b.Uint(size)
			r.End = r.Start + b.ULEB()
		default:
			b.Failf("location list entry %#x is unknown", kind)
		}
		if code := b.Bytes(length(2)); r.Start <= addr && addr < r.End {
			return code
		}
	}
	return nil
}
