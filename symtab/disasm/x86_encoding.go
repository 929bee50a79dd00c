package disasm

import "strings"

// An encoding is the outline of an x86-64 instruction: where its parts lie, whatever it means. The size of an
// instruction that x86asm does not know must still be right, or all that follow would be misread.
type encoding struct {
	size int
	// opcodeAt is past the legacy prefixes and REX. modRMAt is 0 if there is no ModRM byte.
	opcodeAt, modRMAt int
	// escape is 0x0f, or the first byte of a VEX, EVEX or XOP prefix, or 0 for a one-byte opcode.
	escape byte
	// opcodeMap is 0 for one-byte opcodes, 1 for 0F, 2 for 0F 38 and 3 for 0F 3A. EVEX and XOP have more.
	opcodeMap, opcode byte
	// selector is the prefix that chooses among the instructions of one opcode: F2 or F3, else 66, else 0.
	selector byte
	rex      byte
}

const longestX86 = 15

// What follows each opcode of the first two maps, sixteen to a row, after appendix A of Intel's manual, volume 2:
//
//	.  nothing    m  ModRM          M  ModRM and a byte    Z  ModRM and z    r  ModRM that names only registers
//	b  a byte     w  two bytes      e  three bytes         d  four bytes     z  two or four, by operand size
//	v  two, four or eight           a  an address          t  M for TEST, else m    T  Z for TEST, else m
const (
	oneByteOperands = "" +
		"mmmmbz..mmmmbz.." + "mmmmbz..mmmmbz.." + "mmmmbz..mmmmbz.." + "mmmmbz..mmmmbz.." +
		"................" + "................" + "...m....zZbM...." + "bbbbbbbbbbbbbbbb" +
		"MZ.Mmmmmmmmmmmmm" + "................" + "aaaa....bz......" + "bbbbbbbbvvvvvvvv" +
		"MMw...MZe.w..b.." + "mmmm....mmmmmmmm" + "bbbbbbbbdd.b...." + "......tT......mm"
	twoByteOperands = "" +
		"mmmm.........m.M" + "mmmmmmmmmmmmmmmm" + "rrrr....mmmmmmmm" + "................" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "MMMMmmm.mmmmmmmm" +
		"dddddddddddddddd" + "mmmmmmmmmmmmmmmm" + "...mMmmm...mMmmm" + "mmmmmmmmmmMmmmmm" +
		"mmMmMMMm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
	legacyPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
)

const (
	escapeLegacy = 0x0f
	escapeEVEX   = 0x62
	escapeXOP    = 0x8f
	escapeVEX3   = 0xc4
	escapeVEX2   = 0xc5
)

// outline finds the parts of the instruction at the start of code. Its size may exceed that of code.
func outline(code []byte) (e encoding) {
	var b [2 * longestX86]byte // Zeros stand for what lies past the end.
	copy(b[:longestX86], code)
	at, operandSize, addressSize := 0, 4, 8
	for ; b[at]&0xf0 == 0x40 || strings.IndexByte(legacyPrefixes, b[at]) >= 0; at++ {
		e.rex = 0 // It counts only just before the opcode.
		switch prefix := b[at]; {
		case prefix&0xf0 == 0x40:
			e.rex = prefix
		case prefix == 0x67:
			addressSize = 4
		case prefix == 0x66:
			operandSize, e.selector = 2, max(e.selector, prefix)
		case prefix == 0xf2 || prefix == 0xf3:
			e.selector = prefix
		}
	}
	if e.opcodeAt = at; e.rex&8 != 0 {
		operandSize = 8
	}
	switch first, second := b[at], b[at+1]; {
	case first == escapeLegacy && (second == 0x38 || second == 0x3a):
		e.escape, e.opcodeMap, at = first, 2+(second-0x38)/2, at+2
	case first == escapeLegacy:
		e.escape, e.opcodeMap, at = first, 1, at+1
	case first == escapeVEX2:
		e.escape, e.opcodeMap, at = first, 1, at+2
	case first == escapeVEX3, first == escapeXOP && second&0x1f >= 8:
		e.escape, e.opcodeMap, at = first, second&0x1f, at+3
	case first == escapeEVEX:
		e.escape, e.opcodeMap, at = first, second&7, at+4
	}
	e.opcode, at = b[at], at+1

	operands := e.operands()
	if strings.IndexByte("mMZrtTWD", operands) >= 0 {
		e.modRMAt = at
		if at++; operands != 'r' {
			at += addressingSize(b[at-1], b[at])
		}
	}
	if (operands == 't' || operands == 'T') && b[e.modRMAt]>>3&7 > 1 {
		operands = 'm'
	}
	switch operands {
	case 'b', 'M', 't':
		at++
	case 'w', 'W':
		at += 2
	case 'e':
		at += 3
	case 'd', 'D':
		at += 4
	case 'z', 'Z', 'T':
		at += min(operandSize, 4)
	case 'v':
		at += operandSize
	case 'a':
		at += addressSize
	}
	e.size = at
	return e
}

// operands returns a letter of the tables above, or W or D for ModRM and then two or four bytes.
func (e *encoding) operands() byte {
	switch {
	case e.escape == 0:
		return oneByteOperands[e.opcode]
	case e.escape == escapeLegacy && e.opcodeMap == 1 && e.opcode == 0x78 && e.selector != 0: // AMD's EXTRQ and INSERTQ.
		return 'W'
	case e.opcodeMap == 1:
		return twoByteOperands[e.opcode]
	case e.opcodeMap == 3, e.opcodeMap == 8:
		return 'M'
	case e.opcodeMap == 10:
		return 'D'
	}
	return 'm'
}

// addressingSize returns the size of the SIB byte and the displacement that follow a ModRM byte.
func addressingSize(modRM, sib byte) (size int) {
	mode, base := modRM>>6, modRM&7
	if mode != 3 && base == 4 {
		size, base = 1, sib&7
	}
	switch {
	case mode == 1:
		return size + 1
	case mode == 2, mode == 0 && base == 5:
		return size + 4
	}
	return size
}
