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

// Slot returns the linkage name of the symbol whose address the loader puts in a slot of the global offset table, or "".
func (t *Table) Slot(address uint64) string {
	for part := range t.parts {
		got, ok := part.table.(interface {
			Slot(address uint64) (name string, target uint64)
		})
		if !ok {
			continue
		}
		if name, target := got.Slot(address - t.shift(part)); name != "" {
			return name
		} else if symbol := t.SymbolAt(target); target != 0 && symbol.Start == target {
			return symbol.Name
		}
	}
	return ""
}
