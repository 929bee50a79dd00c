package macho

import (
	"errors"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/cfi"
	"github.com/symdrop/symdrop/symtab/internal/compact"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/internal/variables"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A table adds unwind rules and code to a file's names and lines. It reads neither until asked.
type table struct {
	symtab.Table
	image               *image
	compact             func() compact.Table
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
		compact: sync.OnceValue(func() compact.Table { return compact.Table{Data: m.content("__unwind_info"), Base: m.base} }),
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
	return compact.Unwinder{Find: t.compact().Find, Code: t, ByDWARF: t.callerByDWARF}.Caller(address, regs, memory)
}

// UnwindRules implements rules.Holder.
func (t *table) UnwindRules() []rules.Set {
	arch := t.image.arch()
	if arch != machine.X86_64.Name && arch != machine.ARM64.Name {
		return nil
	}
	sets := []rules.Set{
		{Kind: rules.Compact, Arch: arch, Entries: t.compact().Entries},
		{Kind: rules.CFI, Arch: arch, Entries: t.ehFrame().Entries},
		{Kind: rules.CFI, Arch: arch, Entries: t.debugFrame().Entries},
	}
	for start := range t.debugFrame().Functions() {
		if start>>32 == 0 {
			sets[2].Kind = rules.CFI32
		}
		break
	}
	return sets
}

// CodeRanges implements rules.Holder.
func (t *table) CodeRanges() []symtab.Segment { return t.image.loadedSections() }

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
