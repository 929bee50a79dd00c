package pdata

import (
	"cmp"
	"slices"

	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
)

// An armCode undoes one instruction of a prologue, or does one of an epilogue, as Microsoft's "ARM64 exception
// handling" defines. Most load up to two registers from offset above the stack pointer, and then add release to it.
type armCode struct {
	kind armKind
	// first and second are 0 for no register, or for one that is not general. x0 is never needed.
	first, second   int
	offset, release uint64
}

type armKind uint8

const (
	armLoad armKind = iota
	// armFromFrame sets the stack pointer to x29 less offset.
	armFromFrame
	// armNextPair makes the pair that follows it load two more registers.
	armNextPair
	// armEnd ends the codes. armEndOfPart ends a fragment's own, and those of its parent's prologue follow.
	armEnd
	armEndOfPart
	// The rest mark what the system pushed, and stand for no instruction.
	armMachineFrame
	armContext
	armNotACall
)

const armFP, armLR, armLastSaved = 29, 30, 28

func (u *Unwinder) unwindARM64(step *rewind.Step, address uint64, isAtCall bool) error {
	entry, ok := u.Find(address)
	if !ok {
		return u.unwindLeaf(step, address, isAtCall)
	}
	var err error
	b := decode.Buffer{Name: infoName, Data: entry.Data}
	if word, done := b.U32(), int(address-entry.Start)/4; word&3 != 0 {
		u.codes = packedCodes(u.codes[:0], word, done)
	} else {
		u.codes, err = recordedCodes(u.codes[:0], &b, done)
	}
	runARMCodes(step, u.codes)
	return err
}

func runARMCodes(step *rewind.Step, codes []armCode) {
	sp, pc, morePairs := step.Arch.SP, step.Arch.PC, 0
	for _, code := range codes {
		top := step.SP()
		switch code.kind {
		case armNextPair:
			morePairs++
		case armLoad:
			for i, register := range [2]int{code.first, code.second} {
				if register > 0 && register <= armLR {
					step.Restore(register, top+code.offset+8*uint64(i))
				}
			}
			for i := 2; code.first > 0 && i < 2+2*morePairs && code.first+i <= armLastSaved; i++ {
				step.Restore(code.first+i, top+code.offset+8*uint64(i))
			}
			morePairs = 0
			step.Release(code.release)
		case armFromFrame:
			step.Set(sp, step.Need(armFP)-code.offset)
		case armMachineFrame:
			step.Restore(sp, top)
			step.Restore(pc, top+8)
			step.Known &= step.Arch.CalleeSaved | 1<<armLR | 1<<sp | 1<<pc
			step.Interrupted = true
		case armContext: // A CONTEXT has 8 bytes of flags, and then the registers in DWARF's order.
			for register := range step.Arch.Registers {
				step.Restore(register, top+8+8*uint64(register))
			}
			step.Interrupted = true
		case armNotACall:
			step.Return()
			step.Interrupted = true
		case armEnd, armEndOfPart:
		}
	}
	if !step.Interrupted {
		step.Return()
	}
}

// A recordHeader starts an .xdata record. length counts instructions, and words the 4-byte words of codes.
type recordHeader struct {
	length           int
	hasOneEpilogue   bool
	epilogues, words uint32
}

func readRecordHeader(b *decode.Buffer) recordHeader {
	word := b.U32()
	h := recordHeader{int(word & (1<<18 - 1)), word>>21&1 != 0, word >> 22 & 31, word >> 27}
	if version := word >> 18 & 3; version != 0 {
		b.Failf("version %d is not supported", version)
	}
	if h.epilogues == 0 && h.words == 0 {
		h.epilogues, h.words = uint32(b.U16()), uint32(b.U16()&0xff)
	}
	return h
}

// recordedCodes returns the codes of an .xdata record that apply after done instructions of the function.
func recordedCodes(room []armCode, b *decode.Buffer, done int) ([]armCode, error) {
	h := readRecordHeader(b)
	// The count of a single epilogue, which ends the function, is the index of its first code.
	epilogueAt, epilogueIndex := -1, h.epilogues
	for i := uint32(0); !h.hasOneEpilogue && i < h.epilogues && b.Err == nil; i++ {
		if scope := b.U32(); int(scope&(1<<18-1)) <= done {
			epilogueAt, epilogueIndex = int(scope&(1<<18-1)), scope>>22
		}
	}
	all := decode.Buffer{Name: b.Name, Origin: b.Origin + uint64(b.Pos), Data: b.Bytes(4 * uint64(h.words))}
	if h.hasOneEpilogue || epilogueAt >= 0 {
		epilogue := all
		epilogue.MoveTo(uint64(epilogueIndex))
		codes, instructions := readARMCodes(room, &epilogue)
		if h.hasOneEpilogue {
			epilogueAt = h.length - instructions - 1
		}
		if epilogue.Err != nil || done >= epilogueAt && done-epilogueAt <= instructions {
			return skipInstructions(codes, done-epilogueAt), cmp.Or(b.Err, epilogue.Err)
		}
	}
	codes, instructions := readARMCodes(room, &all)
	return skipInstructions(codes, instructions-done), cmp.Or(b.Err, all.Err)
}

