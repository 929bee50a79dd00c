package cfi

import (
	"bytes"
	"encoding/binary"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Entries yields each function's rules, with those of its common entry, in the form that Stored reads.
func (t *Table) Entries(yield func(rules.Entry) bool) {
	var data []byte
	for _, f := range t.functions {
		c, program := f.common, t.section.Data[f.program:f.end]
		var signal, origin uint64
		if c.signal {
			signal = 1
		}
		// Only DW_CFA_set_loc depends on where the program lies, and the same programs compress well without that.
		if bytes.IndexByte(program, cfaSetLocation) >= 0 {
			origin = t.section.Address + uint64(f.program)
		}
		data = binary.AppendUvarint(data[:0], origin)
		for _, n := range [...]uint64{c.codeAlign, uint64(-c.dataAlign), c.returnRegister, uint64(c.addressSize), uint64(c.encoding), signal, uint64(c.end - c.program)} {
			data = binary.AppendUvarint(data, n)
		}
		data = append(append(data, t.section.Data[c.program:c.end]...), program...)
		if !yield(rules.Entry{Start: f.start, Size: f.size, Data: data}) {
			return
		}
	}
}

// Stored unwinds by the entries that Table.Entries gave.
type Stored struct {
	Find rules.Finder
	// tables has a table of one function for each recent entry, by its start.
	tables map[uint64]*Table
}

// Caller implements machine.Unwinder.
func (s *Stored) Caller(addr uint64, regs *machine.Registers, memory machine.Memory) error {
	const maxTables = 1 << 11
	e, ok := s.Find(addr)
	if !ok {
		return symtab.ErrNoUnwindInfo
	}
	if s.tables[e.Start] == nil {
		t, err := tableOf(e)
		if err != nil {
			return err
		}
		if s.tables == nil || len(s.tables) == maxTables {
			s.tables = map[uint64]*Table{}
		}
		s.tables[e.Start] = t
	}
	return s.tables[e.Start].Caller(addr, regs, memory)
}

func tableOf(e rules.Entry) (*Table, error) {
	t := &Table{section: Section{Data: bytes.Clone(e.Data)}}
	b := t.buffer(0, len(e.Data))
	origin := b.ULEB()
	c := &common{
		codeAlign: b.ULEB(), dataAlign: -int64(b.ULEB()), returnRegister: b.ULEB(),
		addressSize: int(min(max(b.ULEB(), 1), 8)), encoding: uint8(b.ULEB()), signal: b.ULEB() != 0,
	}
	size := len(b.Bytes(b.ULEB()))
	c.program, c.end = b.Pos-size, b.Pos
	t.section.Address = origin - uint64(b.Pos)
	t.functions = []function{{start: e.Start, size: e.Size, common: c, program: b.Pos, end: len(e.Data)}}
	return t, b.Err
}
