package elf

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/cfi"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/radix"
)

// Types and bindings of symbols.
const (
	symbolNoType   = 0
	symbolObject   = 1
	symbolFunction = 2
	symbolIndirect = 10

	bindLocal = 0
	bindWeak  = 2
)

// firstReservedIndex is the lowest section number that stands for no section.
const firstReservedIndex = 0xff00

const miniDebugSection = ".gnu_debugdata"

type symbol struct {
	nameAt      uint32
	section     uint16
	info, other uint8
	value, size uint64
}

// A symbolTable is .symtab or .dynsym, with its strings.
type symbolTable struct {
	entries decode.Buffer
	names   []byte
	word    int
}

func (f *file) symbolTable(s *section) (*symbolTable, error) {
	if !s.hasContent() {
		return &symbolTable{word: f.word}, nil
	}
	entries, names := f.content(s), f.content(f.sectionAt(s.link))
	return &symbolTable{entries, names.Data, f.word}, cmp.Or(entries.Err, names.Err)
}

func (t *symbolTable) entrySize() int { return 8 + 2*t.word }

func (t *symbolTable) count() uint64 { return uint64(len(t.entries.Data) / t.entrySize()) }

// at returns the zero symbol for a number past the end.
func (t *symbolTable) at(number uint64) symbol {
	if number >= t.count() {
		return symbol{}
	}
	b := &t.entries
	b.Pos = int(number) * t.entrySize()
	s := symbol{nameAt: b.U32()}
	if t.word == 4 {
		s.value, s.size = b.Uint(4), b.Uint(4)
	}
	s.info, s.other, s.section = b.U8(), b.U8(), b.U16()
	if t.word == 8 {
		s.value, s.size = b.U64(), b.U64()
	}
	return s
}

// name returns s's name less the version that the linker adds in .symtab, as in memcpy@@GLIBC_2.14.
func (t *symbolTable) name(s symbol) []byte {
	name := stringAt(t.names, uint64(s.nameAt), symtab.MaxName+1)
	if at := bytes.IndexByte(name, '@'); at > 0 && bytes.IndexByte(name[at:], '/') < 0 && name[0] != '?' {
		return name[:at]
	}
	return name
}

// A collector gathers the symbols of a file from all the places that hold some.
type collector struct {
	symtab.IndexBuilder
	// sized holds the functions that have a size, and unsized the symbols that may lie inside them.
	sized   []extent
	unsized []unsizedSymbol
}

type extent struct{ start, end uint64 }

type unsizedSymbol struct {
	name       []byte
	start      uint64
	kind       symtab.Kind
	isFunction bool
}

func (f *file) symbols(ehFrame func() (*cfi.Table, error)) (*symtab.Index, error) {
	var c collector
	err := cmp.Or(c.addTable(f, f.ofKind(sectionSymtab)), c.addExports(f), c.addMiniDebugInfo(f), c.addStubs(f))
	for i := range f.sections {
		if s := &f.sections[i]; f.holdsCode(s) {
			c.End(s.address + s.size)
		}
	}
	if c.addUnsized() {
		// A symbol with no size must not absorb the nameless functions after it.
		frames, _ := ehFrame() // Damage there shows when bounds are looked up.
		for start := range frames.Functions() {
			c.End(start)
		}
	}
	return c.Build(f.layout()), err
}

// addExports adds .dynsym, unless the file has the full table, which repeats it.
func (c *collector) addExports(f *file) error {
	if exports, all := f.ofKind(sectionDynsym), f.ofKind(sectionSymtab); exports != nil && (all == nil || all.size <= exports.size) {
		return c.addTable(f, exports)
	}
	return nil
}

// addMiniDebugInfo adds the local functions that Fedora and Android keep in a small, packed ELF file.
func (c *collector) addMiniDebugInfo(f *file) error {
	packed := f.content(f.named(miniDebugSection))
	if packed.Left() == 0 {
		return packed.Err
	}
	inner, err := open(input.Bytes(f.Name, packed.Data))
	if err == nil {
		err = c.addTable(inner, inner.ofKind(sectionSymtab))
	}
	if err != nil {
		return fmt.Errorf("in %s: %w", miniDebugSection, err)
	}
	return nil
}

