package profile

import (
	"iter"
	"slices"
)

// An AddressKind says what Frame.Address counts from. The reader settles it.
type AddressKind uint8

// The kinds of address.
const (
	// NoAddress is a frame that is only a name.
	NoAddress AddressKind = iota
	// ProcessAddress is an address in Frame.Space.
	ProcessAddress
	// FileOffset is an offset in the module's binary.
	FileOffset
	// RelativeAddress counts from the module's first loaded segment.
	RelativeAddress
	// LinkAddress is the address that addr2line takes: an offset from the load bias.
	LinkAddress
	// SymbolOffset counts from the function whose linkage name is Frame.Symbol.
	SymbolOffset
	// WasmFunction is the index of a WebAssembly function.
	WasmFunction
	// Key is an opaque number that a name table for Frame.Space explains.
	Key
	// ScriptPlace packs a line and a column of a script, whose source map may tell more. Frame.Symbol is the
	// function's name as recorded.
	ScriptPlace
)

// A Frame is one recorded place in the code.
type Frame struct {
	Address uint64
	Kind    AddressKind
	// Return is set when Address is a return address that nobody has stepped back yet.
	Return bool
	// Guessed is set when the reader had to infer Module or Address. Resolving marks the functions found there.
	Guessed bool
	// Found is set for the frames of a crash.
	Found Found
	// Category is the input's own number for the kind of work, for its writer. 0 is none.
	Category uint16
	// GivenOffset is 1 + the distance from the start of the function that the input names, or 0 if it gives
	// none or a long one. It is evidence for or against a symbol file that only its name matches.
	GivenOffset uint16
	// Module may be 0 for a ProcessAddress that the recording does not explain.
	Module ModuleID
	// Space is set for a ProcessAddress and a Key.
	Space SpaceID
	// Symbol is what a SymbolOffset counts from. In a crash text, another kind may have the function
	// that must hold it: its name or, in WebAssembly, its index.
	Symbol StringID
	// Printed is the address as the input spells it, where a writer needs that.
	Printed StringID
	// FileFrom is a Key frame whose name is the source file of this one.
	FileFrom FrameID
	// Site is the innermost function at this place. A reader sets it where the input has names,
	// and symbols replace it. After resolving, every frame has one, if only an Unknown one.
	Site SiteID

	// Resolved is filled in by resolving.
	Resolved Resolved
}

// Resolved is where a frame turned out to be in its module.
type Resolved struct {
	// Address is relative to the module's first segment and stepped back if it was a return address.
	// Where no file tells the layout it is the nearest that the input gives.
	Address uint64
	// FuncStart, which counts as Address does, and FuncSize bound the real function.
	// FuncSize is 0 when they are unknown.
	FuncStart, FuncSize uint64
	// Label is a place inside the function, such as an assembler label or a bytecode span.
	Label StringID
	// HasAddress is clear for a frame that is only a name, an index or a key.
	HasAddress bool
}

// A Site is a line in a function. For an inlined function, Outer is the site of the call.
type Site struct {
	Func         FuncID
	File         StringID
	Line, Column uint32
	Outer        SiteID
}

// A Func is a function. Its identity is its module and linkage name, not its display name.
type Func struct {
	Module  ModuleID
	Name    StringID
	Linkage StringID
	// File is where the function is defined, as far as is known.
	File  StringID
	Flags FuncFlags
	// Also has, one to a line, the names of the functions that identical code folding merged with this one.
	// A sample here may belong to any of them.
	Also StringID
}

// FuncFlags tell what kind of function a Func is.
type FuncFlags uint8

// The flags of a function.
const (
	// Unknown is an address that nothing names. Its Name spells the module and the address.
	Unknown FuncFlags = 1 << iota
	// Script is code in an interpreted language, such as JavaScript.
	Script
	// Pseudo is not code: a label, an allocated type, a virtual machine's own work, a cut stack.
	Pseudo
	// GuessedName marks a function whose name rests on a guess, such as a file matched by its name alone.
	// It is no part of the function's identity.
	GuessedName
)

// Chain yields the sites of a frame, innermost first. The last is the real function.
func (p *Profile) Chain(frame FrameID) iter.Seq[Site] {
	return func(yield func(Site) bool) {
		for id := p.Frames[frame].Site; id != 0; id = p.Sites[id].Outer {
			if !yield(p.Sites[id]) {
				return
			}
		}
	}
}

// AppendSites appends the sites of a stack to sites, root first, inlined calls included.
func (p *Profile) AppendSites(sites []Site, stack StackID) []Site {
	first := len(sites)
	for ; stack != 0; stack = p.Stacks[stack].Parent {
		sites = slices.AppendSeq(sites, p.Chain(p.Stacks[stack].Frame))
	}
	slices.Reverse(sites[first:])
	return sites
}

// FuncName returns the display name of a function.
func (p *Profile) FuncName(id FuncID) string { return p.Strings[p.Funcs[id].Name] }
