package elf

import (
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Unwind implements symtab.Unwinder.
//
// Deprecated: Use Caller.
func (t *table) Unwind(addr uint64, regs *symtab.Registers, read func(uint64) (uint64, bool)) error {
	wide := machine.Registers{Arch: machine.X86_64, Known: uint64(regs.Known), Interrupted: regs.Interrupted}
	copy(wide.Value[:], regs.Value[:])
	err := t.Caller(addr, &wide, wordReader(read))
	copy(regs.Value[:], wide.Value[:])
	regs.Known, regs.Interrupted = uint32(wide.Known), wide.Interrupted
	return err
}

// A wordReader is a machine.Memory that loads eight bytes at a time.
type wordReader func(address uint64) (uint64, bool)

func (read wordReader) Word(address uint64, size int) (uint64, bool) {
	word, ok := read(address)
	return word & (1<<(8*size) - 1), ok
}
