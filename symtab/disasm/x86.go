package disasm

import (
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/symdrop/symdrop/symtab/machine"
)

func decodeX86(code []byte, address uint64) machine.Instruction {
	e := outline(code)
	if e.size > min(len(code), longestX86) {
		return asBytes(code[:min(len(code), longestX86)])
	}
	// Given no more than the instruction, x86asm cannot take the next one for an operand, as it would after vzeroupper.
	code = code[:e.size]
	next := address + uint64(e.size)
	decoded := machine.Instruction{Size: e.size, Text: lackingX86(code, e)}
	if decoded.Text != "" {
		return decoded
	}
	inst, err := x86asm.Decode(code, 64)
	if err != nil || inst.Op == 0 || inst.Len != e.size || misreadX86(&inst, code, e) {
		return asBytes(code)
	}
	for i, arg := range inst.Args {
		switch arg := arg.(type) {
		case x86asm.Rel:
			decoded.Address, decoded.Jumps = next+uint64(arg), inst.Op != x86asm.CALL
		case x86asm.Mem:
			// After a VEX or EVEX prefix, x86asm takes an address relative to RIP for an absolute one.
			if e.modRMAt > 0 && code[e.modRMAt]&0xc7 == 5 && arg.Base != x86asm.EIP {
				arg.Base, arg.Disp = x86asm.RIP, int64(int32(binary.LittleEndian.Uint32(code[e.modRMAt+1:])))
				inst.Args[i], decoded.Address = arg, next+uint64(arg.Disp)
			}
		}
	}
	switch _, direct := inst.Args[0].(x86asm.Rel); inst.Op {
	case x86asm.CALL:
		decoded.Calls, decoded.Indirect = true, !direct
	case x86asm.JMP:
		decoded.Jumps, decoded.Stops, decoded.Indirect = true, true, !direct
	case x86asm.RET, x86asm.UD1, x86asm.UD2, x86asm.HLT:
		decoded.Stops = true
	case x86asm.INT:
		decoded.Stops = e.opcode == 0xcc
	}
	decoded.Text = spellX86(inst, code, e, address)
	return decoded
}

// misreadX86 reports whether x86asm may have taken an instruction that it does not know for one that it does.
func misreadX86(inst *x86asm.Inst, code []byte, e encoding) bool {
	switch {
	case e.escape > escapeLegacy && e.opcodeAt > 0: // It knows no prefix before VEX or EVEX.
		return true
	case e.escape == escapeEVEX:
		// It reads half-precision instructions as those of single precision, or overlooks their broadcast.
		broadcasts := code[e.opcodeAt+3]&0x10 != 0 && code[e.modRMAt] < 0xc0
		return e.opcodeMap > 3 || broadcasts != inst.Broadcast
	case e.escape != escapeLegacy, e.selector == 0, inst.Op == x86asm.NOP, e.opcodeMap == 1 && e.opcode&0xf0 == 0x80:
		return false
	}
	// New instructions are often old opcodes with a prefix, for which x86asm then finds no use.
	return inst.Op == x86asm.RDRAND || inst.Op == x86asm.XSAVEOPT || inst.Op == x86asm.XSAVEOPT64 ||
		slices.ContainsFunc(inst.Prefix[:], func(p x86asm.Prefix) bool { return byte(p) == e.selector && p&x86asm.PrefixImplicit == 0 })
}

// lackingX86 names the instructions that compilers and common libraries use, and x86asm lacks.
func lackingX86(code []byte, e encoding) string {
	// like spells an instruction whose operands are those of a one-byte opcode.
	like := func(name string, opcode, modRM byte) string {
		inst, _ := x86asm.Decode(append([]byte{e.rex | 0x40, opcode, modRM}, code[e.modRMAt+1:]...), 64)
		text := x86asm.GNUSyntax(inst, 0, nil)
		return name + text[strings.LastIndexByte(text, ' '):]
	}
	switch string(code) {
	case "\xf3\x0f\x1e\xfa":
		return "endbr64"
	case "\xf3\x0f\x1e\xfb":
		return "endbr32"
	case "\x0f\x01\xee":
		return "rdpkru"
	case "\x0f\x01\xef":
		return "wrpkru"
	}
	switch modRM, prefixes := code[e.modRMAt], e.opcodeAt-int(e.rex>>6); {
	case e.escape != escapeLegacy:
	case e.opcodeMap == 1 && e.opcode == 0xc7 && modRM >= 0xf0 && prefixes == 0:
		return like([...]string{"rdrand", "rdseed"}[modRM>>3&1], 0xff, modRM&0xc7)
	case e.opcodeMap == 2 && e.opcode == 0xf6 && e.selector == 0x66 && prefixes == 1:
		return like("adcx", 0x03, modRM)
	case e.opcodeMap == 2 && e.opcode == 0xf6 && e.selector == 0xf3 && prefixes == 1:
		return like("adox", 0x03, modRM)
	}
	return ""
}
