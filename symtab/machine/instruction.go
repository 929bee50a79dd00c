package machine

// An Instruction is one decoded machine instruction.
type Instruction struct {
	// Size is in bytes, and at least 1.
	Size int
	// Text is in the GNU assembler's syntax. An instruction that cannot be named is a .byte or .inst directive.
	Text string
	// Address is what the instruction refers to relative to the program counter, or 0: the target of a
	// direct jump or call, or else data.
	Address uint64
	// Jumps is set for a branch of any kind, and Calls for a call. An Indirect one takes its target from
	// a register or from memory.
	Jumps, Calls, Indirect bool
	// Stops is set when the next instruction does not follow, as after a return or an unconditional jump.
	Stops bool
}
