package rewind

import (
	"encoding/binary"

	"github.com/symdrop/symdrop/symtab/machine"
)

// fetch fills p with instructions, and zeros past their end. It reports whether there are any.
func fetch(code machine.Code, p []byte, address uint64) bool {
	clear(p)
	return code.ReadCode(address, p) > 0
}

// X64Register returns the DWARF number of a register as x86-64 instructions and Windows number it.
func X64Register(number byte) int {
	return int("\x00\x02\x01\x03\x07\x06\x04\x05\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f"[number&15])
}

// maxAhead bounds how many instructions are run ahead, since jumps may form a loop.
const maxAhead = 64

// RunX64 serves a frame that may have stopped in an epilogue, which unwind tables do not describe. It runs
// the pops and jumps at address, and with prologues the instructions of a prologue too. It reports whether
// they leave the function, so that only Return remains. If not, the rules for the address end apply.
func (s *Step) RunX64(code machine.Code, address uint64, prologues bool) (end uint64, leaves bool) {
	var buffer [8]byte
	sp, popped := s.Arch.SP, fetch(code, buffer[:1], address-1) && buffer[0]&^7 == 0x58
	for range maxAhead {
		if !fetch(code, buffer[:], address) {
			break
		}
		op, rex, size := buffer[:], byte(0), uint64(1)
		if op[0]&0xf0 == 0x40 {
			op, rex, size = op[1:], op[0], 2
		} else if op[0] == 0xf2 || op[0] == 0xf3 { // These prefixes are put on returns and jumps, and do nothing there.
			op, size = op[1:], 2
		}
		register := X64Register(op[0]&7 | rex&1<<3)
		switch {
		case op[0]&^7 == 0x58:
			s.Pop(register)
			popped = true
		case op[0] == 0xc3, op[0] == 0xc2:
			return address, true
		case op[0] == 0xeb:
			size += 1 + uint64(int8(op[1]))
		case op[0] == 0xe9:
			size += 4 + signed32(op[1:])
		case op[0] == 0xff && op[1]&0x38 == 0x20:
			// An indirect jump is a tail call, unless it is a switch's: that goes through a register or an
			// indexed table. Windows compilers mark a tail call through a register with REX.W.
			return address, popped || rex&8 != 0 || op[1] < 0xc0 && op[1]&7 != 4
		case !prologues:
			return address, false
		case op[0]&^7 == 0x50:
			s.Release(^uint64(7))
			s.save(register, s.Need(sp))
		case rex == 0x48 && op[0] == 0x89 && op[1] == 0xe5: // mov %rsp, %rbp
			s.Set(s.Arch.FP, s.Need(sp))
			size += 1
		case rex == 0x48 && op[0]&^2 == 0x81 && (op[1] == 0xc4 || op[1] == 0xec): // add or sub $n, %rsp
			amount := uint64(int8(op[2]))
			if size += 2; op[0] == 0x81 {
				amount, size = signed32(op[2:]), size+3
			}
			if op[1] == 0xec {
				amount = -amount
			}
			s.Release(amount)
		default:
			return address, false
		}
		address += size
	}
	return address, false
}

func signed32(b []byte) uint64 { return uint64(int32(binary.LittleEndian.Uint32(b))) }
