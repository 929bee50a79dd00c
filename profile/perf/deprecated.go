package perf

import (
	"math"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/unwind"
	"github.com/symdrop/symdrop/symtab"
	cpu "github.com/symdrop/symdrop/symtab/machine"
)

// setDeprecatedFields fills in Profile.Unwind for the programs that still call it.
func setDeprecatedFields(p *profile.Profile) {
	if len(p.Captures) == 0 {
		return
	}
	p.Unwind = func(find func(profile.Module) symtab.Unwinder) (*profile.Profile, error) {
		return unwind.Stacks(p, func(module profile.Module) symtab.Table {
			if unwinder := find(module); unwinder != nil {
				return offsetUnwinder{Table: new(symtab.Index), unwinder: unwinder}
			}
			return nil
		})
	}
}

// An offsetUnwinder is a table with no symbols, whose addresses are file offsets.
type offsetUnwinder struct {
	symtab.Table
	unwinder symtab.Unwinder
}

func (offsetUnwinder) Layout() symtab.Layout {
	return symtab.Layout{Segments: []symtab.Segment{{Size: math.MaxUint64, Executable: true}}}
}

func (u offsetUnwinder) Caller(offset uint64, regs *cpu.Registers, memory cpu.Memory) error {
	if regs.Arch != cpu.X86_64 {
		return symtab.ErrNoUnwindInfo
	}
	narrow := symtab.Registers{Known: uint32(regs.Known)}
	copy(narrow.Value[:], regs.Value[:])
	err := u.unwinder.Unwind(offset, &narrow, func(address uint64) (uint64, bool) { return memory.Word(address, 8) })
	copy(regs.Value[:], narrow.Value[:])
	regs.Known, regs.Interrupted = uint64(narrow.Known), narrow.Interrupted
	return err
}
