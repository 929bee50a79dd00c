package unwind

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Linux runs a signal handler on top of a frame that holds all the registers of the interrupted code, and
// lets it return to a trampoline. Many trampolines have no unwind rules (arm64's vDSO, musl's, Go's), and
// a missing libc has no code to know them by, so the frame is recognised by its own fixed fields.

// The DWARF numbers of the words of a struct sigcontext, where they are not in order.
var (
	savedByX86_64 = []int{8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16}
	savedByX86    = []int{7, 6, 5, 4, 3, 2, 1, 0, -1, -1, 8}
)

// savedRegisters returns where the registers lie, if a signal frame starts at sp.
func (w *walker) savedRegisters(arch *machine.Arch, sp uint64) (address uint64, order []int, ok bool) {
	const infoSize = 128
	field := func(address uint64, size int) uint64 {
		value, _ := w.memory.Memory.Word(address, size)
		return value
	}
	switch arch {
	case machine.X86_64:
		// The code segment is the user's, and the floating-point state follows the frame.
		return sp + 40, savedByX86_64, field(sp+184, 2) == 0x33 && field(sp+8, 8) == 0 && field(sp+224, 8)-sp-304 < 256
	case machine.X86:
		context := sp + 4
		if field(sp+4, 4) == sp+12 && field(sp+8, 4) == sp+12+infoSize {
			context = sp + 12 + infoSize + 20
		}
		// The stack pointer is saved twice.
		segment := field(context+60, 2)
		return context + 16, savedByX86, (segment == 0x23 || segment == 0x73) && field(context+28, 4) == field(context+68, 4)
	case machine.ARM64:
		const fpsimdMagic = 0x46508001
		return sp + infoSize + 184, nil, field(sp+infoSize+464, 4) == fpsimdMagic
	}
	const vfpMagic = 0x56465001
	if field(sp+232, 4) != vfpMagic {
		sp += infoSize
	}
	return sp + 32, nil, field(sp+232, 4) == vfpMagic
}

// bySignalFrame steps from a signal's trampoline to the code that was interrupted.
func (w *walker) bySignalFrame(at *cursor) bool {
	arch := at.regs.Arch
	sp, known := at.regs.Get(arch.SP)
	if !known && at.found == profile.FoundByFramePointer {
		sp, known = w.findSignalFrame(at)
	}
	if !known || at.regs.Interrupted {
		return false
	}
	address, order, ok := w.savedRegisters(arch, sp)
	// An old signal frame may lie in a function's unused variables, but no call precedes a trampoline.
	if !ok || w.judge(at.regs.PC(), 0) >= importCall {
		return false
	}
	saved := machine.Registers{Arch: arch, Interrupted: true}
	for i := range max(len(order), len(arch.Registers)) {
		number := i
		if order != nil {
			number = order[i]
		}
		if value, ok := w.memory.Word(address+uint64(i*arch.WordSize), arch.WordSize); !ok {
			return false
		} else if number >= 0 {
			saved.Set(number, value)
		}
	}
	at.regs, at.found, at.guessed = saved, profile.FoundByCFI, 0
	return true
}

// findSignalFrame serves an arm64 frame whose stack pointer is not known. Above a signal frame the kernel
// puts a frame record, which repeats the frame pointer and the link register that it saved.
func (w *walker) findSignalFrame(at *cursor) (sp uint64, ok bool) {
	const smallestFrame, largestHandler = 1024, 16 << 10
	arch, memory := at.regs.Arch, w.memory.Memory
	record, _ := at.regs.Get(arch.FP)
	outer, _ := memory.Word(record, 8)
	for sp = at.regs.SP() &^ 15; sp+smallestFrame < record && sp-at.regs.SP()&^15 < largestHandler; sp += 16 {
		if sp%128 == 0 {
			w.steps++
		}
		if address, _, ok := w.savedRegisters(arch, sp); ok {
			saved, _ := memory.Word(address+8*uint64(arch.FP), 8)
			return sp, saved == outer
		}
	}
	return 0, false
}
