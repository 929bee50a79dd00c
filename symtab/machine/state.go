package machine

// MaxRegisters is the largest number of general registers that an Arch has.
const MaxRegisters = 33

// Registers holds the general registers of one stack frame, by DWARF number.
type Registers struct {
	Arch  *Arch
	Value [MaxRegisters]uint64
	// Known has bit n set when Value[n] is known.
	Known uint64
	// Interrupted is set when a signal stopped this frame, so that its program counter is not a return address.
	Interrupted bool
	// Signature has the bits of a code pointer that hold its authentication code, if the input tells them.
	// Only a thread's own registers need have it.
	Signature uint64
	// Searched is set when the rules missed the return address, and it was found by a search of the stack near by.
	Searched bool
	// CalleeArguments is how many bytes of arguments this frame has pushed for its callee, where rules need that.
	CalleeArguments uint32
}

// Get returns a register's value, and whether it is known.
func (r *Registers) Get(number int) (uint64, bool) {
	if number < 0 || number >= MaxRegisters {
		return 0, false
	}
	return r.Value[number], r.Known&(1<<number) != 0
}

// Set gives a register its value.
func (r *Registers) Set(number int, value uint64) {
	r.Value[number] = value
	r.Known |= 1 << number
}

// PC returns the program counter.
func (r *Registers) PC() uint64 { return r.Value[r.Arch.PC] }

// SP returns the stack pointer.
func (r *Registers) SP() uint64 { return r.Value[r.Arch.SP] }

// Memory is the part of a process's memory that a recording or a dump holds.
type Memory interface {
	// Word loads a little-endian number of 1 to 8 bytes. It reports false if any of them was not captured.
	Word(address uint64, size int) (uint64, bool)
}

// An Unwinder is a symtab.Table that has unwind rules, such as call frame information (CFI).
type Unwinder interface {
	// Caller replaces regs, which belong to the function at a link-time address, with its caller's.
	// A return address has already been stepped back. With an error, regs is left as it was:
	// symtab.ErrOutermost marks the root of a stack, and symtab.ErrNoUnwindInfo an address with no rules.
	Caller(address uint64, regs *Registers, memory Memory) error
}

// Code is a symtab.Table whose file holds the module's instructions.
type Code interface {
	// ReadCode fills p from a link-time address in executable code, and returns how many bytes it had.
	ReadCode(address uint64, p []byte) int
}
