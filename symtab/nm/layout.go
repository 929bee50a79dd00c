package nm

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
)

const pageSize, largePageSize = 0x1000, 0x10000

// layout works out how an ELF file is loaded, which its listing does not state.
func (p *part) layout(moduleNames []string) symtab.Layout {
	layout := symtab.Layout{Base: p.base}
	if !p.hasBase {
		layout.Base = p.inferBase(moduleNames)
	}
	if text, ok := p.shiftedText(layout.Base); ok {
		layout.Segments, layout.Inferred = []symtab.Segment{text}, true
	}
	return layout
}

// inferBase finds the image's start from its lowest symbol. Headers and dynamic tables, which have
// no symbols, may fill many pages before that, so the addresses that linkers use come first.
func (p *part) inferBase(moduleNames []string) uint64 {
	// The value of a data symbol may be an offset in thread-local storage.
	first := slices.IndexFunc(p.symbols, func(s symbol) bool { return s.isCode() || s.letter|0x20 == 'r' })
	if first < 0 {
		return 0
	}
	lowest := p.symbols[first].address
	const lowestPrelinked, lowestFixed, headers = 0x1000_0000, 0x20_0000, 0x10_0000
	isLibrary := func(name string) bool { return strings.HasSuffix(name, ".so") || strings.Contains(name, ".so.") }
	if lowest < lowestPrelinked && (p.relocatable || slices.ContainsFunc(moduleNames, isLibrary)) {
		return 0
	}
	// These are the defaults of lld, of GNU ld and Go on 64-bit machines and on x86, and of the rest.
	for _, base := range []uint64{0x20_0000, 0x40_0000, 0x804_8000, 0x1000_0000, 0x1_0000_0000, 0x1_4000_0000} {
		if lowest-base < headers {
			return base
		}
	}
	const armBase = 0x1_0000
	switch {
	case p.program && lowest-armBase < 2*pageSize:
		return armBase
	case lowest < lowestFixed:
		return 0
	}
	return lowest &^ (pageSize - 1)
}

// shiftedText returns the code segment of a file that lld linked. lld does not pad the file between
// segments, so code lies one page above its offset, and data one page above the code's end.
// Its sign is the order: constants, then .text, then .init.
func (p *part) shiftedText(base uint64) (symtab.Segment, bool) {
	if !p.hasInit {
		return symtab.Segment{}, false
	}
	first := slices.IndexFunc(p.symbols, func(s symbol) bool { return s.letter|0x20 == 't' })
	init := slices.IndexFunc(p.symbols, func(s symbol) bool { return string(p.name(s)) == "_init" })
	if first < 0 || init <= first || p.symbols[init].address == p.symbols[first].address {
		return symtab.Segment{}, false
	}
	after := slices.IndexFunc(p.symbols[init:], func(s symbol) bool { return !s.isCode() })
	if after < 0 {
		return symtab.Segment{}, false
	}
	start, last, data := p.symbols[first].address, p.symbols[init].address, p.symbols[init+after].address
	page, end := uint64(pageSize), data
	switch {
	case data-last > largePageSize:
		page, end = largePageSize, data-largePageSize
	case data-last > pageSize:
		end = data - pageSize
	case data%pageSize != 0: // Only code that ends with its page leaves no gap.
		return symtab.Segment{}, false
	}
	return symtab.Segment{Address: start, Offset: start - base - page, Size: end - start, Executable: true}, start > base && start-base > page
}
