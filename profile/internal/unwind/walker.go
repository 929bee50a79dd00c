package unwind

import (
	"errors"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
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

	capture *profile.Capture
	space   *addressSpace
	memory  watchedMemory
	// next is the caller that is being tried. It is kept here so that a step allocates nothing.
	next cursor
}

func newWalker(b *build.Builder, tableOf func(profile.Module) symtab.Table) *walker {
	return &walker{Builder: b, tableOf: tableOf, files: map[profile.ModuleID]*moduleFiles{}, spaces: map[profile.SpaceID]*addressSpace{}}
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
	w.capture, w.space, w.memory.Memory = c, w.spaceOf(c), c.Memory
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

// step moves a cursor to its caller: by unwind rules, else by the frame pointer, else in a crash by a scan.
func (w *walker) step(at *cursor) (why stop, stopped bool) {
	isCrash := w.P.Crash != nil
	if w.steps++; isCrash && w.steps > maxCrashSteps {
		return stop{reason: astray}, true
	}
	w.memory.missed, w.next = false, *at
	err := w.byRules(&w.next)
	mapped := w.codeAt(at.instruction())
	lacksRules := errors.Is(err, symtab.ErrNoUnwindInfo)
	switch {
	case errors.Is(err, symtab.ErrOutermost), err == nil && w.next.regs.PC() == 0 && !w.next.regs.Interrupted:
		return stop{reason: outermost}, true
	case err == nil && w.follows(&w.next, at):
		*at = w.next
		return stop{}, false
	case lacksRules && mapped != nil && w.hasFile(mapped.Module):
		why = stop{reason: needsBinary, module: w.P.Modules[mapped.Module].Name}
	case w.memory.missed:
		return stop{reason: beyondCapture}, true
	default:
		why = stop{reason: astray}
	}
	if w.next = *at; (isCrash || lacksRules && why.reason == astray) && w.byFramePointer(&w.next) && w.follows(&w.next, at) {
		*at = w.next
		return stop{}, false
	}
	if w.memory.missed && why.reason == astray {
		why.reason = beyondCapture
	}
	return why, true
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
	return (sp > calleeSP || sp == calleeSP && callee.regs.Interrupted) && w.codeAt(caller.instruction()) != nil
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

// byFramePointer follows a frame record: the caller's frame pointer, and after it the return address.
func (w *walker) byFramePointer(at *cursor) bool {
	const farthestFrame = 1 << 20
	arch := at.regs.Arch
	word := uint64(arch.WordSize)
	frame, known := at.regs.Get(arch.FP)
	if !known || frame-at.regs.SP() >= farthestFrame {
		return false
	}
	saved, _ := w.memory.Word(frame, arch.WordSize)
	caller, ok := w.memory.Word(frame+word, arch.WordSize)
	at.regs, at.found = machine.Registers{Arch: arch}, profile.FoundByFramePointer
	at.regs.Set(arch.FP, saved)
	at.regs.Set(arch.SP, frame+2*word)
	at.regs.Set(arch.PC, w.strip(caller))
	return ok
}
