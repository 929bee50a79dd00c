package pe

import (
	"encoding/binary"
	"errors"
	"sort"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/cfi"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/pdata"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A table adds unwind rules and code to a file's names and lines. It reads neither until asked.
type table struct {
	symtab.Table
	memory memory
	// exceptions is the exception table, .pdata, which the linker sorts by address.
	exceptions func() []byte
	// frames are the DWARF rules that MinGW writes for x86, which has no exception table.
	frames  func() []*cfi.Table
	windows pdata.Unwinder
}

func (m *image) table(names symtab.Table) *table {
	t := &table{
		Table: names, memory: m.memory(), frames: sync.OnceValue(m.readFrames),
		exceptions: sync.OnceValue(func() []byte { return m.readDirectory(exceptionDirectory, "the exception table").Data }),
	}
	t.windows = pdata.Unwinder{Find: t.find, Code: t}
	return t
}

func (m *image) readFrames() (tables []*cfi.Table) {
	for _, s := range m.sections {
		// Stripping cuts the name of .eh_frame to eight bytes.
		if isDebug := s.Name == ".debug_frame"; isDebug || s.Name == ".eh_frame" || s.Name == ".eh_fram" {
			data, _ := dwarf.Section{File: m.file, Offset: s.Offset, Size: s.Stored}.Bytes(s.Name) // What is damaged has no rules.
			frames, _ := cfi.New(cfi.Section{Data: data, Address: m.base + s.Address, Debug: isDebug, AddressSize: machine.Named(m.arch).WordSize})
			tables = append(tables, frames)
		}
	}
	return tables
}

// Caller implements machine.Unwinder.
func (t *table) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	if t.memory.arch != regs.Arch.Name {
		return symtab.ErrNoUnwindInfo
	}
	if t.hasExceptionTable() {
		return t.windows.Caller(address, regs, memory)
	}
	for _, frames := range t.frames() {
		if err := frames.Caller(address, regs, memory); !errors.Is(err, symtab.ErrNoUnwindInfo) {
			return err
		}
	}
	return symtab.ErrNoUnwindInfo
}

func (t *table) hasExceptionTable() bool { return t.memory.arch != "x86" && len(t.exceptions()) > 0 }

func (t *table) entrySize() int {
	if t.memory.arch == "x86_64" {
		return 12
	}
	return 8
}

// entry returns one entry of the exception table. Its Data reuses room.
func (t *table) entry(position int, room []byte) rules.Entry {
	word := func(n int) uint32 { return binary.LittleEndian.Uint32(t.exceptions()[position*t.entrySize()+4*n:]) }
	e := rules.Entry{Start: t.memory.base + uint64(word(0))}
	if t.memory.arch == "x86_64" {
		e.Size, e.Data = uint64(max(word(1), word(0))-word(0)), pdata.AppendX64(room[:0], t.memory.at, word(2))
	} else {
		e.Size, e.Data = t.memory.armLength(word(1)), pdata.AppendARM64(room[:0], t.memory.at, word(1))
	}
	return e
}

// find is a rules.Finder.
func (t *table) find(address uint64) (rules.Entry, bool) {
	data, size := t.exceptions(), t.entrySize()
	after := sort.Search(len(data)/size, func(i int) bool { return t.memory.base+uint64(binary.LittleEndian.Uint32(data[i*size:])) > address })
	if after == 0 {
		return rules.Entry{}, false
	}
	e := t.entry(after-1, nil)
	return e, address-e.Start < e.Size
}

// UnwindRules implements rules.Holder.
func (t *table) UnwindRules() (sets []rules.Set) {
	if t.hasExceptionTable() {
		return []rules.Set{{Kind: rules.Windows, Arch: t.memory.arch, Entries: func(yield func(rules.Entry) bool) {
			var e rules.Entry
			for position := range len(t.exceptions()) / t.entrySize() {
				if e = t.entry(position, e.Data); !yield(e) {
					return
				}
			}
		}}}
	}
	if machine.Named(t.memory.arch) == nil {
		return nil
	}
	for _, frames := range t.frames() {
		sets = append(sets, rules.Set{Kind: rules.CFI, Arch: t.memory.arch, Entries: frames.Entries})
	}
	return sets
}

// CodeRanges implements rules.Holder.
func (t *table) CodeRanges() []symtab.Segment { return t.memory.layout().Segments }

// ReadCode implements machine.Code.
func (t *table) ReadCode(address uint64, p []byte) int {
	address -= t.memory.base
	i := t.memory.sectionOf(address)
	if i < 0 || !t.memory.sections[i].Executable {
		return 0
	}
	s := &t.memory.sections[i]
	n, _ := t.memory.file.ReadAt(p[:min(uint64(len(p)), s.Address+s.Stored-address)], int64(s.Offset+address-s.Address)) // Open tells of a cut file.
	return n
}
