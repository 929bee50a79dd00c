package machine

import "encoding/binary"

// CallBytes is how many bytes of code CallBefore looks at.
const CallBytes = 8

// A Call is what the instruction before a return address says.
type Call struct {
	// Target is the address that is called, unless the call is Indirect.
	Target   uint64
	Indirect bool
}

// CallBefore decodes the call that ends at a return address, if there is one. On ARM, bit 0 of the
// address selects Thumb. x86 cannot be decoded backwards, so other bytes may pass for a call there.
func (a *Arch) CallBefore(returnAddress uint64, code *[CallBytes]byte) (call Call, ok bool) {
	last := binary.LittleEndian.Uint32(code[CallBytes-4:])
	var offset int64
	switch {
	case a.LR == 0:
		offset, ok, call.Indirect = int64(int32(last)), code[CallBytes-5] == 0xe8, endsInIndirectCall(code)
	case a == ARM64:
		offset, ok = signed(last, 26)*4-4, last&0xfc000000 == 0x94000000               // bl
		call.Indirect = last&0xfffffc1f == 0xd63f0000 || last&0xfefff800 == 0xd63f0800 // blr, blraa
	case returnAddress&1 == 0:
		offset, ok = signed(last, 24)*4+4, last&0x0f000000 == 0x0b000000 || last>>25 == 0x7d // bl, blx
		if last>>24 == 0xfb {
			offset += 2
		}
		call.Indirect = last&0x0ffffff0 == 0x012fff30 // blx
	default:
		offset, ok = thumbOffset(last)-1, last&0xc000f800 == 0xc000f000 // bl, blx
		if last&0x10000000 == 0 {
			offset -= int64(returnAddress & 2) // The target is ARM code, which is aligned.
		}
		call.Indirect = !ok && last>>16&0xff87 == 0x4780 // blx
	}
	if call.Indirect {
		return call, true
	}
	return Call{Target: (returnAddress + uint64(offset)) << (64 - 8*a.WordSize) >> (64 - 8*a.WordSize)}, ok
}

func signed(value uint32, bits int) int64 { return int64(value) << (64 - bits) >> (64 - bits) }

// thumbOffset decodes the distance in a 32-bit Thumb branch, whose first half is in the low bits.
func thumbOffset(instruction uint32) int64 {
	sign, second := instruction>>10&1, instruction>>16
	i1, i2 := ^(second>>13^sign)&1, ^(second>>11^sign)&1
	return signed(sign<<24|i1<<23|i2<<22|instruction&0x3ff<<12|second&0x7ff<<1, 25)
}

// endsInIndirectCall looks for x86's opcode FF /2 with an operand that reaches just to the end.
func endsInIndirectCall(code *[CallBytes]byte) bool {
	for size := 2; size <= 7; size++ {
		instruction := code[CallBytes-size:]
		mode, base := instruction[1]>>6, instruction[1]&7
		if instruction[0] != 0xff || instruction[1]>>3&7 != 2 {
			continue
		}
		wanted := [...]int{2, 3, 6, 2}[mode]
		if hasIndex := mode != 3 && base == 4; hasIndex && size > 2 {
			wanted, base = wanted+1, instruction[2]&7
		} else if hasIndex {
			continue
		}
		if mode == 0 && base == 5 {
			wanted += 4
		}
		if wanted == size {
			return true
		}
	}
	return false
}

// MayJumpOut reports whether a function's code may hold a jump to other code, such as a tail call.
// It tries every position, so it errs towards yes.
func (a *Arch) MayJumpOut(code []byte) bool {
	const farthest = 1 << 28
	outside := func(target int64) bool {
		return (target < 0 || target >= int64(len(code))) && -farthest < target && target < farthest
	}
	var padded [8]byte
	for i := 0; i < len(code); i++ {
		clear(padded[copy(padded[:], code[i:]):])
		at, word := int64(i), binary.LittleEndian.Uint32(padded[:])
		var jumps bool
		switch {
		case a.LR == 0:
			operand := padded[1]
			jumps = padded[0] == 0xe9 && outside(at+5+int64(int32(binary.LittleEndian.Uint32(padded[1:])))) ||
				padded[0] == 0xeb && outside(at+2+int64(int8(operand))) || padded[0] == 0xff && operand>>3&7 == 4
		case a == ARM64 && i%4 == 0:
			jumps = word>>26 == 5 && outside(at+signed(word, 26)*4) || word&0xfefff000 == 0xd61f0000 // b, br
		case a == ARM && i%2 == 0:
			jumps = word&0xd000f800 == 0x9000f000 && outside(at+4+thumbOffset(word)) || // b.w
				word&0xf800 == 0xe000 && outside(at+4+signed(word, 11)*2) || // b.n
				word&0xff87 == 0x4700 && word&0xffff != 0x4770 || // bx, but not to lr
				i%4 == 0 && (word>>24 == 0xea && outside(at+8+signed(word, 24)*4) || word>>4 == 0xe12fff1 && word&15 != 14)
		}
		if jumps {
			return true
		}
	}
	return false
}
