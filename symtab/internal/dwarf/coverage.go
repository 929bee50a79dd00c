package dwarf

import (
	"iter"
	"maps"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
)

// A codeMap tells live code from what the linker discarded but left the DWARF of.
type codeMap struct {
	// ranges are sorted and disjoint.
	ranges  []Range
	symbols *symtab.Index
}

func newCodeMap(code []Range, symbols *symtab.Index) codeMap {
	c := codeMap{symbols: symbols}
	code = slices.Clone(code)
	sort.Slice(code, func(a, b int) bool { return code[a].Start < code[b].Start })
	for _, r := range code {
		if last := len(c.ranges) - 1; last >= 0 && r.Start <= c.ranges[last].End {
			c.ranges[last].End = max(c.ranges[last].End, r.End)
		} else {
			c.ranges = appendRange(c.ranges, r.Start, r.End)
		}
	}
	return c
}

func (c *codeMap) contains(addr uint64) bool {
	low, high := 0, len(c.ranges)
	for low < high {
		if middle := (low + high) / 2; c.ranges[middle].End <= addr {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low < len(c.ranges) && c.ranges[low].Start <= addr
}

// isLive reports whether r, the extent of a function, line sequence or unit, is in the binary.
func (c *codeMap) isLive(r Range) bool {
	if !c.contains(r.Start) {
		return false
	}
	if r.Start > 1 || c.symbols.Len() == 0 {
		return true
	}
	// Firmware has real code at 0, where linkers also put the discarded. The real fits the symbols.
	_, starts := c.symbols.At(r.Start)
	last, ends := c.symbols.At(r.End - 1)
	return starts && ends && last.Start+last.Size == r.End
}

// keepLive drops the ranges that are not live, in place.
func (c *codeMap) keepLive(ranges []Range) []Range {
	live := ranges[:0]
	for _, r := range ranges {
		if c.isLive(r) {
			live = append(live, r)
		}
	}
	return live
}

// readAranges notes the live ranges of each unit that .debug_aranges lists.
func (t *table) readAranges() {
	aranges := &t.main.sections[secAranges]
	t.coverage = map[uint64][]Range{}
	for offset := uint64(0); offset < aranges.size; {
		start, end, offsetSize, err := aranges.record(offset)
		if err != nil || start == end {
			return // The units tell their own ranges, so nothing is lost.
		}
		b := aranges.buffer(start, end-start, &aranges.scratch)
		version, unit, size, segmentSize := b.U16(), b.Uint(int(offsetSize)), int(b.U8()), b.U8()
		if version == 2 && size > 0 && segmentSize == 0 {
			// Pairs are aligned to their size, from the start of the header.
			pair := uint64(2 * size)
			b.Bytes((pair - (start-offset+uint64(b.Pos))%pair) % pair)
			var ranges []Range
			for b.Left() >= 2*size {
				start := b.Uint(size)
				ranges = appendRange(ranges, start, start+b.Uint(size))
			}
			if ranges = t.code.keepLive(ranges); b.Err == nil && len(ranges) > 0 {
				t.coverage[unit] = append(t.coverage[unit], ranges...)
			}
		}
		offset = end
	}
}

// covered yields the offset and live ranges of each unit with code, in file order. It reads through
// .debug_info for those that .debug_aranges leaves out only as long as wantUnlisted says so.
func (t *table) covered(wantUnlisted func() bool) iter.Seq2[uint64, []Range] {
	return func(yield func(uint64, []Range) bool) {
		info, next := &t.main.sections[secInfo], uint64(0)
		listed := slices.Sorted(maps.Keys(t.coverage))
		for position := 0; wantUnlisted() && t.spend(1); position++ {
			offset, more := t.main.unitStart(position)
			if !more {
				break
			}
			next = offset + 1
			info.passed(offset)
			if ranges := t.unitRanges(offset); len(ranges) > 0 && !yield(offset, ranges) {
				return
			}
		}
		for _, offset := range listed {
			if offset >= next && (!t.spend(1) || !yield(offset, t.coverage[offset])) {
				return
			}
		}
	}
}

// unitRanges returns the live ranges of the unit at offset.
func (t *table) unitRanges(offset uint64) []Range {
	if ranges, known := t.coverage[offset]; known {
		return ranges
	}
	u := t.main.unitAt(offset)
	if u == nil || u.root.role != roleUnit {
		return nil
	}
	ranges := u.ranges(&u.root, nil)
	// DWARF 2 cannot say that a unit is in pieces, but its lines tell. A partial unit borrows its lines.
	if !u.root.hasCode() && (u.version < 4 || u.root.has(atLowPC)) && u.root.has(atName) && t.lines.open(u) {
		for rows := range t.lines.sequences(&t.code) {
			ranges = append(ranges, extent(rows))
		}
	}
	ranges = t.code.keepLive(ranges)
	if t.err == nil {
		t.coverage[offset] = ranges
	}
	return ranges
}
