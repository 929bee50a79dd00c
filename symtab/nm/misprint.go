package nm

import (
	"cmp"
	"slices"
)

// looksDecimal reports whether there are too many different addresses for none to hold a hex letter.
func (p *part) looksDecimal() bool {
	const enough = 64
	changes := 0
	for i, s := range p.symbols {
		// A digit above 9 has bit 3 set, and bit 2 or 1.
		if s.address&(s.address<<1|s.address<<2)&0x8888888888888888 != 0 {
			return false
		}
		if i > 0 && s.address != p.symbols[i-1].address {
			changes++
		}
	}
	return changes >= enough
}

// looksSizeSorted reports whether the first column holds sizes. It needs the symbols in listed order.
// LLVM lists the linker's marks with size 0. GNU leaves those out, so its smallest value lies inside
// the file's header, where a linked file has no symbol; an object file or a firmware has one at 0.
func (p *part) looksSizeSorted() bool {
	const header, smallFunction = 0x40, 0x100
	if p.sized || len(p.symbols) == 0 {
		return false
	}
	rising := func(a, b symbol) int { return cmp.Compare(a.address, b.address) }
	falling := func(a, b symbol) int { return rising(b, a) }
	lowest := min(p.symbols[0].address, p.symbols[len(p.symbols)-1].address)
	return (p.endsAtZero || lowest > 0 && lowest < header) &&
		(slices.IsSortedFunc(p.symbols, rising) || slices.IsSortedFunc(p.symbols, falling)) &&
		slices.ContainsFunc(p.symbols, func(s symbol) bool { return s.letter|0x20 == 't' && s.address < smallFunction })
}
