// Package rules is the form in which a table hands over its unwind rules and code, to be stored without its file.
// Each entry stands alone, so a reader needs only the entries of the functions that a stack passes through.
package rules

import (
	"iter"

	"github.com/symdrop/symdrop/symtab"
)

// A Kind tells how an entry's Data is encoded. The numbers are stored in symbol indexes; see docs/symidx.md.
type Kind uint8

// The kinds of rule.
const (
	// CFI is DWARF call frame information, and CFI32 the same with only the low 32 bits of each address.
	CFI Kind = iota
	CFI32
	// ARM is .ARM.exidx.
	ARM
	// Compact is Apple's compact unwind encoding. The sets that follow it serve the functions that it leaves to DWARF.
	Compact
	// Windows is the exception table of x86-64 or arm64.
	Windows
	// FrameData is that of x86 on Windows.
	FrameData
	// Breakpad is STACK CFI records, and BreakpadWindows the same with the callee-saved registers of Windows.
	Breakpad
	BreakpadWindows
)

// An Entry holds the rules for Size bytes of code.
type Entry struct {
	Start, Size uint64
	Data        []byte
}

// A Finder returns the last entry that starts at or below an address, if it also covers that address.
type Finder func(address uint64) (Entry, bool)

// A Set is one table of rules. Its entries ascend by Start, and an entry's Data is valid until the next is yielded.
type Set struct {
	Kind Kind
	Arch string
	// Shift is what to add to the entries' addresses to get those of the table that holds the set.
	Shift   uint64
	Entries iter.Seq[Entry]
}

// A Holder is a symtab.Table that can hand over all that its Caller and ReadCode methods use.
type Holder interface {
	// UnwindRules returns the sets in the order in which they are tried.
	UnwindRules() []Set
	// CodeRanges returns where ReadCode has bytes.
	CodeRanges() []symtab.Segment
}
