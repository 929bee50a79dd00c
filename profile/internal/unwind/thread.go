package unwind

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A Thread is what unwinding learned of one thread of a crash, besides its stack.
type Thread struct {
	// Memory is nil for a sample that had no capture.
	Memory machine.Memory
	arch   *machine.Arch
	states []packedState
}

// A State is the machine's state in one frame.
type State struct {
	// Registers has only those that were captured or restored. Interrupted is set where the program
	// counter is not a return address, as in the first frame.
	Registers machine.Registers
	// CFA is the canonical frame address, or 0 if no unwind rule gave it.
	CFA uint64
}

// A packedState holds only the known registers, which are few in all frames but the first.
type packedState struct {
	values      []uint64
	known, cfa  uint64
	interrupted bool
}

// State returns the state in a frame of the sample's stack. Depth 0 is the innermost frame, and inlined
// calls do not count. It reports false for a frame that is only a remark, such as why the stack stops.
func (t Thread) State(depth int) (State, bool) {
	if depth < 0 || depth >= len(t.states) || t.states[depth].known == 0 {
		return State{}, false
	}
	packed := t.states[depth]
	state := State{Registers: machine.Registers{Arch: t.arch, Interrupted: packed.interrupted}, CFA: packed.cfa}
	for _, value := range packed.values {
		state.Registers.Set(bits.TrailingZeros64(packed.known&^state.Registers.Known), value)
	}
	return state, true
}

// pack reuses the room of s.
func (s *packedState) pack(regs *machine.Registers, known uint64) {
	*s = packedState{values: slices.Grow(s.values[:0], bits.OnesCount64(known)), known: known, interrupted: regs.Interrupted}
	for ; known != 0; known &= known - 1 {
		s.values = append(s.values, regs.Value[bits.TrailingZeros64(known)])
	}
}

// Of a stack that is too deep for the model, the innermost and the outermost frames are kept.
const (
	innerFrames = 60_000
	outerFrames = 5_000
)

// walkThread appends all the frames of a crash's thread, innermost first, and says why it stopped.
func (w *walker) walkThread(frames []profile.Frame, c *profile.Capture, t *Thread) ([]profile.Frame, stop) {
	*t = Thread{Memory: c.Memory, arch: c.Registers.Arch}
	at := w.start(c)
	at.found = profile.FoundInContext
	depth := 0
	var why stop
	var scanned, stepped lists.Set[string]
	for stopped := false; !stopped; depth++ {
		// The outer frames go round a ring.
		slot := depth
		if depth >= innerFrames+outerFrames {
			slot = innerFrames + (depth-innerFrames)%outerFrames
		} else {
			frames, t.states = append(frames, profile.Frame{}), append(t.states, packedState{})
		}
		frames[slot] = w.frameAt(&at)
		frames[slot].Found = at.found
		t.states[slot].pack(&at.regs, at.regs.Known&^at.guessed)
		if why, stopped = w.step(&at); !stopped && why.reason == needsBinary && at.found == profile.FoundByScan {
			scanned.Add(why.module)
		} else if !stopped && why.reason == needsBinary {
			stepped.Add(why.module)
		}
		if !stopped && at.regs.Interrupted {
			frames[slot].Return = false
		} else if !stopped && at.found == profile.FoundByCFI && at.guessed&(1<<t.arch.SP) == 0 {
			t.states[slot].cfa = at.regs.SP()
		}
	}
	w.noteGaps(scanned, stepped)
	if id := w.passedOver; id != 0 && !slices.ContainsFunc(frames, func(f profile.Frame) bool { return f.Module == id }) {
		w.stops.add(stop{reason: lacksProgram, module: w.P.Modules[id].Name})
		if why.reason == needsBinary {
			why.program = w.P.Modules[id].Name
		}
	}
	if leftOut := depth - len(frames); leftOut > 0 {
		gap := w.P.Frames[w.NamedFrame(fmt.Sprintf("[%d frames left out]", leftOut), profile.Pseudo)]
		gap.Address, gap.Found = uint64(leftOut), profile.FoundByCFI
		oldest := innerFrames + leftOut%outerFrames
		frames = slices.Concat(frames[:innerFrames], []profile.Frame{gap}, frames[oldest:], frames[innerFrames:oldest])
		t.states = slices.Concat(t.states[:innerFrames], []packedState{{}}, t.states[oldest:], t.states[innerFrames:oldest])
	}
	return frames, why
}

// noteGaps takes the modules without their binaries that a stack left by a scan, and by the frame pointer.
func (w *walker) noteGaps(scanned, stepped lists.Set[string]) {
	for _, module := range scanned.Items {
		w.stops.add(stop{reason: scannedPast, module: module})
	}
	w.steppedModules.Add(stepped.Items...)
	w.P.Crash.WithoutRules = w.steppedModules.Items
	for _, module := range stepped.Items {
		if !scanned.Has(module) {
			w.stops.add(stop{reason: steppedPast, module: module})
		}
	}
}
