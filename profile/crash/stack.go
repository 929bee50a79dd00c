package crash

import (
	"math"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

type stack struct {
	thread thread
	report *report
	// frames are innermost first.
	frames []frame
	// doubt tells the user of an inference.
	doubt string
	// thrown is the line with the error, above a script's stack.
	thrown string
}

func (s *stack) form() *form { return s.frames[0].form }

// A thread is what a text says of the thread that a stack belongs to.
type thread struct {
	profile.Thread
	// number is the producer's own number for the thread, if isNumbered.
	number     uint64
	isNumbered bool
	// staysNamed is set when the name holds for all the stacks that follow, and not only the next.
	staysNamed bool
	// isHeading is set when the text names no thread, so that Name is only the line above the stack.
	isHeading bool
}

var noThread thread

func (t *thread) isNamed() bool { return t.Thread != profile.Thread{} }

// A frame is what the text says of one address.
type frame struct {
	form *form
	// number is the frame's own number in its stack, or unnumbered.
	number int
	// module has no Path when the text names none.
	module profile.Module
	kind   profile.AddressKind
	// address is of that kind, and pc is the address in the process, or 0 if it is not printed.
	address, pc uint64
	// symbol is what a SymbolOffset counts from. For other kinds, within is the function that must hold the address.
	symbol, within string
	// region is the part of a memory map by which the frame was placed.
	region *region
	// known is what the text already calls the frame, innermost first.
	known []call
	span  profile.Span
	// givenOffset is as profile.Frame.GivenOffset.
	givenOffset uint16

	isReturn bool
	// isExact marks an interrupted instruction, whatever the form's rule for return addresses.
	isExact bool
	// isFirst marks a frame that starts a stack, and mayRepeatNumber one that does not although it is number 0.
	isFirst, mayRepeatNumber bool
	// isAside marks a mention that is resolved in the text, but is no part of the stack.
	isAside   bool
	isGuessed bool
}

const unnumbered = -1

func frameNumber(value uint64) int { return int(min(value, math.MaxInt32-1)) }

// A call is one function of an inline chain.
type call struct {
	name, file string
	// also is as profile.Func.Also.
	also         string
	line, column uint32
	inlined      bool
	flags        profile.FuncFlags
}

func (f *frame) isInlined() bool { return len(f.known) > 0 && f.known[len(f.known)-1].inlined }

// isNamed reports whether the text gives the frame's real function one of these names, in any version.
func (f *frame) isNamed(names ...string) bool {
	if len(f.known) == 0 {
		return false
	}
	name, _, _ := strings.Cut(f.known[len(f.known)-1].name, "@")
	return slices.Contains(names, name)
}

// absorb makes one frame of f and the call that it is inlined into, as an earlier run printed them.
func (f *frame) absorb(outer frame) {
	outer.known, outer.span.Start = append(f.known, outer.known...), f.span.Start
	outer.isFirst, outer.isExact = f.isFirst, f.isExact
	*f = outer
}

// addCaller adds the call that f is inlined into, which its producer printed as a frame of its own.
func (f *frame) addCaller(outer frame) {
	f.known[len(f.known)-1].inlined = true
	f.known, f.span.End = append(f.known, outer.known...), outer.span.End
}

// A top identifies the first frame of a stack.
type top struct {
	address uint64
	symbol  string
}

func (s *stack) top() top { return top{s.frames[0].address, s.frames[0].symbol} }

// length counts the frames that are part of the stack.
func (s *stack) length() (count int) {
	for i := range s.frames {
		if !s.frames[i].isAside {
			count++
		}
	}
	return count
}

// markReturns applies a form's rule for return addresses.
func (s *stack) markReturns() {
	rule := s.form().returns
	for i := range s.frames {
		// A pasted stack may lack its first frames.
		if f := &s.frames[i]; rule != asPrinted {
			f.isReturn = !f.isExact && (rule == allReturn || i > 0 || f.number > 0)
		}
	}
}
