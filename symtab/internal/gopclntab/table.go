// Package gopclntab reads the table of functions, lines and inlined calls that the Go linker puts in
// every program for the runtime's tracebacks, and that stripping therefore keeps.
//
// It reads the tables of Go 1.2 and later. Inlined calls, which debug/gosym leaves out, need Go 1.18.
package gopclntab

import (
	"errors"
	"fmt"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A Binary is an ELF, Mach-O or PE file that holds Go code.
type Binary struct {
	File input.File
	// Table is the table's own section. Where it has none, leave it zero: Sections are searched.
	Table symtab.Segment
	// Sections are those that are loaded and have content in File.
	Sections []symtab.Segment
	Layout   symtab.Layout
	// Rest answers for the code that is not Go. It may be nil.
	Rest symtab.Table
}

// Open returns the Table of the Go code in b. It reads nothing until it is used.
func Open(b Binary) symtab.Table {
	table := bodies.NewTable(&reader{Binary: b}, b.Layout)
	if b.Rest == nil {
		return table
	}
	return &layered{Table: table, rest: b.Rest}
}

const sectionName = "the Go function table"

type reader struct {
	Binary
	header
	// text is the address of runtime.text, from which entries count since Go 1.18.
	text uint64
	// funcData starts at go:func.*, and holds the inline trees. It is nil when they cannot be found.
	funcData []byte
	body
}

func (r *reader) Functions(builder *symtab.IndexBuilder) error {
	if err := r.findTable(); err != nil {
		return err
	}
	// Functions share their tables of lines, so only the size of the code bounds the work of decoding them.
	if size := r.entry(r.count) - r.entry(0); size/16 > uint64(r.File.Size) {
		return fmt.Errorf("%s claims %d bytes of code, far more than the file holds", sectionName, size)
	}
	if r.version >= go118 {
		if err := r.readModule(); err != nil {
			return err
		}
	}
	builder.Grow(r.count, 0)
	budget := decode.NewNameBudget(r.File)
	var name []byte
	for i := range r.count {
		f, err := r.function(i)
		if err != nil {
			return err
		}
		name = append(name[:0], cString(r.names, f.name)...)
		if len(name) == 0 && int64(f.name)+symtab.MaxName < int64(len(r.names)) && r.names[f.name] != 0 {
			return decode.ErrLongName
		}
		if err := budget.Spend(name); err != nil {
			return err
		}
		builder.Add(name, f.entry, f.size, symtab.Public)
	}
	return nil
}

func (r *reader) findTable() error {
	if r.Table.Size > 0 {
		data, err := decode.Range(r.File, r.Table.Offset, r.Table.Size, sectionName)
		if err != nil {
			return err
		}
		r.header, err = readHeader(data)
		return err
	}
	err := r.eachDataSection(func(section symtab.Segment, data []byte) bool {
		for at := 0; at+8 <= len(data); at += 4 {
			if data[at+1] != 0xff || !plausible(data[at:]) {
				continue
			}
			if h, err := readHeader(data[at:]); err == nil {
				r.header, r.Table.Address = h, section.Address+uint64(at)
				return true
			}
		}
		return false
	})
	if err == nil && r.count == 0 {
		return errors.New(sectionName + " is missing or damaged")
	}
	return err
}

// eachDataSection reads the sections that are not code, last first, until found returns true.
func (r *reader) eachDataSection(found func(symtab.Segment, []byte) bool) error {
	left := uint64(r.File.Size) // Damaged sections may overlap, and must not be read again and again.
	for i := len(r.Sections) - 1; i >= 0; i-- {
		section := r.Sections[i]
		if section.Executable || section == r.Table || section.Size > left {
			continue
		}
		left -= section.Size
		data, err := decode.Range(r.File, section.Offset, section.Size, "a data section")
		if err != nil || found(section, data) {
			return err
		}
	}
	return nil
}

// A function is what the runtime's _func record says. Its tables are offsets in header.values.
type function struct {
	entry, size                uint64
	name, unit                 uint32
	files, lines, inlinedCalls uint32
	// tree is the inline tree's offset in funcData.
	tree    uint32
	hasTree bool
}

func (r *reader) entry(i int) uint64 { return r.text + r.functionField(2*i) }

func (r *reader) function(i int) (function, error) {
	const (
		inlineIndexTable = 2 // PCDATA_InlTreeIndex
		inlineTreeData   = 3 // FUNCDATA_InlTree
	)
	f := function{entry: r.entry(i), size: r.entry(i+1) - r.entry(i)}
	if r.entry(i+1) < f.entry || r.entry(i+1) > r.entry(r.count) {
		return f, fmt.Errorf("%s is out of order at function %d", sectionName, i)
	}
	b := r.buffer(r.records)
	b.MoveTo(r.functionField(2*i + 1))
	b.Uint(r.fieldSize)
	f.name = b.U32()
	b.Bytes(8) // The size of the arguments, and deferreturn.
	stackSizes := b.U32()
	f.files, f.lines = b.U32(), b.U32()
	tables := uint64(b.U32())
	if r.version >= go116 {
		f.unit = b.U32()
	}
	if r.version >= go120 {
		b.U32() // The line of the func keyword.
	}
	if r.version >= go118 {
		b.Bytes(3)
		if data := b.U8(); tables > inlineIndexTable && data > inlineTreeData {
			b.Bytes(4 * inlineIndexTable)
			f.inlinedCalls = b.U32()
			b.Bytes(4 * (tables - inlineIndexTable - 1 + inlineTreeData))
			f.tree = b.U32()
			f.hasTree = f.inlinedCalls != 0 && f.tree != ^uint32(0)
		}
	}
	// The next entry lies after any padding. The table of stack sizes is short, and ends with the code.
	var err error
	if r.scratch, err = r.decodeValues(r.scratch[:0], stackSizes, f); len(r.scratch) > 0 && err == nil {
		f.size = r.scratch[len(r.scratch)-1].end - f.entry
	}
	return f, b.Err
}

func (r *reader) Load(symbol symtab.Symbol) error {
	i := sort.Search(r.count, func(i int) bool { return r.entry(i) > symbol.Start })
	f, err := r.function(max(i-1, 0))
	if err != nil {
		return err
	}
	return r.loadBody(f, symbol.Name)
}

// cString returns the string at offset at, or "" if there is none within the limit on names.
func cString(table string, at uint32) string {
	if uint64(at) >= uint64(len(table)) {
		return ""
	}
	rest := table[at:]
	return rest[:max(strings.IndexByte(rest[:min(len(rest), symtab.MaxName+1)], 0), 0)]
}
