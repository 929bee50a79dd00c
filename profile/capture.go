package profile

import "github.com/symdrop/symdrop/symtab/machine"

// A Capture is the raw state of a thread, from which the callers of one sample are unwound.
// Until then the sample's stack holds the frames that are known, under one placeholder frame at its root.
// A dump gives its samples no stack, and then the registers make the first frame too.
type Capture struct {
	// Sample is a position in Profile.Samples.
	Sample int32
	// Space is the thread's address space. Only its first Mapped mappings had been made by then.
	Space  SpaceID
	Mapped int32
	// Registers belong to the outermost of the known frames.
	Registers *machine.Registers
	// Floats holds a dump's floating-point registers, where variables may be.
	Floats []machine.RegisterBank
	// Memory is nil if the stack is a whole chain of frame pointers, with no placeholder. The registers then
	// belong to its innermost user frame, and serve only to add the caller that the link register holds.
	Memory machine.Memory
}
