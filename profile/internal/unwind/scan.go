package unwind

import (
	"errors"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A stack is littered with the return addresses of calls that have ended. So a scan takes a word
// only if it follows a fitting call, and if the unwind rules lead from it to more such words.

const (
	maxScanned = 8192
	// maxFollowed is how many callers of a candidate are checked.
	maxFollowed = 8
	maxGuesses  = 16
)

// A support says what the unwind rules make of a candidate.
type support uint8

const (
	refuted support = iota
	// stuck needs a register that the scan did not recover.
	stuck
	// unrefuted leads to nothing that is either wrong or telling.
	unrefuted
	confirmed
)

// A candidate is a caller that a scan has found.
type candidate struct {
	cursor
	support support
	extent
}

// An extent is the top of a frame and its return address, or zeros if the rules do not tell.
type extent struct {
	end, returnAddress uint64
}

// byScan searches the stack below limit for the caller of a frame. It takes no word that fits worse than least.
// Where rules refute all that fit, as on a smashed stack, it returns the first of them.
func (w *walker) byScan(at *cursor, limit uint64, least verdict) (best candidate, ok bool) {
	arch := at.regs.Arch
	word := uint64(arch.WordSize)
	w.pointers = slices.DeleteFunc(w.pointers, func(p uint64) bool { return p < at.regs.SP() })
	for _, register := range framePointers(arch) {
		if value, known := at.regs.Get(register); known {
			w.pointers = append(w.pointers, value)
		}
	}
	w.steps += len(w.pointers) / 64
	inStack := false
	for i, slot := 0, at.regs.SP(); i < maxScanned && slot < limit && w.steps < maxCrashSteps; i, slot = i+1, slot+word {
		if i%8 == 0 {
			w.steps++
		}
		// After an overflow the stack pointer is below what the dump holds. Any later gap is the stack's end.
		value, held := w.memory.Memory.Word(slot, arch.WordSize)
		if inStack && !held {
			break
		}
		inStack = held
		mapped := w.codeAt(arch.Instruction(w.strip(value), true))
		if mapped == nil && value-slot < largestFrame {
			w.pointers = append(w.pointers, value)
		}
		if mapped == nil {
			continue
		}
		next := candidate{cursor: cursor{regs: machine.Registers{Arch: arch}, found: profile.FoundByScan, descents: at.descents}}
		next.regs.Set(arch.PC, w.strip(value))
		next.setStackAbove(slot)
		if best.support < unrefuted && w.resumes(&next.cursor) {
			next.support = unrefuted
			best, ok = next, true
		}
		// Some dumps hold a missing library's code, but its frames could be neither checked nor named.
		if w.hasFile(mapped.Module) && w.filesOf(mapped.Module).isMissing() {
			w.passOver(mapped.Module)
			continue
		}
		if w.strip(value) == best.returnAddress {
			best.end = slot
		}
		fit := w.judge(w.strip(value), at.instruction())
		// A frame pointer fits any function, so a later candidate in the same frame is as likely.
		if fit < least || best.support == unrefuted && fit < fatalCall && (slot >= best.end || best.guessed == 0) {
			continue
		}
		w.weigh(&next, w.pointers)
		// The address of a function may follow a call too, if that never returns.
		f, _ := w.functionAt(next.instruction() + 1)
		switch isPointer := f.Start == next.instruction()+1; {
		case next.support == confirmed, fit >= fatalCall && next.support == unrefuted, fit == fatalCall && !isPointer:
			next.support = confirmed
			return next, true
		case fit < inFunction:
		case next.support == unrefuted, !ok && !isPointer:
			best, ok = next, true
		}
	}
	return best, ok
}

// passOver notes that a scan has left out an address in a module with no file. Stale addresses in
// libraries lie on every stack, so only the program is remembered. Dumps list it first.
func (w *walker) passOver(id profile.ModuleID) {
	if w.passedOver != 0 && w.passedOver <= id {
		return
	}
	name := strings.ToLower(w.P.Modules[id].Name)
	if !strings.Contains(name, ".so") && !strings.HasSuffix(name, ".dll") && !strings.HasSuffix(name, ".dylib") {
		w.passedOver = id
	}
}

// framePointers lists the registers that may be a frame pointer. Thumb code uses r7.
func framePointers(arch *machine.Arch) []int {
	if arch == machine.ARM {
		return []int{7, arch.FP}
	}
	return []int{arch.FP}
}

// weigh sets a candidate's support. If its rules need a frame pointer, it gets the lowest of pointers that works.
func (w *walker) weigh(c *candidate, pointers []uint64) {
	if c.support, c.extent = w.followCallers(c.cursor); c.support != stuck && c.regs.Arch != machine.ARM64 {
		return
	}
	guesses := slices.DeleteFunc(slices.Clone(pointers), func(p uint64) bool { return p-c.regs.SP() >= largestFrame })
	slices.Sort(guesses)
	guesses = slices.Compact(guesses)
	w.steps += len(pointers) / 8
	for _, guess := range guesses[:min(len(guesses), maxGuesses)] {
		tried := c.cursor
		for _, register := range framePointers(c.regs.Arch) {
			tried.regs.Set(register, guess)
			tried.guessed |= 1 << register
		}
		if support, frame := w.followCallers(tried); support >= unrefuted {
			*c = candidate{tried, support, frame}
			return
		}
	}
}

// followCallers unwinds a few frames by rules, and checks that each is called by the next.
func (w *walker) followCallers(at cursor) (result support, frame extent) {
	result = unrefuted
	for depth := range maxFollowed {
		w.steps++
		if w.next = at; w.bySignalFrame(&w.next) {
			return confirmed, frame
		}
		switch err := w.byRules(&w.next); {
		case errors.Is(err, symtab.ErrOutermost):
			return confirmed, frame
		case errors.Is(err, symtab.ErrNoUnwindInfo) && depth < maxFollowed/2 && w.readFromFile(at.instruction(), w.code[:1]):
			// Stale calls also follow each other. In a binary with gaps in its rules, a short chain proves little.
			return unrefuted, frame
		case errors.Is(err, symtab.ErrNoUnwindInfo):
			return result, frame
		case err != nil:
			return stuck, frame
		case !w.follows(&w.next, &at):
			return refuted, frame
		}
		callee := at.instruction()
		if at = w.next; depth == 0 {
			frame = extent{at.regs.SP(), at.regs.PC()}
		}
		switch fit := w.judge(at.regs.PC(), callee); {
		case at.regs.Interrupted || w.bySignalFrame(&w.next):
			return confirmed, frame
		case fit == ownCall:
			result = confirmed
		case fit <= otherCall, (fit == importCall || fit == fatalCall) && w.codeAt(callee) == w.codeAt(at.instruction()):
			return refuted, frame
		}
	}
	return result, frame
}
