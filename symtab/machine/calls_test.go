package machine_test

import (
	"encoding/hex"
	"testing"

	"github.com/symdrop/symdrop/symtab/machine"
)

// The encodings are the assemblers', for an instruction that ends at the return address.
func TestCallBefore(t *testing.T) {
	const none, indirect = 0, 1
	for _, c := range []struct {
		arch              *machine.Arch
		text, code        string
		returnsTo, target uint64
	}{
		{machine.X86_64, "call", "e8fbfeffff", 0x1105, 0x1000},
		{machine.X86_64, "call *%r11", "41ffd3", 0x1105, indirect},
		{machine.X86_64, "call *0x10(%rip)", "ff1510000000", 0x1105, indirect},
		{machine.X86_64, "call *8(%rsp)", "ff542408", 0x1105, indirect},
		{machine.X86, "call *0x100(,%eax,4)", "ff148500010000", 0x1105, indirect},
		{machine.X86_64, "jmp *%rax", "ffe0", 0x1105, none},
		{machine.ARM64, "bl", "c0ffff97", 0x1104, 0x1000},
		{machine.ARM64, "blr x3", "60003fd6", 0x1104, indirect},
		{machine.ARM64, "blraaz x3", "7f083fd6", 0x1104, indirect},
		{machine.ARM64, "b", "c0ffff17", 0x1104, none},
		{machine.ARM, "bl", "beffffeb", 0x1104, 0x1000},
		{machine.ARM, "blx r3", "33ff2fe1", 0x1104, indirect},
		{machine.ARM, "Thumb bl", "fff77eff", 0x1105, 0x1000},
		{machine.ARM, "Thumb blx", "fff77eef", 0x1107, 0x1000},
		{machine.ARM, "Thumb blx r3", "9847", 0x1105, indirect},
		{machine.ARM, "Thumb b.w", "fff77ebf", 0x1105, none},
	} {
		var code [machine.CallBytes]byte
		instruction, _ := hex.DecodeString(c.code)
		copy(code[len(code)-len(instruction):], instruction)
		call, ok := c.arch.CallBefore(c.returnsTo, &code)
		if ok != (c.target != none) || call.Indirect != (c.target == indirect) || c.target > indirect && call.Target != c.target {
			t.Errorf("%s %s is %#x, indirect %v, a call %v", c.arch.Name, c.text, call.Target, call.Indirect, ok)
		}
	}
}
