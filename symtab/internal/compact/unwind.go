package compact

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

// An Unwinder serves x86-64 and arm64. ByDWARF is asked about the functions that have no compact encoding.
type Unwinder struct {
	Find    rules.Finder
	Code    machine.Code
	ByDWARF func(address uint64, regs *machine.Registers, memory machine.Memory) error
}

// An entry's start is a link-time address. Encoding 0 stands for no rules.
type entry struct {
	start    uint64
	encoding uint32
}

func (u Unwinder) at(address uint64) entry {
	if e, ok := u.Find(address); ok && len(e.Data) == 4 {
		return entry{e.Start, binary.LittleEndian.Uint32(e.Data)}
	}
	return entry{}
}

// Caller implements machine.Unwinder.
func (u Unwinder) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	step, entry := rewind.Start(regs, memory), u.at(address)
	if !entry.isCompact(regs.Arch) {
		return u.ByDWARF(address, regs, memory)
	}
	// A compact encoding describes only a finished frame.
	leaves := false
	switch {
	case rewind.IsAtCall(address, regs):
	case regs.Arch == machine.ARM64:
		address, leaves = step.RunARM64(u.Code, address)
	default:
		address, leaves = step.RunX64(u.Code, address, true)
	}
	switch entry = u.at(address); {
	case leaves:
	case !entry.isCompact(regs.Arch): // A tail call led to another function.
		ahead := step
		err := u.ByDWARF(address, &ahead.Registers, &ahead)
		if err == nil {
			*regs = ahead.Registers
		}
		return err
	case regs.Arch == machine.ARM64:
		undoARM64(&step, entry.encoding)
	default:
		if err := u.undoX64(&step, entry); err != nil {
			return err
		}
	}
	step.Return()
	return step.Finish(regs, regs.Arch.CalleeSaved)
}

// The modes of an encoding, other than those that refer to __eh_frame.
const (
	x64Frame, x64SmallStack, x64LargeStack = 1, 2, 3
	arm64Frameless, arm64Frame             = 2, 4
)

func modeOf(encoding uint32) uint32 { return encoding >> 24 & 15 }

func (e entry) isCompact(arch *machine.Arch) bool {
	mode := modeOf(e.encoding)
	if arch == machine.ARM64 {
		return mode == arm64Frameless || mode == arm64Frame
	}
	return mode >= x64Frame && mode <= x64LargeStack
}

var errBadEncoding = errors.New("a compact unwind encoding is damaged")

// undoX64 leaves the return address on top of the stack.
func (u Unwinder) undoX64(step *rewind.Step, e entry) error {
	registers := []int{3, 12, 13, 14, 15, 6} // rbx, r12 to r15, and rbp
	size := uint64(e.encoding >> 16 & 0xff)
	switch modeOf(e.encoding) {
	case x64Frame:
		frame := step.Need(step.Arch.FP)
		for i := range uint64(5) {
			if number := int(e.encoding >> (3 * i) & 7); number > 0 && number < len(registers) {
				step.Restore(registers[number-1], frame-8*size+8*i)
			}
		}
		step.Set(step.Arch.SP, frame)
		step.Pop(step.Arch.FP)
		return nil
	case x64LargeStack: // The size is in the prologue's sub instruction, and the encoding says where.
		var operand [4]byte
		if u.Code.ReadCode(e.start+size, operand[:]) < len(operand) {
			return errBadEncoding
		}
		size = uint64(binary.LittleEndian.Uint32(operand[:])) + 8*uint64(e.encoding>>13&7)
	default:
		size *= 8
	}
	count, permutation := int(e.encoding>>10&7), int(e.encoding&0x3ff)
	if count > len(registers) || size < 8*uint64(count+1) {
		return errBadEncoding
	}
	step.Release(size - 8*uint64(count+1))
	// The order of the pushes is a Lehmer code: each digit chooses among the registers that are left.
	for ; count > 0; count-- {
		weight := 1
		for i := 1; i < count; i++ {
			weight *= len(registers) - i
		}
		digit := permutation / weight
		if permutation %= weight; digit >= len(registers) {
			return errBadEncoding
		}
		step.Pop(registers[digit])
		registers = slices.Delete(registers, digit, digit+1)
	}
	return nil
}

// undoARM64 leaves the return address in the link register.
func undoARM64(step *rewind.Step, encoding uint32) {
	var slot uint64
	if modeOf(encoding) == arm64Frame {
		slot = step.Need(step.Arch.FP)
		step.Set(step.Arch.SP, slot)
		step.Pop(step.Arch.FP)
		step.Pop(step.Arch.LR)
	} else {
		step.Release(16 * uint64(encoding>>12&0xfff))
		slot = step.SP()
	}
	for register := 19; register <= 28; register++ { // Each of the low bits stands for a pair.
		if encoding>>((register-19)/2)&1 != 0 {
			slot -= 8
			step.Restore(register, slot)
		}
	}
}