func skipInstructions(codes []armCode, count int) []armCode {
	return slices.DeleteFunc(codes, func(code armCode) bool {
		if code.kind < armEnd {
			count--
		}
		return code.kind < armEnd && count >= 0
	})
}

// readARMCodes reads up to the end code, and counts the instructions that are the fragment's own.
func readARMCodes(codes []armCode, b *decode.Buffer) (_ []armCode, instructions int) {
	for isOwn := true; b.Left() > 0; {
		code := readARMCode(b)
		if code.kind == armEnd {
			break
		}
		if isOwn = isOwn && code.kind != armEndOfPart; isOwn && code.kind < armEnd {
			instructions++
		}
		codes = append(codes, code)
	}
	return codes, instructions
}

func readARMCode(b *decode.Buffer) armCode {
	op := uint64(b.U8())
	switch {
	case op < 0x20: // alloc_s
		return armCode{release: 16 * op}
	case op < 0x40: // save_r19r20_x
		return armCode{first: 19, second: 20, release: 8 * (op & 31)}
	case op < 0x80: // save_fplr
		return armCode{first: armFP, second: armLR, offset: 8 * (op & 63)}
	case op < 0xc0: // save_fplr_x
		return armCode{first: armFP, second: armLR, release: 8 * (op&63 + 1)}
	case op < 0xdf:
		return twoByteARMCode(op<<8 | uint64(b.U8()))
	}
	switch op {
	case 0xe0: // alloc_l
		return armCode{release: 16 * (uint64(b.U8())<<16 | uint64(b.U8())<<8 | uint64(b.U8()))}
	case 0xe1: // set_fp
		return armCode{kind: armFromFrame}
	case 0xe2: // add_fp
		return armCode{kind: armFromFrame, offset: 8 * uint64(b.U8())}
	case 0xe3, 0xfc: // nop and pac_sign_lr
		return armCode{}
	case 0xe4:
		return armCode{kind: armEnd}
	case 0xe5:
		return armCode{kind: armEndOfPart}
	case 0xe6:
		return armCode{kind: armNextPair}
	case 0xe7:
		return saveAnyRegister(b.U8(), b.U8())
	case 0xe9:
		return armCode{kind: armMachineFrame}
	case 0xea:
		return armCode{kind: armContext}
	case 0xec:
		return armCode{kind: armNotACall}
	}
	b.Failf("unwind code %#x is not supported", op)
	return armCode{}
}

func twoByteARMCode(op uint64) armCode {
	register, offset := 19+int(op>>6&15), 8*(op&63)
	switch {
	case op < 0xc800: // alloc_m
		return armCode{release: 16 * (op & 0x7ff)}
	case op < 0xcc00: // save_regp
		return armCode{first: register, second: register + 1, offset: offset}
	case op < 0xd000: // save_regp_x
		return armCode{first: register, second: register + 1, release: offset + 8}
	case op < 0xd400: // save_reg
		return armCode{first: register, offset: offset}
	case op < 0xd600: // save_reg_x
		return armCode{first: 19 + int(op>>5&15), release: 8 * (op&31 + 1)}
	case op < 0xd800: // save_lrpair
		return armCode{first: 19 + 2*int(op>>6&7), second: armLR, offset: offset}
	case op>>9 == 0xda>>1: // save_fregp_x
		return armCode{release: offset + 8}
	case op>>8 == 0xde: // save_freg_x
		return armCode{release: 8 * (op&31 + 1)}
	}
	return armCode{} // save_fregp and save_freg
}

func saveAnyRegister(which, where uint8) (code armCode) {
	const general, scalable = 0, 3
	isPair, movesStack, class := which&0x40 != 0, which&0x20 != 0, where>>6
	switch code.offset = 8 * uint64(where&63); {
	case class == scalable:
		return armCode{}
	case movesStack:
		code.offset, code.release = 0, 2*code.offset+16
	case isPair:
		code.offset *= 2
	}
	if class == general {
		if code.first = int(which & 31); isPair {
			code.second = code.first + 1
		}
	}
	return code
}
