package postfix

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/internal/rules"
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

// at returns the frame for an address, and whether the address is the first of its function.
func (d *FrameData) at(address uint64) (frame Frame, isFirst, ok bool) {
	for _, frames := range [...][]Frame{d.Frames, d.FPO} {
		if i := narrowest(frames, address); i >= 0 {
			return frames[i], address == uint64(frames[i].Start) && narrowest(frames[:i], address) < 0, true
		}
	}
	return Frame{}, false, false
}

// Entries yields the frames, cut into ranges that do not nest, in the form that CallerByFrame reads.
func (d *FrameData) Entries(yield func(rules.Entry) bool) {
	var bounds []uint64
	for _, frame := range slices.Concat(d.Frames, d.FPO) {
		bounds = append(bounds, uint64(frame.Start), uint64(frame.Start)+uint64(frame.Size))
	}
	slices.Sort(bounds)
	bounds = slices.Compact(bounds)
	var data []byte
	for i := 1; i < len(bounds); i++ {
		frame, isFirst, ok := d.at(bounds[i-1])
		if data = append(data[:0], 0); isFirst {
			data[0] = 1
		}
		for _, size := range [...]uint32{frame.Parameters, frame.SavedRegisters, frame.Locals} {
			data = binary.AppendUvarint(data, uint64(size))
		}
		data = append(data, frame.Program...)
		if ok && !yield(rules.Entry{Start: bounds[i-1], Size: bounds[i] - bounds[i-1], Data: data}) {
			return
		}
	}
}

// CallerByFrame is FrameData.Caller for one of its Entries.
func CallerByFrame(e rules.Entry, address uint64, regs *machine.Registers, memory machine.Memory) error {
	b := decode.Buffer{Name: "the frame data", Data: e.Data}
	isFirst := b.U8() != 0 && address == e.Start
	frame := Frame{Parameters: uint32(b.ULEB()), SavedRegisters: uint32(b.ULEB()), Locals: uint32(b.ULEB())}
	if frame.Program = string(b.Bytes(uint64(b.Left()))); b.Err != nil {
		return b.Err
	}
	return frame.caller(isFirst && !rewind.IsAtCall(address, regs), regs, memory)
}

// Caller implements machine.Unwinder, for addresses that count from the image's base.
func (d *FrameData) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	frame, isFirst, ok := d.at(address)
	if !ok || regs.Arch != machine.X86 {
		return symtab.ErrNoUnwindInfo
	}
	return frame.caller(isFirst && !rewind.IsAtCall(address, regs), regs, memory)
}

func (f *Frame) caller(isAtEntry bool, regs *machine.Registers, memory machine.Memory) error {
	frame := *f
	if isAtEntry {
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
	judge, canJudge := memory.(returnJudge)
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

// A returnJudge is a machine.Memory that knows where the process has code. The stack walker passes one.
type returnJudge interface {
	// MayReturnTo reports whether a word from the stack can be a return address.
	MayReturnTo(address uint64) bool
}
