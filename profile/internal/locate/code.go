package locate

import "github.com/symdrop/symdrop/symtab"

// SymbolAt returns the symbol that covers an address, from the richest file that names one. Unlike Symbols, it merges nothing.
func (t *Table) SymbolAt(address uint64) symtab.Symbol {
	for part := range t.parts {
		index, _ := part.Symbols() // Damage is among the notes.
		if symbol, _ := index.At(address - t.shift(part)); symbol.Name != "" {
			symbol.Start += t.shift(part)
			return symbol
		}
	}
	return symtab.Symbol{}
}
