package pe

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/coff"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A collector gives names, which have no sizes, the bounds that the exception table records.
type collector struct {
	memory
	builder symtab.IndexBuilder
	budget  decode.NameBudget
	bounds  []bound
}

type bound struct {
	start, size uint64
	named       bool
}

func (m *image) readSymbols() (*symtab.Index, error) {
	c := collector{memory: m.memory(), budget: decode.NewNameBudget(m.file)}
	for _, s := range m.sections {
		c.builder.End(m.base + s.Address + s.Size)
	}
	err := c.readBounds()
	slices.SortFunc(c.bounds, func(a, b bound) int { return cmp.Compare(a.start, b.start) })
	err = errors.Join(err, c.addSymbols(), c.addExports())
	if m.lacksBounds() {
		c.endAtPadding()
	}
	for _, b := range c.bounds {
		if !b.named {
			c.builder.Add(nil, m.base+b.start, b.size, symtab.Private)
		}
	}
	return c.builder.Build(m.layout()), err
}

func (c *collector) add(name []byte, address uint64, kind symtab.Kind) {
	if c.arch == "arm" {
		address &^= 1
	}
	size := uint64(symtab.Unsized)
	if i, ok := slices.BinarySearchFunc(c.bounds, address, func(b bound, start uint64) int { return cmp.Compare(b.start, start) }); ok {
		size, c.bounds[i].named = c.bounds[i].size, true
	}
	c.builder.Add(name, c.base+address, size, kind)
}

// addSymbols reads the COFF symbol table, which MinGW and Go keep and Microsoft's linker does not.
func (c *collector) addSymbols() error {
	const external, static, functionType = 2, 3, 0x20
	if c.symbolsAt == 0 || c.symbolCount == 0 {
		return nil
	}
	b := c.read(c.symbolsAt, c.symbolCount*symbolSize, "the symbol table")
	names := c.read(c.namesAt(), c.namesSize(), "the string table")
	for b.Left() >= symbolSize && names.Err == nil {
		field, offset, section, kind, class := b.Bytes(8), b.U32(), b.U16(), b.U16(), b.U8()
		b.Bytes(uint64(b.U8()) * symbolSize)
		address, isCode := coff.CodeAddress(c.sections, section, offset)
		if !isCode || class != external && class != static {
			continue
		}
		name, _, _ := bytes.Cut(field, []byte{0})
		if len(name) == 0 {
			names.MoveTo(uint64(binary.LittleEndian.Uint32(field[4:])))
			name = names.CString()
		}
		if err := c.budget.Spend(name); err != nil {
			return err
		}
		switch {
		case kind != functionType && isMarker(name), string(name) == "runtime.text", string(name) == "runtime.etext":
			c.builder.End(c.base + address)
		case class == static:
			c.add(coff.Undecorate(name, c.arch), address, symtab.Private)
		default:
			c.add(coff.Undecorate(name, c.arch), address, symtab.Public)
		}
	}
	return cmp.Or(b.Err, names.Err)
}

// isMarker reports whether a symbol in the text names an object file's section or a list of constructors.
func isMarker(name []byte) bool {
	return len(name) == 0 || name[0] == '.' || bytes.HasSuffix(name, []byte("TOR_LIST__"))
}

func (c *collector) addExports() error {
	d := c.directories[exportDirectory]
	header := c.readDirectory(exportDirectory, "the export table")
	if header.Left() == 0 {
		return header.Err
	}
	header.MoveTo(20)
	addressCount, nameCount := uint64(header.U32()), header.U32()
	table := c.at(uint64(header.U32()), "the exports' addresses")
	names, ordinals := c.at(uint64(header.U32()), "the exports' names"), c.at(uint64(header.U32()), "the exports' ordinals")
	if header.Err != nil || addressCount == 0 {
		return header.Err
	}
	addresses := decode.Buffer{Name: table.Name, Data: table.Bytes(4 * addressCount)}
	if table.Err != nil {
		return table.Err
	}
	// An export that has only an ordinal still ends the one before it.
	for addresses.Left() > 0 {
		c.builder.End(c.base + uint64(addresses.U32()))
	}
	for range nameCount {
		text := c.at(uint64(names.U32()), "an export's name")
		addresses.MoveTo(4 * uint64(ordinals.U16()))
		name, address := text.CString(), uint64(addresses.U32())
		if err := cmp.Or(names.Err, ordinals.Err, addresses.Err, text.Err, c.budget.Spend(name)); err != nil {
			return err
		}
		// An address inside the table is the name of another library's function.
		if i := c.sectionOf(address); i >= 0 && c.sections[i].Executable && address-d.address >= d.size {
			c.add(name, address, symtab.Public)
		}
	}
	return nil
}
