package disasm

import (
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"

	"github.com/symdrop/symdrop/symtab/machine"
)

func decodeARM64(code []byte, address uint64) machine.Instruction {
	if len(code) < 4 {
		return asBytes(code)
	}
	word := binary.LittleEndian.Uint32(code)
	decoded := machine.Instruction{Size: 4, Text: lackingARM64(word)}
	// The branches to a register, with or without pointer authentication, and the traps.
	switch kind := word >> 21 & 7; {
	case word>>25 == 0x6b:
		decoded.Jumps, decoded.Calls, decoded.Indirect, decoded.Stops = kind == 0, kind == 1, kind <= 1, kind != 1
	case word>>21 == 0x6a1, word>>16 == 0:
		decoded.Stops = true
	}
	if decoded.Text != "" {
		return decoded
	}
	inst, err := arm64asm.Decode(code)
	if err != nil {
		decoded.Text = fmt.Sprintf(".inst 0x%08x", word)
		return decoded
	}
	decoded.Text = strings.TrimSpace(arm64asm.GNUSyntax(inst))
	for _, register := range systemRegisters {
		decoded.Text = strings.Replace(decoded.Text, register[0], register[1], 1)
	}
	for _, arg := range inst.Args {
		distance, ok := arg.(arm64asm.PCRel)
		if !ok {
			continue
		}
		target := address + uint64(distance)
		switch decoded.Address = target; inst.Op {
		case arm64asm.ADRP: // A page is no place to be named.
			decoded.Address, target = 0, target&^0xfff
		case arm64asm.BL:
			decoded.Calls = true
		case arm64asm.B, arm64asm.CBZ, arm64asm.CBNZ, arm64asm.TBZ, arm64asm.TBNZ:
			decoded.Jumps, decoded.Stops = true, word>>26 == 5
		}
		decoded.Text = strings.Replace(decoded.Text, distance.String(), fmt.Sprintf("%#x", target), 1)
	}
	return decoded
}

// systemRegisters names those that programs commonly use. arm64asm gives only their numbers.
var systemRegisters = [...][2]string{
	{"s3_3_c13_c0_2", "tpidr_el0"}, {"s3_3_c13_c0_3", "tpidrro_el0"}, {"s3_3_c14_c0_2", "cntvct_el0"},
	{"s3_3_c4_c2_0", "nzcv"}, {"s3_3_c4_c4_0", "fpcr"}, {"s3_3_c4_c4_1", "fpsr"},
}

// hints names the hint instructions that are newer than arm64asm, by their numbers.
var hints = [...]string{
	7: "xpaclri", 8: "pacia1716", 10: "pacib1716", 12: "autia1716", 14: "autib1716", 20: "csdb",
	24: "paciaz", 25: "paciasp", 26: "pacibz", 27: "pacibsp", 28: "autiaz", 29: "autiasp", 30: "autibz", 31: "autibsp",
	32: "bti", 34: "bti c", 36: "bti j", 38: "bti jc",
}

// lackingARM64 names the instructions that compilers commonly emit and arm64asm lacks: those of branch
// protection, and the atomics of Armv8.1, on which a contended program's samples fall.
func lackingARM64(word uint32) string {
	register := func(at int) string {
		width := [...]string{"w", "w", "w", "x"}[word>>30]
		if word>>at&31 == 31 {
			return width + "zr"
		}
		return fmt.Sprint(width, word>>at&31)
	}
	atomic := func(name string, acquire, release uint32) string {
		base := fmt.Sprint("x", word>>5&31)
		if base == "x31" {
			base = "sp"
		}
		size := [...]string{"b", "h", "", ""}[word>>30]
		return fmt.Sprintf("%s%s%s%s %s, %s, [%s]", name, "a"[:acquire&1], "l"[:release&1], size, register(16), register(0), base)
	}
	switch hint, operation := int(word>>5&0x7f), word>>12&15; {
	case word&0xfffff01f == 0xd503201f && hint < len(hints):
		return hints[hint]
	case word == 0xd65f0bff:
		return "retaa"
	case word == 0xd65f0fff:
		return "retab"
	case word>>16 == 0:
		return fmt.Sprintf("udf #%d", word)
	case word&0x3fa07c00 == 0x08a07c00:
		return atomic("cas", word>>22, word>>15)
	case word&0x3f200c00 == 0x38200000 && operation <= 8:
		return atomic([...]string{"ldadd", "ldclr", "ldeor", "ldset", "ldsmax", "ldsmin", "ldumax", "ldumin", "swp"}[operation], word>>23, word>>22)
	}
	return ""
}
