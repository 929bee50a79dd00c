package standin

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/verbatim"
)

// The types of ELF symbol.
const (
	typeNone     = 0
	typeObject   = 1
	typeFunction = 2
	typeSection  = 3
	typeFile     = 4
	typeTLS      = 6
	typeIndirect = 10
)

// A symbol is one that a tool may name an address by.
type symbol struct {
	*verbatim.Symbol
	// file is the source file that the symbol table puts it in.
	file string
	// rank decides among symbols of one address and size: the highest gives the name.
	rank int
}

// symbols returns a part's symbols in the file's order. Formats other than ELF give their functions.
func (p *part) symbols() (symbols []verbatim.Symbol) {
	if p.Symbols != nil {
		return p.Symbols()
	}
	index, _ := p.table.Symbols() // What is damaged has no symbols.
	for s := range index.All() {
		if s.Name != "" && s.Kind != symtab.Label && (len(symbols) == 0 || symbols[len(symbols)-1].Address != s.Start) {
			symbols = append(symbols, verbatim.Symbol{Name: s.Name, Address: s.Start, Size: s.Size, Section: 1, Type: typeFunction})
		}
	}
	return symbols
}

// isMappingSymbol tells the marks of code and data that ARM and RISC-V put among the symbols.
func isMappingSymbol(name, arch string) bool {
	return strings.HasPrefix(name, "$") && (strings.HasPrefix(arch, "arm") || strings.HasPrefix(arch, "riscv"))
}

func sortSymbols(symbols []symbol) {
	slices.SortFunc(symbols, func(a, b symbol) int {
		if a.Address != b.Address {
			return cmp.Compare(a.Address, b.Address)
		}
		return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.rank, b.rank))
	})
}

// lastUpTo returns the last of the sorted symbols that starts at or before an address.
func lastUpTo(symbols []symbol, addr uint64) (symbol, bool) {
	if at := sort.Search(len(symbols), func(i int) bool { return symbols[i].Address > addr }); at > 0 {
		return symbols[at-1], true
	}
	return symbol{}, false
}
