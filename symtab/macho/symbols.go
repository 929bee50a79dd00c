package macho

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A collector merges the three lists of functions: symbols, exports and function starts.
// None of them has sizes.
type collector struct {
	*image
	builder symtab.IndexBuilder
	// named holds the addresses that have a name so far.
	named       []uint64
	code        []symtab.Segment
	hasDebugMap bool
}

func (m *image) readSymbols() (index *symtab.Index, hasDebugMap bool, err error) {
	c := collector{image: m}
	for _, s := range m.sections {
		if s.Executable && s.Size > 0 {
			c.code = append(c.code, s.Segment)
			c.builder.End(s.Address + s.Size)
		}
	}
	sort.SliceStable(c.code, func(i, j int) bool { return c.code[i].Address < c.code[j].Address })
	for _, add := range []func() error{c.addSymbols, c.addExports, c.addFunctionStarts} {
		err = errors.Join(err, add())
		slices.Sort(c.named)
	}
	return c.builder.Build(m.layout()), c.hasDebugMap, err
}

// isCode is false for __mh_execute_header, which claims the text section but lies before it.
func (c *collector) isCode(address uint64) bool {
	_, found := slices.BinarySearchFunc(c.code, address, func(s symtab.Segment, address uint64) int {
		if address-s.Address < s.Size {
			return 0
		}
		return cmp.Compare(s.Address, address)
	})
	return found
}

func (c *collector) add(name []byte, address uint64, kind symtab.Kind) {
	c.builder.Add(bytes.TrimPrefix(name, []byte("_")), address, symtab.Unsized, kind)
	c.named = append(c.named, address)
}

func (c *collector) addSymbols() error {
	const (
		stabMask, objectFileStab  = 0xe0, 0x66
		typeMask, inSection       = 0x0e, 0x0e
		external, privateExternal = 0x01, 0x10
	)
	b, err := c.read(c.symbols, "the symbol table")
	names, namesErr := c.read(c.symbolNames, "the symbols' names")
	if err = cmp.Or(err, namesErr); err != nil {
		return err
	}
	budget := decode.NewNameBudget(c.file)
	for b.Left() > 0 {
		nameAt, flags, _, _, address := b.U32(), b.U8(), b.U8(), b.U16(), b.Uint(c.wordSize)
		c.hasDebugMap = c.hasDebugMap || flags == objectFileStab
		if flags&stabMask != 0 || flags&typeMask != inSection || !c.isCode(address) {
			continue
		}
		names.MoveTo(uint64(nameAt))
		name := names.CString()
		if err := cmp.Or(names.Err, budget.Spend(name)); err != nil {
			return err
		}
		switch {
		case len(name) == 0, bytes.HasPrefix(name, []byte("ltmp")): // The assembler's mark for the start of a section.
		case string(name) == "<redacted>":
			c.add(nil, address, symtab.Private)
		case name[0] == 'L':
			c.add(name, address, symtab.Label)
		case flags&(external|privateExternal) == external:
			c.add(name, address, symtab.Public)
		default:
			c.add(name, address, symtab.Private)
		}
	}
	return nil
}

// codeAddress drops the bit that marks a Thumb function.
func (c *collector) codeAddress(offset uint64) uint64 {
	if c.cpu == cpuARM {
		offset &^= 1
	}
	return c.base + offset
}

// addFunctionStarts adds the functions whose names were stripped, so that no neighbour absorbs them.
func (c *collector) addFunctionStarts() error {
	b, err := c.read(c.functionStarts, "the list of function starts")
	for offset := uint64(0); b.Left() > 0; {
		step := b.ULEB()
		if step == 0 {
			break
		}
		offset += step
		address := c.codeAddress(offset)
		if _, named := slices.BinarySearch(c.named, address); !named && c.isCode(address) {
			c.builder.Add(nil, address, symtab.Unsized, symtab.Private)
		}
	}
	return cmp.Or(err, b.Err)
}

// addExports walks the loader's trie, which keeps the exported names when the symbol table is stripped.
func (c *collector) addExports() error {
	const kindMask, reexport = 0x03, 0x08
	b, err := c.read(c.exports, "the export trie")
	if b.Left() == 0 {
		return err
	}
	type node struct {
		offset uint64
		prefix int
		edge   []byte
	}
	symbols, budget := c.named, decode.NewNameBudget(c.file)
	var name []byte
	// Edges that together are longer than the trie have been round a cycle.
	for pending, left := []node{{}}, b.Left(); len(pending) > 0 && b.Err == nil; {
		n := pending[len(pending)-1]
		pending, name = pending[:len(pending)-1], append(name[:n.prefix], n.edge...)
		if err := budget.Spend(name); err != nil {
			return err
		}
		b.MoveTo(n.offset)
		if export := (decode.Buffer{Data: b.Bytes(b.ULEB())}); export.Left() > 0 && export.ULEB()&(kindMask|reexport) == 0 {
			address := c.codeAddress(export.ULEB())
			if _, named := slices.BinarySearch(symbols, address); !named && c.isCode(address) {
				c.add(name, address, symtab.Public)
			}
		}
		for range b.U8() {
			edge := b.CString()
			pending = append(pending, node{offset: b.ULEB(), prefix: len(name), edge: edge})
			if left -= 1 + len(edge); left < 0 {
				b.Failf("it has a cycle")
			}
		}
	}
	return b.Err
}
