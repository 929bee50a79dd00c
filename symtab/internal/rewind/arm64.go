package rewind

import (
	"encoding/binary"

	"github.com/symdrop/symdrop/symtab/machine"
)

// RunARM64 serves a frame that may have stopped before its prologue ended or after its epilogue began, for
// rules that hold only at calls. It follows the code at address to the next call or return, and runs just
// the instructions that build or remove a frame. The results are as for RunX64.
func (s *Step) RunARM64(code machine.Code, address uint64) (end uint64, leaves bool) {
	const sp, fp = 31, 29 // Instructions and DWARF number the registers alike.
	var buffer [4]byte
	fetch(code, buffer[:], address-4)
	before := binary.LittleEndian.Uint32(buffer[:])
	// released is set after a frame is removed: by ldp with a step, by add sp, or then by autibsp.
	ahead, at, released := *s, address, before&0xffc003e0 == 0xa8c003e0 || before&0xff8003ff == 0x910003ff || before == 0xd50323ff
	for range maxAhead {
		if !fetch(code, buffer[:], at) {
			break
		}
		op, size := binary.LittleEndian.Uint32(buffer[:]), uint64(4)
		target, base, top := int(op&31), int(op>>5&31), ahead.SP()
		switch {
		case op&0xfe000000 == 0xd6000000 && op>>21&7 == 2, op&0xfe000000 == 0xd6000000 && op>>21&7 == 0 && released:
			*s = ahead // ret, or br as a tail call
			return at, true
		case op&0xfc000000 == 0x14000000: // b
			size = uint64(int32(op<<6) >> 4)
		case op&0xbf800000 == 0x91000000 && (target == sp || target == fp) && (base == sp || base == fp): // add or sub
			amount := uint64(op>>10&0xfff) << (op >> 22 & 1 * 12)
			if op>>30&1 != 0 {
				amount = -amount
			}
			value, known := ahead.Get(base)
			ahead.Assign(target, value+amount, known)
		case op&0x3a000000 == 0x28000000 && base == sp:
			ahead.runPair(op)
		case needsWholeFrame(op):
			*s = ahead
			return at, false
		}
		released = ahead.SP() > top || released && ahead.SP() == top
		at += size
	}
	return address, false
}

// needsWholeFrame reports whether an instruction ends the way ahead, or is only found between a prologue and an epilogue.
func needsWholeFrame(op uint32) bool {
	setsSP := op&31 == 31
	return op&0xfc000000 == 0x94000000 || op&0xfe000000 == 0xd6000000 || // bl, blr or br
		op&0xffe00000 == 0xd4200000 || op>>16 == 0 || // brk or udf
		op&0x3b2007e0 == 0x380007e0 || // a single load or store that moves sp
		setsSP && (op&0x3f000000 == 0x11000000 || op&0x3f200000 == 0x0b200000) || // add or sub, from another register
		setsSP && op&0x1f800000 == 0x12000000 && op>>29&3 != 3 // and
}

// runPair runs an ldp or stp whose base is the stack pointer.
func (s *Step) runPair(op uint32) {
	const postIndex, preIndex, zeroRegister = 1, 3, 31
	isVector, scale := op>>26&1 != 0, 2+op>>31
	if isVector {
		scale = 2 + op>>30
	}
	offset, mode := uint64(int32(op<<10)>>25)<<scale, op>>23&3
	slot := s.SP() + offset
	if mode == postIndex {
		slot = s.SP()
	}
	for i, register := range [2]int{int(op & 31), int(op >> 10 & 31)} {
		switch {
		case isVector || scale != 3 || register == zeroRegister:
		case op>>22&1 != 0:
			s.Restore(register, slot+8*uint64(i))
		default:
			s.save(register, slot+8*uint64(i))
		}
	}
	if mode == postIndex || mode == preIndex {
		s.Release(offset)
	}
}
