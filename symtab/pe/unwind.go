package pe

import (
	"encoding/binary"
	"errors"
	"sort"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/cfi"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A table adds unwind rules and code to a file's names and lines. It reads neither until asked.
type table struct {
	symtab.Table
	memory memory
	// exceptions is the exception table, .pdata, which the linker sorts by address.
	exceptions func() []byte
	// frames are the DWARF rules that MinGW writes for x86, which has no exception table.
	frames func() []*cfi.Table
	// codes is room for the unwind codes of one arm64 function.
	codes []armCode
}

func (m *image) table(names symtab.Table) *table {
	return &table{
		Table: names, memory: m.memory(), frames: sync.OnceValue(m.readFrames),
		exceptions: sync.OnceValue(func() []byte { return m.readDirectory(exceptionDirectory, "the exception table").Data }),
	}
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
	if regs.Arch == machine.X86 || len(t.exceptions()) == 0 {
		for _, frames := range t.frames() {
			if err := frames.Caller(address, regs, memory); !errors.Is(err, symtab.ErrNoUnwindInfo) {
				return err
			}
		}
		return symtab.ErrNoUnwindInfo
	}
	step, isAtCall := rewind.Start(regs, memory), rewind.IsAtCall(address, regs)
	err := symtab.ErrNoUnwindInfo
	switch regs.Arch {
	case machine.X86_64:
		err = t.unwindX64(&step, address-t.memory.base, isAtCall)
	case machine.ARM64:
		err = t.unwindARM64(&step, address-t.memory.base, isAtCall)
	}
	if err != nil {
		return err
	}
	return step.Finish(regs, rewind.PreservedOnWindows(regs.Arch))
}

// entryBefore returns the last entry of the exception table that starts at or below a relative address.
// Without one, the buffer reads as zeros.
func (t *table) entryBefore(address uint64, entrySize int) decode.Buffer {
	data := t.exceptions()
	after := sort.Search(len(data)/entrySize, func(i int) bool { return uint64(binary.LittleEndian.Uint32(data[i*entrySize:])) > address })
	return decode.Buffer{Name: "the exception table", Data: data[max(after-1, 0)*entrySize : after*entrySize]}
}

// unwindLeaf serves code that has no entry. By the ABI, it neither moves the stack pointer nor calls.
func (t *table) unwindLeaf(step *rewind.Step, address uint64, isAtCall bool) error {
	if i := t.memory.sectionOf(address); isAtCall || i < 0 || !t.memory.sections[i].Executable {
		return symtab.ErrNoUnwindInfo
	}
	step.Return()
	return nil
}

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
