package unwind

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/ranges"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// An addressSpace is a profile.Space after the first of its mappings were made.
type addressSpace struct {
	*ranges.Map[profile.Mapping]
	mapped int32
}

// spaceOf returns the address space as a capture saw it. Captures come in order of time, so this seldom starts again.
func (w *walker) spaceOf(c *profile.Capture) *addressSpace {
	space, mappings := w.spaces[c.Space], w.P.Spaces[c.Space].Mappings
	if space == nil || space.mapped > c.Mapped {
		space = &addressSpace{}
		w.spaces[c.Space] = space
	}
	for ; space.mapped < c.Mapped && int(space.mapped) < len(mappings); space.mapped++ {
		next := &mappings[space.mapped]
		space.Map = space.With(next.Start, next.End, next)
	}
	return space
}

// codeAt returns the mapping that holds an address, unless it is known not to be executable.
func (w *walker) codeAt(address uint64) *profile.Mapping {
	if m := w.space.At(address); m != nil && (m.Perms == "" || strings.Contains(m.Perms, "x")) {
		return m
	}
	return nil
}

// moduleFiles is what a module's files can tell. Any part may be nil.
type moduleFiles struct {
	table    symtab.Table
	unwinder machine.Unwinder
	code     machine.Code
	layout   symtab.Layout
	symbols  *symtab.Index
}

func (w *walker) filesOf(id profile.ModuleID) *moduleFiles {
	files := w.files[id]
	if files == nil {
		files = &moduleFiles{}
		if w.hasFile(id) || !w.P.Modules[id].ID.IsZero() { // There may be a copy of the vDSO.
			files.table = w.tableOf(w.P.Modules[id])
		}
		if files.table != nil {
			files.unwinder, _ = files.table.(machine.Unwinder)
			files.code, _ = files.table.(machine.Code)
			files.layout = files.table.Layout()
		}
		w.files[id] = files
	}
	return files
}

func (f *moduleFiles) isMissing() bool { return len(f.layout.Segments) == 0 && f.index().Len() == 0 }

func (f *moduleFiles) index() *symtab.Index {
	if f.table == nil {
		return new(symtab.Index)
	}
	if f.symbols == nil {
		f.symbols, _ = f.table.Symbols() // Damage is among the table's notes.
	}
	return f.symbols
}

// hasFile is false for generated code.
func (w *walker) hasFile(id profile.ModuleID) bool { return id != 0 && w.P.Modules[id].NoFile == "" }

func (w *walker) hasFileAt(address uint64) bool {
	m := w.codeAt(address)
	return m != nil && w.hasFile(m.Module)
}

// linkAddress returns the address that a module's table takes for a process address in one of its mappings.
func (f *moduleFiles) linkAddress(m *profile.Mapping, address uint64) (uint64, bool) {
	address += m.Offset - m.Start
	switch m.Kind {
	case profile.FileOffset:
		return f.layout.Address(address)
	case profile.RelativeAddress:
		return address + f.layout.Base, f.table != nil
	}
	return address, m.Kind == profile.LinkAddress && f.table != nil
}

// readCode fills p from a process address, out of the module's file or else the captured memory.
func (w *walker) readCode(address uint64, p []byte) bool {
	if w.readFromFile(address, p) {
		return true
	}
	for i := range p {
		value, ok := w.memory.Memory.Word(address+uint64(i), 1)
		if p[i] = byte(value); !ok {
			return false
		}
	}
	return true
}

func (w *walker) readFromFile(address uint64, p []byte) bool {
	m := w.codeAt(address)
	if m == nil {
		return false
	}
	files := w.filesOf(m.Module)
	linked, ok := files.linkAddress(m, address)
	return ok && files.code != nil && files.code.ReadCode(linked, p) == len(p)
}

// functionAt returns the symbol that holds a process address, with its start as a process address.
func (w *walker) functionAt(address uint64) (symtab.Symbol, bool) {
	m := w.codeAt(address)
	if m == nil {
		return symtab.Symbol{}, false
	}
	files := w.filesOf(m.Module)
	linked, ok := files.linkAddress(m, address)
	if !ok {
		return symtab.Symbol{}, false
	}
	symbol, ok := files.index().At(linked)
	if !ok {
		// The unwind rules of a stripped binary still give the bounds.
		found, _ := files.table.Lookup([]uint64{linked})
		symbol = symtab.Symbol{Start: found[0].Start, Size: found[0].Size}
		if symbol.Size == 0 {
			return symtab.Symbol{}, false
		}
	}
	symbol.Start += address - linked
	return symbol, true
}

// A watchedMemory remembers whether a step wanted memory that was not captured.
type watchedMemory struct {
	machine.Memory
	missed bool
}

func (m *watchedMemory) Word(address uint64, size int) (uint64, bool) {
	word, ok := m.Memory.Word(address, size)
	m.missed = m.missed || !ok
	return word, ok
}

// noMemory is that of a capture which has only registers.
type noMemory struct{}

func (noMemory) Word(uint64, int) (uint64, bool) { return 0, false }
