package machine

// A Frame is one stack frame of a stopped thread.
type Frame struct {
	// Address is the link-time address of the frame's instruction. A return address has been stepped back.
	Address uint64
	// Bias is the module's load bias: its addresses in the process less those at link time.
	Bias      uint64
	Registers *Registers
	// Floats holds the floating-point registers, which are known only in the frame where a thread stopped.
	Floats []RegisterBank
	// CFA is the canonical frame address, or 0 if it is unknown.
	CFA uint64
}

// A RegisterBank holds registers of Size bytes each, whose DWARF numbers count up from First.
type RegisterBank struct {
	First, Size uint64
	Data        []byte
}

// A Process is the address space of a stopped program.
type Process interface {
	Memory
	// Symbol names the function or static variable that holds an address, as in "table+16", or returns "".
	Symbol(address uint64) string
}

// A Variable is an argument or a local variable. Its type and value are spelled as gdb spells them.
// An unknown value, or an unknown part of one, is "<optimized out>", "<not in the dump>" or "<not supported>".
type Variable struct {
	Name, Type, Value string
	Argument          bool
}

// An Inspector is a symtab.Table that knows where a function keeps its variables.
type Inspector interface {
	// Variables returns the arguments and then the locals of stack[0], in one list for each frame that Lookup
	// gives for its address, or nil if the table describes no function there. The rest of stack are its nearest
	// callers in the same module, which may still know arguments that it has overwritten.
	// Damage costs only the variables that it touches.
	Variables(stack []Frame, process Process) ([][]Variable, error)
}

// An Image is a symtab.Table that knows a module's data, by link-time address.
type Image interface {
	// Constant is Memory.Word for the bytes that a process cannot change, and that dumps therefore leave out.
	Constant(address uint64, size int) (uint64, bool)
	// Static returns the linkage name and the start of the static variable that holds an address, or "".
	Static(address uint64) (name string, start uint64)
}
