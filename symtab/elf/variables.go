package elf

import (
	"cmp"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/radix"
	"github.com/symdrop/symdrop/symtab/internal/variables"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Variables implements machine.Inspector.
func (t *table) Variables(stack []machine.Frame, process machine.Process) ([][]machine.Variable, error) {
	if len(stack) == 0 || t.file.arch() != stack[0].Registers.Arch.Name || t.file.bigEndian {
		return nil, nil
	}
	return variables.Read(t.Table, stack, process)
}

// staticData is what a file knows of its module's data.
type staticData struct {
	variables.ReadOnly
	symbols *symbolTable
	// objects holds the symbols of variables, by address.
	objects []symbol
}

func (t *table) staticData() *staticData {
	if t.data != nil {
		return t.data
	}
	const flagWrite = 0x1
	f, d := t.file, &staticData{ReadOnly: variables.ReadOnly{File: t.file.File}}
	for i := range f.sections {
		if s := &f.sections[i]; s.flags&(flagAlloc|flagWrite) == flagAlloc && s.hasContent() && f.kind != typeRelocatable {
			d.Sections = append(d.Sections, symtab.Segment{Address: s.address, Offset: s.offset, Size: s.size})
		}
	}
	d.symbols, _ = f.symbolTable(cmp.Or(f.ofKind(sectionSymtab), f.ofKind(sectionDynsym))) // Damage shows in Symbols.
	for number := range d.symbols.count() {
		if s := d.symbols.at(number); s.info&0xf == symbolObject && s.size > 0 && s.section != 0 && s.section < firstReservedIndex {
			d.objects = append(d.objects, s)
		}
	}
	radix.Sort(d.objects, func(s *symbol) uint64 { return s.value })
	t.data = d
	return d
}

// Constant implements machine.Image.
func (t *table) Constant(address uint64, size int) (uint64, bool) {
	return t.staticData().Constant(address, size)
}

// Static implements machine.Image.
func (t *table) Static(address uint64) (name string, start uint64) {
	d := t.staticData()
	at := sort.Search(len(d.objects), func(i int) bool { return d.objects[i].value > address }) - 1
	if at < 0 || address-d.objects[at].value >= d.objects[at].size {
		return "", 0
	}
	name = string(d.symbols.name(d.objects[at]))
	// GCC numbers the statics of functions, as in "calls.2".
	if bare, numbered := strings.CutSuffix(strings.TrimRight(name, "0123456789"), "."); numbered {
		name = bare
	}
	return name, d.objects[at].value
}
