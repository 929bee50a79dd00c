package disasm

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// spellX86 is x86asm.GNUSyntax, mended where it is wrong or where no assembler spells an instruction so.
func spellX86(inst x86asm.Inst, code []byte, e encoding, address uint64) string {
	// An operand that is just the address 0, as in %fs:0, would be left out. No real displacement is this large.
	const zero, zeroText = 1 << 62, "0x4000000000000000"
	for i, arg := range inst.Args {
		if memory, ok := arg.(x86asm.Mem); ok && memory.Base == 0 && memory.Index == 0 && memory.Disp == 0 {
			memory.Disp = zero
			inst.Args[i] = memory
		}
	}
	// The bytes of a VEX or EVEX prefix would pass for segment prefixes.
	for i := 1; i < e.modRMAt-1 && e.escape > escapeLegacy; i++ {
		inst.Prefix[i] |= x86asm.PrefixImplicit
	}
	var text string
	if e.escape == escapeEVEX {
		text = spellEVEX(inst, code, e, address)
	} else {
		text = x86asm.GNUSyntax(inst, address, nil)
	}
	replace := func(old, replacement string) { text = strings.ReplaceAll(text, old, replacement) }
	switch op := inst.Op; {
	case op == x86asm.MOV && e.size-e.opcodeAt == 9 && e.modRMAt == 0:
		return strings.Replace(text, "mov ", "movabs ", 1)
	case op == x86asm.MOVSXD:
		replace("movsxd", "movslq")
	case op == x86asm.CDQE:
		replace("cdqe", "cltq")
	case op == x86asm.NOP:
		replace("data32", "data16")
	case op == x86asm.VPCMPISTRI64, op == x86asm.VPCMPESTRI64, op == x86asm.VPCMPESTRM64:
		replace("64 ", " ")
	case op == x86asm.VPEXTRW_C5:
		replace("_c5", "")
	}
	replace(zeroText, "0x0")
	return text
}

// spellEVEX spells an AVX-512 instruction.
func spellEVEX(inst x86asm.Inst, code []byte, e encoding, address uint64) string {
	const broadcastBit, lengthBits = 0x10, 0x60
	// x86asm gives some conversions a 256-bit register in their 128-bit forms.
	for i, arg := range inst.Args {
		if r, _ := arg.(x86asm.Reg); x86asm.Y0 <= r && r <= x86asm.Y31 && !inst.SAE && code[e.opcodeAt+3]&lengthBits == 0 {
			inst.Args[i] = r - x86asm.Y0 + x86asm.X0
		}
	}
	// A broadcast fills as many elements as would be read without it.
	afterMemory := ")"
	if inst.Broadcast {
		plain := bytes.Clone(code)
		plain[e.opcodeAt+3] &^= broadcastBit
		whole, _ := x86asm.Decode(plain, 64)
		inst.Broadcast, afterMemory = false, fmt.Sprintf("){1to%d}", whole.MemBytes/inst.MemBytes)
	}
	text := strings.Replace(x86asm.GNUSyntax(inst, address, nil), ")", afterMemory, 1)
	name, operands, _ := strings.Cut(text, " ")
	switch last := code[e.size-1]; {
	case strings.HasPrefix(name, "vpmovm2"), strings.HasPrefix(name, "vpbroadcastm"): // The mask is the source here.
		destination, _, _ := strings.Cut(operands, " ")
		return fmt.Sprintf("%s %%k%d,%s", name, last&7, destination)
	case strings.HasPrefix(name, "vpcmp") && e.opcodeMap == 3 && last < 8 && last&3 != 3:
		_, operands, _ = strings.Cut(operands, ",")
		return "vpcmp" + [...]string{"eq", "lt", "le", "", "neq", "nlt", "nle"}[last] + name[len("vpcmp"):] + " " + operands
	case inst.SAE && (inst.Op == x86asm.VCVTPS2PD || inst.Op == x86asm.VCVTSS2SD): // Widening never rounds.
		return name + " {" + operands[strings.Index(operands, "sae"):]
	}
	return text
}