func (c *collector) addTable(f *file, s *section) error {
	table, err := f.symbolTable(s)
	budget, descriptors := decode.NewNameBudget(f.File), f.descriptors()
	c.Grow(int(table.count()), len(table.names))
	for number := range table.count() {
		s := table.at(number)
		home := f.sectionAt(uint32(s.section))
		if s.info&0xf == symbolFunction && home != nil && home.name == ".opd" {
			s, home = descriptors.follow(s)
		}
		if s.section >= firstReservedIndex || !f.holdsCode(home) {
			continue
		}
		s.value += f.loadAddress(home)
		name := table.name(s)
		if err := budget.Spend(name); err != nil {
			return err
		}
		c.add(f, name, s, home)
	}
	return err
}

func (c *collector) add(f *file, name []byte, s symbol, home *section) {
	kind, isFunction := symtab.Public, s.info&0xf == symbolFunction || s.info&0xf == symbolIndirect
	switch s.info >> 4 {
	case bindLocal:
		kind = symtab.Private
	case bindWeak:
		kind = symtab.Weak
	}
	if isFunction && (f.machine == machineARM || f.machine == machineMIPS) {
		s.value &^= 1 // The bit selects the Thumb or microMIPS instruction set.
	}
	switch {
	case s.value-home.address >= home.size || len(name) == 0: // Such as etext, which marks an end.
	case s.info&0xf == symbolObject:
		c.End(s.value)
	case !isFunction && (s.info&0xf != symbolNoType || name[0] == '$' || bytes.HasPrefix(name, []byte(".L"))):
		// Sections, the assembler's own labels, and ARM's and RISC-V's marks of code and data.
	case s.size > 0:
		c.Add(name, s.value, s.size, kind)
		c.sized = append(c.sized, extent{s.value, s.value + s.size})
	default:
		c.unsized = append(c.unsized, unsizedSymbol{name, s.value, kind, isFunction})
	}
}

// addUnsized adds the symbols with no size: as labels where they lie in a function that has one,
// and else as functions, as hand-written code leaves them. It reports whether any was a function.
func (c *collector) addUnsized() (anyFunction bool) {
	if len(c.unsized) == 0 {
		return false
	}
	radix.Sort(c.sized, func(e *extent) uint64 { return e.start })
	radix.Sort(c.unsized, func(s *unsizedSymbol) uint64 { return s.start })
	var last extent
	for _, s := range c.unsized {
		for ; len(c.sized) > 0 && c.sized[0].start <= s.start; c.sized = c.sized[1:] {
			last = extent{c.sized[0].start, max(last.end, c.sized[0].end)}
		}
		switch {
		case s.start >= last.end:
			anyFunction = true
		case s.start == last.start:
			s.kind = symtab.Private // An alias, which must not outrank the function's own name.
		case !s.isFunction:
			s.kind = symtab.Label
		}
		c.Add(s.name, s.start, symtab.Unsized, s.kind)
	}
	return anyFunction
}

// descriptors are how big-endian 64-bit PowerPC names functions: a symbol points at one, in .opd,
// and that points at the code.
type descriptors struct {
	table decode.Buffer
	start uint64
	text  *section
}

func (f *file) descriptors() descriptors {
	if opd := f.named(".opd"); opd != nil && f.machine == machinePPC64 && f.kind != typeRelocatable {
		return descriptors{f.content(opd), opd.address, f.named(".text")}
	}
	return descriptors{}
}

func (d descriptors) follow(s symbol) (symbol, *section) {
	d.table.MoveTo(s.value - d.start)
	if s.value = d.table.U64(); d.table.Err != nil {
		return s, nil
	}
	if s.size == 24 { // Old compilers give the descriptor's size.
		s.size = 0
	}
	return s, d.text
}
