package unwind

import (
	"errors"
	"math/bits"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

const (
	// maxSampleDepth is as many return addresses as fit in the largest stack that perf copies.
	maxSampleDepth = 65528 / 8
	// maxCrashSteps bounds the work on one dump. It allows for 64 MiB of the smallest frames.
	maxCrashSteps = 4 << 20
	// maxInterruptions ends a loop of signal frames, the only ones that may lead down the stack.
	maxInterruptions = 1 << 16
)

// A walker follows one capture at a time from callee to caller.
type walker struct {
	*build.Builder
	tableOf func(profile.Module) symtab.Table
	files   map[profile.ModuleID]*moduleFiles
	spaces  map[profile.SpaceID]*addressSpace
	steps   int
	stops   stopCounts
	// jumpers caches mayJumpOut by the function's start.
	jumpers map[uint64]bool
	// steppedModules gathers Crash.WithoutRules.
	steppedModules lists.Set[string]

	capture *profile.Capture
	space   *addressSpace
	memory  watchedMemory
	// pointers are the values that scans have seen which may be a saved frame pointer.
	pointers []uint64
	// passedOver is the program, if scans of this stack have left out its addresses for want of its file.
	passedOver profile.ModuleID
	// next is the caller that is being tried, and code its call. They are kept here so that a step allocates nothing.
	next cursor
	code [machine.CallBytes]byte
}

func newWalker(b *build.Builder, tableOf func(profile.Module) symtab.Table) *walker {
	return &walker{
		Builder: b, tableOf: tableOf,
		files: map[profile.ModuleID]*moduleFiles{}, spaces: map[profile.SpaceID]*addressSpace{}, jumpers: map[uint64]bool{},
	}
}

// A cursor is the frame that a walk has reached.
type cursor struct {
	// regs always has a value for the stack pointer. If that is not known, the frame lies somewhere above it.
	regs  machine.Registers
	found profile.Found
	// guessed has the bits of the registers that are known well enough only to go on walking.
	guessed uint64
	// descents counts the steps that did not lead up the stack.
	descents int
}

// instruction returns an address inside the instruction that the frame is executing.
func (c *cursor) instruction() uint64 {
	return c.regs.Arch.Instruction(c.regs.PC(), !c.regs.Interrupted)
}

func (w *walker) start(c *profile.Capture) cursor {
	if w.capture != nil && w.capture.Space != c.Space {
		clear(w.jumpers)
	}
	w.capture, w.space, w.memory.Memory = c, w.spaceOf(c), c.Memory
	if c.Memory == nil {
		w.memory.Memory = noMemory{}
	}
	w.pointers, w.passedOver = w.pointers[:0], 0
	at := cursor{regs: *c.Registers}
	at.regs.Interrupted = true
	return at
}

func (w *walker) frameAt(at *cursor) profile.Frame {
	pc := at.regs.Arch.Instruction(at.regs.PC(), false)
	frame := profile.Frame{Kind: profile.ProcessAddress, Address: pc, Space: w.capture.Space}
	if mapped := w.codeAt(at.instruction()); mapped != nil {
		if frame = mapped.Frame(w.capture.Space, pc); frame.Module == 0 {
			frame.Module = w.Module(build.AnonymousCode)
		}
	}
	frame.Return = !at.regs.Interrupted
	return frame
}

// walkSample appends the callers of a capture's function to frames, innermost first, and says why it stopped.
func (w *walker) walkSample(frames []profile.Frame, c *profile.Capture) ([]profile.Frame, stop) {
	at := w.start(c)
	for range maxSampleDepth {
		if why, stopped := w.step(&at); stopped {
			return frames, why
		}
		if last := len(frames) - 1; at.regs.Interrupted && last >= 0 {
			// A signal handler returns to the first byte of a trampoline, which no call precedes.
			frames[last].Return = false
		}
		frames = append(frames, w.frameAt(&at))
	}
	return frames, stop{reason: astray}
}

// addLeafCaller completes a chain of arm64 frame pointers. A function that has not saved its link register has no
// frame record, so the chain skips its caller. As in perf, the register counts only if the rules say that it is live.
func (w *walker) addLeafCaller(frames []profile.Frame, c *profile.Capture) ([]profile.Frame, stop) {
	at := w.start(c)
	w.next = at
	err := w.byRules(&w.next)
	if why := w.whyNoRules(&at, errors.Is(err, symtab.ErrNoUnwindInfo)); why.reason == needsBinary {
		return frames, stop{reason: lacksLeafCaller, module: why.module}
	}
	same := func(a, b profile.Frame) bool { return a.Address == b.Address && a.Module == b.Module }
	leaf := w.frameAt(&at)
	position := 1 + slices.IndexFunc(frames, func(f profile.Frame) bool { return same(f, leaf) })
	if err != nil || position == 0 || !w.follows(&w.next, &at) {
		return frames, stop{}
	}
	if caller := w.frameAt(&w.next); position == len(frames) || !same(frames[position], caller) {
		frames = slices.Insert(frames, position, caller)
	}
	return frames, stop{}
}

// step moves a cursor to its caller: by unwind rules, else by the frame pointer, else in a crash by a scan.
// Where it goes on without rules, why says what is lacking.
func (w *walker) step(at *cursor) (why stop, stopped bool) {
	isCrash := w.P.Crash != nil
	if w.steps++; isCrash && w.steps > maxCrashSteps {
		return stop{reason: tooMuchWork}, true
	}
	w.memory.missed, w.next = false, *at
	var err error
	if !isCrash || !w.bySignalFrame(&w.next) {
		err = w.byRules(&w.next)
	}
	lacksRules := errors.Is(err, symtab.ErrNoUnwindInfo)
	switch {
	case errors.Is(err, symtab.ErrOutermost), err == nil && w.next.regs.PC() == 0 && !w.next.regs.Interrupted:
		return stop{reason: outermost}, true
	case err == nil && w.follows(&w.next, at), lacksRules && !isCrash && w.resumes(at):
		*at = w.next
		return stop{}, false
	}
	why = w.whyNoRules(at, lacksRules)
	if why.reason != needsBinary && w.isEntryPoint(at) {
		return stop{reason: outermost}, true
	}
	if why.reason == beyondCapture || !isCrash && (!lacksRules || why.reason == needsBinary) {
		return why, true
	}
	if caller, ok := w.withoutRules(at, why); ok {
		*at = caller
		return why, false
	}
	if w.memory.missed && why.reason != needsBinary {
		return stop{reason: beyondCapture}, true
	}
	return why, true
}

// isEntryPoint serves the start-up code of ARM, of the dynamic linker and of Go, whose rules do not mark the root.
func (w *walker) isEntryPoint(at *cursor) bool {
	f, _ := w.functionAt(at.instruction())
	switch strings.TrimSuffix(f.Name, ".abi0") {
	case "_start", "_dl_start_user", "runtime.goexit", "runtime.mcall", "runtime.clone", "runtime.rt0_go":
		return true
	}
	return false
}

// resumes reports whether a frame is a signal's trampoline, and then leaves the interrupted frame in next.
func (w *walker) resumes(at *cursor) bool {
	w.next = *at
	return w.bySignalFrame(&w.next) && w.follows(&w.next, at)
}

// whyNoRules explains why rules gave no caller.
func (w *walker) whyNoRules(at *cursor, lacksRules bool) stop {
	address := at.instruction()
	switch _, hasSP := at.regs.Get(at.regs.Arch.SP); {
	case lacksRules && w.hasFileAt(address):
		why := stop{reason: needsBinary, module: w.P.Modules[w.codeAt(address).Module].Name}
		if w.readFromFile(address, w.code[:1]) {
			why.reason = noRules
		}
		return why
	case w.memory.missed && hasSP && at.guessed == 0:
		return stop{reason: beyondCapture}
	}
	return stop{reason: astray}
}

// withoutRules chooses between the frame pointer and a scan.
func (w *walker) withoutRules(at *cursor, why stop) (cursor, bool) {
	arch := at.regs.Arch
	caller, fit, ok := w.byConvention(at)
	if w.P.Crash == nil {
		return caller, ok && fit != otherCall
	}
	// On arm64 the ABI demands frame records. Elsewhere the frame pointer may still be an outer frame's,
	// and following it would skip the very function that called into a library.
	if ok && (fit == ownCall || arch == machine.ARM64) {
		return caller, true
	}
	limit, least := ^uint64(0), inFunction
	if ok {
		limit = caller.regs.SP() - uint64(arch.WordSize)
		if arch != machine.X86_64 || why.reason != needsBinary || fit != inFunction ||
			at.found != profile.FoundByScan && w.codeAt(at.instruction()) == w.codeAt(caller.instruction()) {
			least = importCall
		}
	}
	if !ok && why.reason == astray {
		least = otherCall // The stack may be smashed, and the caller's own return address gone.
	}
	scanned, found := w.byScan(at, limit, least)
	if !found || ok && scanned.support < unrefuted {
		return caller, ok
	}
	if frame, known := at.regs.Get(arch.FP); ok && known && scanned.guessed == 0 {
		// The frame record lies further out, so the frame pointer still leads to it.
		scanned.regs.Set(arch.FP, frame)
		scanned.guessed = 1 << arch.FP
	}
	return scanned.cursor, true
}

// follows reports whether a frame can be the caller of another.
func (w *walker) follows(caller, callee *cursor) bool {
	// A stack grows down, unless a signal handler ran on a stack of its own. Only a function
	// that was interrupted can have put nothing on it.
	sp, calleeSP := caller.regs.SP(), callee.regs.SP()
	if caller.regs.Interrupted {
		if sp <= calleeSP {
			caller.descents++
		}
		return caller.descents < maxInterruptions
	}
	// A signal's trampoline may be the first code of its mapping.
	inCode := w.codeAt(caller.instruction()) != nil || w.codeAt(caller.regs.PC()) != nil
	_, exact := callee.regs.Get(callee.regs.Arch.SP)
	return inCode && (sp > calleeSP || sp == calleeSP && (callee.regs.Interrupted || !exact && caller.found == profile.FoundByCFI))
}

func (w *walker) byRules(at *cursor) error {
	address := at.instruction()
	mapped := w.codeAt(address)
	if mapped == nil {
		return symtab.ErrNoUnwindInfo
	}
	files := w.filesOf(mapped.Module)
	address, ok := files.linkAddress(mapped, address)
	if !ok || files.unwinder == nil {
		return symtab.ErrNoUnwindInfo
	}
	before := at.regs.Value
	at.regs.Interrupted, at.found = false, profile.FoundByCFI
	var memory machine.Memory = &w.memory
	if at.regs.Arch == machine.X86 && mapped.Kind == profile.RelativeAddress {
		memory = returnJudge{w}
	}
	err := files.unwinder.Caller(address, &at.regs, memory)
	if at.regs.Searched {
		at.found = profile.FoundByScan
	}
	at.regs.Value[at.regs.Arch.PC] = w.strip(at.regs.PC())
	// A guess ends when the register is restored from the stack.
	for left := at.guessed; left != 0; left &= left - 1 {
		if number := bits.TrailingZeros64(left); at.regs.Value[number] != before[number] {
			at.guessed &^= 1 << number
		}
	}
	return err
}

// strip removes the signature from a return address.
func (w *walker) strip(address uint64) uint64 {
	own := w.capture.Registers
	if own.Arch != machine.ARM64 || own.Signature != 0 {
		return address &^ own.Signature
	}
	// A signature fills the bits above the address, whose width the system chooses.
	for _, width := range [...]int{52, 48, 47, 42, 39, 36} {
		if bare := address & (1<<width - 1); w.codeAt(bare) != nil {
			return bare
		}
	}
	return address
}
