package postfix

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A Frame is the stack frame of a range of x86 code on Windows: a PDB's FrameData or FPO
// record, or a STACK WIN record. Sizes are in bytes.
type Frame struct {
	Start, Size                        uint32
	Parameters, SavedRegisters, Locals uint32
	// Program assigns the caller's registers.
	Program string
}

// The programs that FPO records, which have none of their own, stand for.
const (
	// FPOProgram serves a function that leaves ebp alone, and FPOWithEBPProgram one that has it as a general register.
	FPOProgram        = "$eip .raSearch ^ = $esp .raSearch 4 + ="
	FPOWithEBPProgram = "$ebp .raSearch .cbLocals - 8 - ^ = " + FPOProgram
	// StandardProgram serves a function with a frame pointer.
	StandardProgram = "$eip $ebp 4 + ^ = $esp $ebp 8 + = $ebp $ebp ^ ="
)

// FrameData holds a module's frames. Ranges nest: each push of a prologue starts a narrower one.
type FrameData struct {
	// Frames are asked before the older FPO records.
	Frames, FPO []Frame
}

// Sort must be called between adding frames and unwinding.
func (d *FrameData) Sort() { d.Frames, d.FPO = sorted(d.Frames), sorted(d.FPO) }

// sorted keeps the first record of functions that the linker folded into one, as dump_syms does.
func sorted(frames []Frame) []Frame {
	slices.SortStableFunc(frames, func(a, b Frame) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Size, a.Size)) })
	return slices.CompactFunc(frames, func(a, b Frame) bool { return a.Start == b.Start && a.Size == b.Size })
}

// narrowest returns the position of the innermost frame that holds address, or -1.
func narrowest(frames []Frame, address uint64) int {
	const maxPerFunction = 1024
	after := sort.Search(len(frames), func(i int) bool { return uint64(frames[i].Start) > address })
	for i := after - 1; i >= max(after-maxPerFunction, 0); i-- {
		if address-uint64(frames[i].Start) < uint64(frames[i].Size) {
			return i
		}
	}
	return -1
}

// Caller implements machine.Unwinder, for addresses that count from the image's base.
func (d *FrameData) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	frames := d.Frames
	i := narrowest(frames, address)
	if i < 0 {
		frames = d.FPO
		i = narrowest(frames, address)
	}
	if i < 0 || regs.Arch != machine.X86 {
		return symtab.ErrNoUnwindInfo
	}
	frame := frames[i]
	if !rewind.IsAtCall(address, regs) && address == uint64(frame.Start) && narrowest(frames[:i], address) < 0 {
		// One record may cover a whole function, but its first instruction has no frame yet.
		frame = Frame{Parameters: frame.Parameters, Program: FPOProgram}
	}
	e := evaluator{Step: rewind.Start(regs, memory)}
	slot, known, searched := frame.returnSlot(regs, memory)
	for _, variable := range [...]operand{
		{".raSearch", slot, known}, {".raSearchStart", slot, known}, {".cbCalleeParams", uint64(regs.CalleeArguments), true},
		{".cbParams", uint64(frame.Parameters), true}, {".cbSavedRegs", uint64(frame.SavedRegisters), true}, {".cbLocals", uint64(frame.Locals), true},
	} {
		e.assign(variable.name, variable.value, variable.known)
	}
	e.Assign(regs.Arch.PC, 0, false)
	if _, err := e.run(frame.Program, 0); err != nil {
		return err
	}
	e.CalleeArguments, e.Searched = frame.Parameters, searched
	return e.Finish(regs, regs.Arch.CalleeSaved)
}

// returnSlot returns where the return address lies. Frame data does not say what the function has pushed
// since its prologue, so the arguments of its callee are assumed, and the word there is checked.
func (f *Frame) returnSlot(regs *machine.Registers, memory machine.Memory) (slot uint64, known, searched bool) {
	const word, farthest = 4, 256
	if strings.Contains(f.Program, "@") { // The function aligned esp, so only ebp leads back.
		slot, known = regs.Get(regs.Arch.FP)
		return slot + word, known, false
	}
	bare := regs.SP() + uint64(f.Locals) + uint64(f.SavedRegisters)
	expected := bare + uint64(regs.CalleeArguments)
	judge, canJudge := memory.(machine.ReturnJudge)
	isReturn := func(slot uint64) bool {
		value, ok := memory.Word(slot, word)
		return ok && judge.MayReturnTo(value)
	}
	switch {
	case !canJudge || !strings.Contains(f.Program, ".raSearch") || isReturn(expected):
		return expected, true, false
	case isReturn(bare): // Clang may keep room for arguments among the locals.
		return bare, true, false
	}
	for slot = bare + word; slot <= bare+farthest; slot += word {
		if isReturn(slot) {
			return slot, true, true
		}
	}
	return expected, true, false
}
