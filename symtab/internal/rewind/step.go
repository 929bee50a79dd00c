// Package rewind is the common ground of the unwind formats that describe a prologue to be undone,
// unlike DWARF's table of rules: Windows unwind codes, Apple's compact unwind and x86 frame data.
package rewind

import (
	"errors"

	"github.com/symdrop/symdrop/symtab/machine"
)

// ErrUnavailable means that the rules are sound, but the dump lacks what they refer to.
var ErrUnavailable = errors.New("the caller's frame depends on a register or memory that was not recorded")

// A Step edits a copy of a function's registers until they are its caller's. It remembers whether a value
// that it needed was unknown, so a decoder runs straight through and checks once, in Finish.
type Step struct {
	machine.Registers
	memory machine.Memory
	failed bool
	// stores are what instructions that have not yet run would write to the stack.
	stores []store
}

type store struct {
	address, value uint64
	known          bool
}

// Start begins a step from the callee's registers.
func Start(callee *machine.Registers, memory machine.Memory) Step {
	s := Step{Registers: *callee, memory: memory}
	s.Interrupted, s.Searched, s.CalleeArguments = false, false, 0
	return s
}

// IsAtCall reports whether a frame waits for a call to return, and so is in no epilogue and is no leaf.
// The link-time address of such a frame has been stepped back, and modules move only by whole pages.
func IsAtCall(address uint64, regs *machine.Registers) bool { return (regs.PC()-address)&0xfff == 1 }

// Need returns a register without which there is no caller.
func (s *Step) Need(register int) uint64 {
	value, ok := s.Get(register)
	s.failed = s.failed || !ok
	return value
}

// Assign sets a register, or makes it unknown.
func (s *Step) Assign(register int, value uint64, known bool) {
	if s.Set(register, value); !known {
		s.Known &^= 1 << register
	}
}

// Word implements machine.Memory.
func (s *Step) Word(address uint64, size int) (uint64, bool) {
	for i := len(s.stores) - 1; i >= 0; i-- {
		if s.stores[i].address == address && size == s.Arch.WordSize {
			return s.stores[i].value, s.stores[i].known
		}
	}
	return s.memory.Word(address, size)
}

func (s *Step) save(register int, slot uint64) {
	value, known := s.Get(register)
	s.stores = append(s.stores, store{slot, value, known})
}

// Restore loads a register from the stack. If the slot was not captured, the register becomes unknown.
func (s *Step) Restore(register int, slot uint64) {
	value, ok := s.Word(slot, s.Arch.WordSize)
	s.Assign(register, value, ok)
}

// Release adds to the stack pointer.
func (s *Step) Release(size uint64) { s.Set(s.Arch.SP, s.Need(s.Arch.SP)+size) }

// Pop restores a register from the top of the stack.
func (s *Step) Pop(register int) {
	slot := s.Need(s.Arch.SP)
	s.Release(uint64(s.Arch.WordSize))
	s.Restore(register, slot)
}

// Return does what the return instruction does.
func (s *Step) Return() {
	if s.Arch.LR != 0 {
		s.Set(s.Arch.PC, s.Need(s.Arch.LR))
	} else {
		s.Pop(s.Arch.PC)
	}
}

// Finish stores the result in regs. Of the other registers, only those in the preserved set stay known,
// unless the caller was interrupted: then the rules have restored all that they could.
func (s *Step) Finish(regs *machine.Registers, preserved uint64) error {
	s.Need(s.Arch.PC)
	if s.Need(s.Arch.SP); s.failed {
		return ErrUnavailable
	}
	if !s.Interrupted {
		s.Known &= preserved | 1<<s.Arch.PC | 1<<s.Arch.SP
	}
	*regs = s.Registers
	return nil
}

// PreservedOnWindows returns the callee-saved registers, which on x86-64 include rsi and rdi.
func PreservedOnWindows(arch *machine.Arch) uint64 {
	if arch == machine.X86_64 {
		return arch.CalleeSaved | 1<<X64Register(6) | 1<<X64Register(7)
	}
	return arch.CalleeSaved
}
