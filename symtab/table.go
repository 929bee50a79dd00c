// Package symtab turns addresses into frames. It holds what all symbol formats share:
// the Table interface, module ids, the sorted Index and demangling.
package symtab

import "errors"

// A Table answers questions about one module's code. Its addresses are link-time addresses,
// as addr2line takes them. Opening one is cheap: the work is done on first use.
// A Table is not safe for concurrent use.
type Table interface {
	// Lookup returns one Location for each of addrs, which ascend. Damage costs only the
	// answers that it touches: the slice is whole even when the error is not nil.
	Lookup(addrs []uint64) ([]Location, error)
	// Symbols lists the functions and labels. The Index is not nil, even with an error.
	Symbols() (*Index, error)
	// Boundaries returns, ascending, every address at which Lookup's answer can differ from
	// the answer for the byte before. It may hold more.
	Boundaries() ([]uint64, error)
	// Layout tells how the module lies in its file and in memory.
	Layout() Layout
}

// A Location is what a Table knows of one address.
type Location struct {
	// Frames is the inline chain, innermost first; the last is the real function.
	// It is empty when the address is unknown.
	Frames []Frame
	// Start and Size bound the real function, or the piece of it that holds the address.
	// They can be known when Frames is not. Size is 0 when they are unknown.
	Start, Size uint64
	// Label is a place inside the function, such as an assembler label or a bytecode span.
	Label string
	// Also has the linkage names of the other functions that identical code folding gave this code.
	// Any of them may be the one that ran. Aliases of one function are left out.
	Also []string
}

// A Frame is one function of an inline chain. Unknown parts are empty or zero.
type Frame struct {
	// Name is the linkage name, still mangled, and identifies the function in its module.
	Name string
	// Display is set only where the name to show is not Demangle(Name).
	Display string
	File    string
	Line    uint32
	// Runtime marks a virtual machine's own work, such as garbage collection.
	Runtime bool
}

// DisplayName returns the name to show for f.
func (f Frame) DisplayName() string {
	if f.Display != "" {
		return f.Display
	}
	return Demangle(f.Name)
}

// A Layout relates the addresses that profiles record to link-time addresses.
type Layout struct {
	// Base is the link-time address from which library-relative addresses count.
	Base uint64
	// Segments is empty when the file does not say how the module is loaded.
	Segments []Segment
	// Inferred is set when the segments' offsets were worked out and not read,
	// as they must be for a debug-only ELF file.
	Inferred bool
	// TakesOffsets is set for a table whose addresses are offsets in the binary, wherever its other files put the code.
	TakesOffsets bool
	// Entries gives the address of each numbered function, for WebAssembly.
	// A function with no code has NoEntry.
	Entries []uint64
}

// Address returns the link-time address of an offset in the binary. Where segments share a page, code wins.
func (l Layout) Address(offset uint64) (addr uint64, ok bool) {
	for _, segment := range l.Segments {
		if offset-segment.Offset < segment.Size {
			addr, ok = offset-segment.Offset+segment.Address, true
			if segment.Executable {
				break
			}
		}
	}
	return addr, ok
}

// NoEntry stands in Layout.Entries for a function that has no code in the module.
const NoEntry = ^uint64(0)

// A Segment is Size bytes that are loaded from Offset in the binary to the link-time Address.
type Segment struct {
	Address, Offset, Size uint64
	Executable            bool
}

// The ways in which unwinding ends without a caller and without damage.
var (
	ErrOutermost    = errors.New("the outermost frame has no caller")
	ErrNoUnwindInfo = errors.New("no unwind information for the address")
)
