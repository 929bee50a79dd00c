// Package disasm decodes x86-64 and arm64 instructions with golang.org/x/arch, and makes up for what that
// library misreads. It is a package of its own so that a program which shows no instructions links none of its tables.
package disasm

import (
	"fmt"

	"github.com/symdrop/symdrop/symtab/machine"
)

// For returns the decoder of an architecture, or nil if there is none. The decoder reads the instruction at
// the start of code, which is not empty and lies at address.
func For(arch string) func(code []byte, address uint64) machine.Instruction {
	switch machine.Named(arch) {
	case machine.X86_64:
		return decodeX86
	case machine.ARM64:
		return decodeARM64
	}
	return nil
}

// asBytes stands for an instruction that cannot be named.
func asBytes(code []byte) machine.Instruction {
	text := []byte(".byte ")
	for _, b := range code {
		text = fmt.Appendf(text, "0x%02x,", b)
	}
	return machine.Instruction{Size: len(code), Text: string(text[:len(text)-1])}
}
