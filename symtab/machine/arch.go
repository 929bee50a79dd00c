// Package machine is the one table of what differs between CPUs: registers and their DWARF numbers,
// word size, and how a return address leads back to its call.
package machine

// An Arch describes one CPU architecture. All of them are little-endian.
type Arch struct {
	// Name is spelled as by Spelling.
	Name string
	// WordSize is the size of a pointer, in bytes.
	WordSize int
	// Registers names the general registers by DWARF number.
	Registers []string
	// PC, SP and FP are the numbers of the program counter, stack pointer and frame pointer.
	PC, SP, FP int
	// LR is the number of the link register, or 0 where a call pushes its return address.
	LR int
	// CalleeSaved has bit n set if a function must restore register n before it returns.
	CalleeSaved uint64
	// modeBits are the bits of a code address that select an instruction set, as Thumb's bit 0 does.
	modeBits uint64
}

// The architectures whose registers are known, as each one's ELF ABI numbers them.
var (
	X86_64 = &Arch{
		Name: "x86_64", WordSize: 8, PC: 16, SP: 7, FP: 6, CalleeSaved: 1<<3 | 1<<6 | 0xf<<12,
		Registers: []string{"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rip"},
	}
	X86 = &Arch{
		Name: "x86", WordSize: 4, PC: 8, SP: 4, FP: 5, CalleeSaved: 1<<3 | 0x7<<5,
		Registers: []string{"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eip"},
	}
	ARM64 = &Arch{
		Name: "arm64", WordSize: 8, PC: 32, SP: 31, FP: 29, LR: 30, CalleeSaved: 0x7ff << 19,
		Registers: []string{"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
			"x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp", "pc"},
	}
	ARM = &Arch{
		Name: "arm", WordSize: 4, PC: 15, SP: 13, FP: 11, LR: 14, CalleeSaved: 0xff << 4, modeBits: 1,
		Registers: []string{"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "sp", "lr", "pc"},
	}
)

// Named returns the architecture with this name, in any common spelling, or nil if it is not in the table.
func Named(name string) *Arch {
	for _, arch := range [...]*Arch{X86_64, X86, ARM64, ARM} {
		if arch.Name == Spelling(name) {
			return arch
		}
	}
	return nil
}

// Spelling returns the engine's spelling of an architecture's name. Unknown names stay as they are.
func Spelling(name string) string {
	switch name {
	case "i386", "i486", "i586", "i686", "386", "X86":
		return "x86"
	case "amd64", "x64", "x86-64", "X86-64", "x86_64h":
		return "x86_64"
	case "aarch64", "arm64e", "arm64-v8a", "ARM-64", "ARM64":
		return "arm64"
	case "armv6", "armv7", "armv7l", "armv7s", "armv7k", "armeabi-v7a", "ARM":
		return "arm"
	}
	return name
}

// Instruction returns an address inside the instruction that a recorded address stands for. A return
// address points past its call, perhaps into the next function, so it is stepped back by one byte.
// The receiver may be nil, for an unknown architecture.
func (a *Arch) Instruction(address uint64, isReturn bool) uint64 {
	if a != nil {
		address &^= a.modeBits
	}
	if isReturn && address > 0 {
		address--
	}
	return address
}
