package unwind

import (
	"bytes"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/machine"
)

const largestFrame = 1 << 20

// byConvention finds a caller with no unwind rules, from what the calling convention leaves in place.
// A verdict below ownCall allows for a frame between the two.
func (w *walker) byConvention(at *cursor) (caller cursor, fit verdict, ok bool) {
	caller, fit, ok = w.byFramePointer(at)
	if !at.regs.Interrupted {
		return caller, fit, ok
	}
	leaf, leafOK := w.asLeaf(at)
	if !leafOK || ok && leaf.regs.PC() == caller.regs.PC() {
		return caller, fit, ok
	}
	own, callers := w.codeAt(at.instruction()), w.codeAt(leaf.instruction())
	leafFit := w.judge(leaf.regs.PC(), at.instruction())
	switch {
	case leafFit <= otherCall:
	case own == nil, leafFit == ownCall && fit != ownCall,
		// A call that a function has made leaves a link register that points into that function.
		at.regs.Arch.LR != 0 && own.Module != callers.Module,
		leafFit >= importCall && w.isFrameless(at):
		return leaf, ownCall, true
	}
	return caller, fit, ok
}

// byFramePointer follows a frame record: the caller's frame pointer, and after it the return address.
// 32-bit ARM has no one layout for it.
func (w *walker) byFramePointer(at *cursor) (caller cursor, fit verdict, ok bool) {
	arch := at.regs.Arch
	word := uint64(arch.WordSize)
	frame, known := at.regs.Get(arch.FP)
	// Go keeps the record of arm64 just below the stack pointer.
	if !known || arch == machine.ARM || frame+word-at.regs.SP() >= largestFrame {
		return caller, notAReturn, false
	}
	saved, _ := w.memory.Word(frame, arch.WordSize)
	pc, ok := w.memory.Word(frame+word, arch.WordSize)
	caller = cursor{regs: machine.Registers{Arch: arch}, found: profile.FoundByFramePointer, descents: at.descents}
	caller.regs.Set(arch.FP, saved)
	caller.regs.Set(arch.PC, w.strip(pc))
	caller.setStackAbove(frame + word)
	if !ok || !w.follows(&caller, at) {
		return caller, notAReturn, false
	}
	if w.P.Crash == nil && !w.hasFileAt(at.instruction()) {
		return caller, unchecked, true // The vDSO and the common JITs keep frame pointers.
	}
	fit = w.judge(caller.regs.PC(), at.instruction())
	if m := w.codeAt(at.instruction()); m != nil && strings.HasSuffix(strings.ToLower(w.P.Modules[m.Module].DebugName), ".pdb") {
		// Microsoft's compiler may point the register anywhere in the frame, and on x86-64 nearly always does.
		return caller, fit, fit == ownCall || arch != machine.X86_64 && fit != notAReturn
	}
	// Runtimes push return addresses that follow no call. A sound chain of records vouches for those.
	return caller, fit, fit >= inFunction || saved == 0 || saved-frame < largestFrame
}

// setStackAbove sets the stack pointer of the frame whose return address was in a slot.
// On arm64 the slot may be anywhere in the callee's frame.
func (c *cursor) setStackAbove(slot uint64) {
	arch := c.regs.Arch
	if c.regs.Set(arch.SP, slot+uint64(arch.WordSize)); arch == machine.ARM64 {
		c.regs.Known &^= 1 << arch.SP
	}
}

// asLeaf returns the caller of a function that has made no frame, as after a call through a null pointer.
func (w *walker) asLeaf(at *cursor) (caller cursor, ok bool) {
	arch := at.regs.Arch
	caller = *at
	caller.regs.Interrupted, caller.found = false, profile.FoundByFramePointer
	caller.regs.Known &= arch.CalleeSaved | 1<<arch.SP
	pc, ok := at.regs.Get(arch.LR)
	if arch.LR == 0 {
		pc, ok = w.memory.Memory.Word(at.regs.SP(), arch.WordSize)
		caller.setStackAbove(at.regs.SP())
	}
	caller.regs.Set(arch.PC, w.strip(pc))
	if w.codeAt(at.instruction()) != nil {
		// The function may have changed registers, or moved the stack pointer.
		caller.guessed = caller.regs.Known &^ (1 << arch.PC)
	}
	return caller, ok && w.follows(&caller, at)
}

// isFrameless reports whether an interrupted function is seen not to have made a frame record.
func (w *walker) isFrameless(at *cursor) bool {
	f, ok := w.functionAt(at.instruction())
	if !ok {
		return false
	}
	if arch := at.regs.Arch; arch.LR != 0 {
		link, _ := w.functionAt(arch.Instruction(w.strip(at.regs.Value[arch.LR]), true))
		return link.Start != f.Start
	}
	const pushFramePointer = 0x55
	prologue := make([]byte, min(at.instruction()-f.Start, 64))
	return w.readCode(f.Start, prologue) && bytes.IndexByte(prologue, pushFramePointer) < 0
}
