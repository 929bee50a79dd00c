package disasm

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// spellX86 is x86asm.GNUSyntax, mended where it differs from objdump.
func spellX86(inst x86asm.Inst, code []byte, e encoding, address uint64) string {
	// An operand that is just the address 0, as in %fs:0, would be left out. No displacement is as large as this.
	const zero, zeroText = 1 << 62, "0x4000000000000000"
	for i, arg := range inst.Args {
		if memory, ok := arg.(x86asm.Mem); ok && memory.Base == 0 && memory.Index == 0 && memory.Disp == 0 {
			memory.Disp = zero
			inst.Args[i] = memory
		}
	}
	broadcast := ""
	if e.escape != 0 && e.escape != escapeLegacy {
		// The bytes of a VEX or EVEX prefix would pass for segment prefixes.
		for i := 1; i < e.modRMAt-1; i++ {
			inst.Prefix[i] |= x86asm.PrefixImplicit
		}
		// Below 512 bits, this narrowing conversion gives 128.
		if to, _ := inst.Args[0].(x86asm.Reg); inst.Op == x86asm.VCVTTPD2DQ && x86asm.Y0 <= to && to <= x86asm.Y31 && !inst.SAE && code[e.opcodeAt+3]&0x40 == 0 {
			inst.Args[0] = to - x86asm.Y0 + x86asm.X0
		}
		// The number of copies is that of the elements in the operand that would be read without a broadcast.
		if inst.Broadcast {
			plain := bytes.Clone(code)
			plain[e.opcodeAt+3] &^= 0x10
			whole, _ := x86asm.Decode(plain, 64)
			inst.Broadcast, broadcast = false, fmt.Sprintf("{1to%d}", whole.MemBytes/inst.MemBytes)
		}
	}
	text := x86asm.GNUSyntax(inst, address, nil)
	text = strings.Replace(text, ")", ")"+broadcast, 1)
	replace := func(old, replacement string) { text = strings.ReplaceAll(text, old, replacement) }
	switch op := inst.Op; {
	case op == x86asm.MOV && e.escape == 0 && e.size-e.opcodeAt == 9 && e.modRMAt == 0:
		return strings.Replace(text, "mov ", "movabs ", 1)
	case op == x86asm.MOVSXD && e.rex&8 != 0:
		replace("movsxd", "movslq")
	case op == x86asm.CDQE:
		replace("cdqe", "cltq")
	case op == x86asm.NOP:
		replace("data32", "data16")
	case strings.HasPrefix(text, "vpcmp") && e.escape == escapeEVEX && e.opcodeMap == 3 && code[e.size-1] < 8:
		predicate := code[e.size-1]
		replace(fmt.Sprintf("$%#x,", predicate), "")
		replace("vpcmp", "vpcmp"+[...]string{"eq", "lt", "le", "false", "neq", "nlt", "nle", "true"}[predicate])
	}
	replace(zeroText, "0x0")
	return text
}
