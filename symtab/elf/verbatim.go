package elf

import (
	"cmp"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/verbatim"
)

// Verbatim implements verbatim.Table.
func (t *table) Verbatim() verbatim.File {
	v := dwarf.Verbatim(t.Table)
	for _, s := range t.file.sections {
		v.Sections = append(v.Sections, verbatim.Section{Name: s.name, Address: s.address, Size: s.size, Allocated: s.flags&flagAlloc != 0})
	}
	v.Symbols = t.file.verbatimSymbols
	return v
}

func (f *file) verbatimSymbols() []verbatim.Symbol {
	const visibilityHidden = 2
	table, _ := f.symbolTable(cmp.Or(f.ofKind(sectionSymtab), f.ofKind(sectionDynsym))) // What is damaged has no symbols.
	names := string(table.names)
	symbols := make([]verbatim.Symbol, 0, table.count())
	for number := uint64(1); number < table.count(); number++ {
		s := table.at(number)
		rest := names[min(uint64(s.nameAt), uint64(len(names))):]
		name, _, _ := strings.Cut(rest[:min(len(rest), symtab.MaxName)], "\x00")
		v := verbatim.Symbol{Name: name, Address: s.value, Size: s.size, Type: s.info & 0xf}
		v.Local, v.Hidden = s.info>>4 == bindLocal, s.other&3 == visibilityHidden
		if home := f.sectionAt(uint32(s.section)); home != nil && s.section < firstReservedIndex {
			v.Section, v.Address = s.section, v.Address+f.loadAddress(home)
		}
		if v.Type == symbolFunction && (f.machine == machineARM || f.machine == machineMIPS) {
			v.Address &^= 1 // The bit selects the instruction set.
		}
		symbols = append(symbols, v)
	}
	return symbols
}
