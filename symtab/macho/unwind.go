package macho

import (
	"errors"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/cfi"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/internal/variables"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A table adds unwind rules and code to a file's names and lines. It reads neither until asked.
type table struct {
	symtab.Table
	image               *image
	compact             func() compactTable
	ehFrame, debugFrame func() *cfi.Table
	readOnly            *variables.ReadOnly
}

func (m *image) table(names symtab.Table) *table {
	frames := func(name string) func() *cfi.Table {
		return sync.OnceValue(func() *cfi.Table {
			s, _ := m.section(name)
			frames, _ := cfi.New(cfi.Section{Data: m.content(name), Address: s.Address, Debug: name == "__debug_frame", AddressSize: m.wordSize})
			return frames
		})
	}
	return &table{
		Table: names, image: m, ehFrame: frames("__eh_frame"), debugFrame: frames("__debug_frame"),
		compact: sync.OnceValue(func() compactTable { return m.content("__unwind_info") }),
	}
}

// content returns a section's bytes, or nil if the file does not hold them. Open tells of a cut file.
func (m *image) content(name string) []byte {
	s, _ := m.section(name)
	if !s.inFile {
		return nil
	}
	b, _ := m.read(extent{s.Offset, s.Size}, name)
	return b.Data
}

// Caller implements machine.Unwinder, for x86-64 and arm64.
func (t *table) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	if t.image.arch() != regs.Arch.Name || regs.Arch != machine.X86_64 && regs.Arch != machine.ARM64 {
		return symtab.ErrNoUnwindInfo
	}
	step, entry := rewind.Start(regs, memory), t.compact().at(address-t.image.base)
	if !entry.isCompact(regs.Arch) {
		return t.callerByDWARF(address, regs, memory)
	}
	// A compact encoding describes only a finished frame.
	leaves := false
	switch {
	case rewind.IsAtCall(address, regs):
	case regs.Arch == machine.ARM64:
		address, leaves = step.RunARM64(t, address)
	default:
		address, leaves = step.RunX64(t, address, true)
	}
	switch entry = t.compact().at(address - t.image.base); {
	case leaves:
	case !entry.isCompact(regs.Arch): // A tail call led to another function.
		ahead := step
		err := t.callerByDWARF(address, &ahead.Registers, &ahead)
		if err == nil {
			*regs = ahead.Registers
		}
		return err
	case regs.Arch == machine.ARM64:
		undoARM64(&step, entry.encoding)
	default:
		if err := t.undoX64(&step, entry); err != nil {
			return err
		}
	}
	step.Return()
	return step.Finish(regs, regs.Arch.CalleeSaved)
}

func (t *table) callerByDWARF(address uint64, regs *machine.Registers, memory machine.Memory) error {
	err := t.ehFrame().Caller(address, regs, memory)
	if errors.Is(err, symtab.ErrNoUnwindInfo) {
		err = t.debugFrame().Caller(address, regs, memory)
	}
	if errors.Is(err, symtab.ErrNoUnwindInfo) && address>>32 != 0 { // Older versions of dsymutil keep only 32 bits of an address.
		err = t.debugFrame().Caller(address&(1<<32-1), regs, memory)
	}
	return err
}

// ReadCode implements machine.Code.
func (t *table) ReadCode(address uint64, p []byte) int {
	for _, s := range t.image.sections {
		if s.Executable && s.inFile && address-s.Address < s.Size {
			n, _ := t.image.file.ReadAt(p[:min(uint64(len(p)), s.Address+s.Size-address)], int64(s.Offset+address-s.Address)) // Open tells of a cut file.
			return n
		}
	}
	return 0
}
