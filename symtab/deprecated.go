package symtab

// An Unwinder is a Table that can also find an x86-64 function's caller from its registers and stack.
//
// Deprecated: Use machine.Unwinder, which serves every architecture.
type Unwinder interface {
	// Unwind turns regs, which belong to the function holding addr, into its caller's.
	// A return address has already been stepped back. read loads a word of the sampled stack.
	// It returns ErrOutermost at the root of a stack, and ErrNoUnwindInfo when this file does not describe addr.
	Unwind(addr uint64, regs *Registers, read func(addr uint64) (uint64, bool)) error
}

// Registers holds x86-64 registers by DWARF number; number 16 is the instruction pointer.
//
// Deprecated: Use machine.Registers.
type Registers struct {
	Value [17]uint64
	// Known has bit n set when Value[n] is known.
	Known uint32
	// Interrupted is set by Unwind when the caller's instruction pointer is not a return
	// address, because a signal stopped it.
	Interrupted bool
}
