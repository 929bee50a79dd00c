package pdata

import (
	"cmp"
	"math"

	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
)

// The operations of x64 unwind codes, which Microsoft's "x64 exception handling" calls UWOP_*.
const (
	pushRegister = iota
	allocateLarge
	allocateSmall
	setFramePointer
	saveRegister
	saveRegisterFar
	markEpilogue
	_
	saveVector
	saveVectorFar
	pushMachineFrame
)

// ChainedInfo flags unwind information that is followed by the entry of the function's earlier part.
const ChainedInfo = 4 << 3

func (u *Unwinder) unwindX64(step *rewind.Step, address uint64, isAtCall bool) error {
	if !isAtCall {
		var leaves bool
		if address, leaves = step.RunX64(u.Code, address, false); leaves {
			step.Return()
			return nil
		}
	}
	entry, ok := u.Find(address)
	if !ok {
		return u.unwindLeaf(step, address, isAtCall)
	}
	b := decode.Buffer{Name: infoName, Data: entry.Data}
	// The prologues of a function's earlier parts have run to their ends.
	for offset := address - entry.Start; undoX64Prologue(step, &b, offset) && b.Err == nil; {
		offset = math.MaxUint64
	}
	if !step.Interrupted {
		step.Return()
	}
	return b.Err
}

// undoX64Prologue undoes what a prologue has done in its first offset bytes, and reports whether an entry is chained to it.
func undoX64Prologue(step *rewind.Step, b *decode.Buffer, offset uint64) (isChained bool) {
	flags, _, count, frame := b.U8(), b.U8(), uint64(b.U8()), b.U8()
	if version := flags & 7; version != 1 && version != 2 {
		b.Failf("version %d is not supported", version)
	}
	codes := decode.Buffer{Name: b.Name, Origin: b.Origin + uint64(b.Pos), Data: b.Bytes(2 * count)}
	isChained = flags&ChainedInfo != 0

	// Registers are saved relative to the stack pointer as the prologue left it. The body may move
	// the stack pointer only if the function has a frame register, which then gives that value.
	sp := step.Arch.SP
	base, hasFrame := step.Need(sp), isChained && frame&15 != 0
	for ahead := codes; ahead.Left() > 0; {
		code := readX64Code(&ahead)
		hasFrame = hasFrame || code.operation == setFramePointer && code.end <= offset
	}
	if hasFrame {
		base = step.Need(rewind.X64Register(frame)) - 16*uint64(frame>>4)
	}

	for codes.Left() > 0 {
		code := readX64Code(&codes)
		if code.end > offset {
			continue
		}
		switch code.operation {
		case pushRegister:
			step.Pop(rewind.X64Register(code.info))
		case allocateLarge, allocateSmall:
			step.Release(code.size)
		case setFramePointer:
			step.Set(sp, base)
		case saveRegister, saveRegisterFar:
			step.Restore(rewind.X64Register(code.info), base+code.size)
		case pushMachineFrame: // The CPU pushed ss, rsp, rflags, cs and rip, and if info is 1 an error code.
			at := step.Need(sp) + 8*uint64(code.info)
			step.Restore(step.Arch.PC, at)
			step.Restore(sp, at+24)
			step.Known &= rewind.PreservedOnWindows(step.Arch) | 1<<sp | 1<<step.Arch.PC
			step.Interrupted = true
		}
	}
	b.Err = cmp.Or(b.Err, codes.Err)
	return isChained
}

// An x64Code describes the instruction of a prologue that ends at offset end.
type x64Code struct {
	end             uint64
	operation, info uint8
	// size is how much the instruction allocates, or the offset at which it saves.
	size uint64
}

func readX64Code(b *decode.Buffer) x64Code {
	end, packed := b.U8(), b.U8()
	code := x64Code{end: uint64(end), operation: packed & 15, info: packed >> 4}
	switch op := code.operation; {
	case op == allocateSmall:
		code.size = 8 + 8*uint64(code.info)
	case op == allocateLarge && code.info == 0, op == saveRegister, op == saveVector:
		code.size = 8 * uint64(b.U16())
	case op == allocateLarge, op == saveRegisterFar, op == saveVectorFar:
		code.size = uint64(b.U32())
	case op != pushRegister && op != setFramePointer && op != markEpilogue && op != pushMachineFrame:
		b.Failf("unwind operation %d is not supported", op)
	}
	return code
}
