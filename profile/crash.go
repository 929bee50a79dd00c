package profile

import "github.com/symdrop/symdrop/symtab/machine"

// A Crash is what a crash report or a dump holds besides its stacks. In a dump each sample is one thread.
type Crash struct {
	// Reason is the system's name for what happened, as in "SIGSEGV", and Explanation says it in plain
	// words, as in "the address is not mapped". Either may be empty.
	Reason, Explanation string
	// Address is the address whose use caused the fault, if HasAddress.
	Address    uint64
	HasAddress bool
	// Crashed is the position in Profile.Samples of the stack that crashed, or -1 if none did.
	Crashed int32

	// Text is the report as it was given. It is empty for a dump.
	Text string
	// Spans ascend, and do not overlap.
	Spans []Span

	// WithoutRules names the modules whose binaries were lacking, and whose callers the frame pointer gave.
	// Frames may be missing before such a caller.
	WithoutRules []string

	// Variables are ordered by sample, depth and call. They are there only if the user asked for them.
	Variables []Variable
}

// A Variable is an argument or a local variable in one frame of a dump.
type Variable struct {
	// Sample is a position in Profile.Samples. Depth counts the frames of its stack and Call the sites
	// of that frame, both from the innermost.
	Sample, Depth, Call int32
	machine.Variable
}

// A Span is where a frame stands in a crash's text. Once the frame is resolved, Text[Start:End] gives way
// to Opening and one entry for each call of its inline chain, with Separator between the entries.
// An entry is Before, the call, and After. A log prefix is part of Before, so added lines repeat it.
type Span struct {
	Start, End int
	Frame      FrameID
	// PC is the address in the process, or 0 if the text does not print it.
	PC uint64
	// Given is the site that the text itself names, or 0. The text changes only where symbols say more.
	Given SiteID
	// Style names the way in which the text's producer spells a call.
	Style              string
	Opening, Separator string
	Before, After      string
	// Quoted is set when the frame stands inside a JSON string.
	Quoted bool
}

// Found says how a frame of a crash was found. It is 0 for a profiler's frames.
type Found uint8

// The ways to find a frame.
const (
	// FoundInContext is the frame of a thread's own registers.
	FoundInContext Found = iota + 1
	// FoundByCFI is a caller that unwind rules of any format gave.
	FoundByCFI
	// FoundByFramePointer is a caller that the frame pointer or the link register gave.
	FoundByFramePointer
	// FoundByScan is a word on the stack that looks like a return address. An earlier call may have
	// left it there, and frames may be missing before it.
	FoundByScan
	// FoundInText is a frame that the input listed.
	FoundInText
)

// String returns the name that JSON output uses, which is empty for 0.
func (f Found) String() string {
	if f > FoundInText {
		return ""
	}
	return [...]string{"", "context", "cfi", "frame-pointer", "scan", "text"}[f]
}

// LeftOut returns how many frames f stands for, if it replaces the middle of a stack too deep to keep, or else 0.
func (f Frame) LeftOut() uint64 {
	if f.Kind == NoAddress && f.Found == FoundByCFI {
		return f.Address
	}
	return 0
}
