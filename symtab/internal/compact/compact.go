// Package compact finds callers by Apple's compact unwind encodings, as <mach-o/compact_unwind_encoding.h> defines them.
package compact

import (
	"encoding/binary"
	"sort"

	"github.com/symdrop/symdrop/symtab/internal/rules"
)

// A Table is the section __unwind_info: a sorted index of pages, each of which gives a 32-bit encoding to ranges
// of code. Neighbours with one encoding share an entry. Its offsets count from Base.
type Table struct {
	Data []byte
	Base uint64
}

// word reads zeros past the end, which is the encoding for no rules.
func (c Table) word(at uint64) uint64 {
	if at+4 > uint64(len(c.Data)) {
		return 0
	}
	return uint64(binary.LittleEndian.Uint32(c.Data[at:]))
}

const noEnd = 1 << 32

// search returns where the last of count sorted entries lies whose first word, masked, is at most key.
// end is that word of the next entry.
func (c Table) search(first, count, size, mask, key uint64) (at, end uint64, ok bool) {
	count, end = min(count, uint64(len(c.Data))), noEnd
	after := uint64(sort.Search(int(count), func(i int) bool { return c.word(first+uint64(i)*size)&mask > key }))
	if after < count {
		end = c.word(first+after*size) & mask
	}
	return first + (after-1)*size, end, after > 0
}

// at returns the encoding for an offset, and the range that has it. A range with no rules has only its end.
func (c Table) at(offset uint64) (start, end, encoding uint64) {
	const regularPage, compressedPage, all, low24 = 2, 3, 1<<32 - 1, 1<<24 - 1
	version, common, commonCount := c.word(0), c.word(4), c.word(8)
	index, pageEnd, ok := c.search(c.word(20), c.word(24), 12, all, offset)
	pageStart, page := c.word(index), c.word(index+4)
	if version != 1 || !ok || page == 0 { // The last entry of the index only marks the end of the code.
		return 0, pageEnd, 0
	}
	entries, count := page+c.word(page+4)&0xffff, c.word(page+4)>>16
	switch c.word(page) {
	case regularPage:
		at, end, ok := c.search(entries, count, 8, all, offset)
		if ok {
			start, encoding = c.word(at), c.word(at+4)
		}
		return start, min(end, pageEnd), encoding
	case compressedPage:
		at, end, ok := c.search(entries, count, 4, low24, offset-pageStart)
		if ok {
			encodings, number := common, c.word(at)>>24
			if number >= commonCount {
				encodings, number = page+c.word(page+8)&0xffff, number-commonCount
			}
			start, encoding = pageStart+c.word(at)&low24, c.word(encodings+4*number)
		}
		return start, min(pageStart+end, pageEnd), encoding
	}
	return 0, pageEnd, 0
}

func (c Table) entry(start, end, encoding uint64) rules.Entry {
	return rules.Entry{Start: c.Base + start, Size: end - start, Data: binary.LittleEndian.AppendUint32(nil, uint32(encoding))}
}

// Find is a rules.Finder.
func (c Table) Find(address uint64) (rules.Entry, bool) {
	start, end, encoding := c.at(address - c.Base)
	return c.entry(start, end, encoding), encoding != 0
}

// Entries yields each range of code that has an encoding.
func (c Table) Entries(yield func(rules.Entry) bool) {
	// Pages that overlap in a damaged section could list more ranges than it has bytes.
	for offset, left := uint64(0), len(c.Data); offset < noEnd && left > 0; left-- {
		start, end, encoding := c.at(offset)
		if encoding != 0 && !yield(c.entry(start, end, encoding)) {
			return
		}
		offset = end
	}
}
