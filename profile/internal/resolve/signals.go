package resolve

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/locate"
)

// resolveInterrupted corrects the backtraces that a signal handler printed. The handler returns to the
// first byte of a trampoline, and the frame below that is the interrupted instruction: neither made a
// call. Where the text does not show the trampoline, as in a static program, the symbols do.
// Profilers are left alone, since a walk by frame pointers skips the interrupted instruction.
func (r *resolver) resolveInterrupted() {
	if r.P.Crash == nil {
		return
	}
	trampolines := r.trampolines()
	exact := map[profile.ModuleID][]profile.FrameID{}
	for _, stack := range r.P.Stacks {
		if !trampolines[stack.Frame] {
			continue
		}
		for _, id := range []profile.FrameID{stack.Frame, r.P.Stacks[stack.Parent].Frame} {
			if frame := &r.P.Frames[id]; frame.Return {
				frame.Return, frame.Resolved = false, profile.Resolved{}
				frame.Resolved = asRecorded(*frame)
				exact[frame.Module] = append(exact[frame.Module], id)
			}
		}
	}
	for module := range r.P.Modules {
		if b, frames := r.bindings[profile.ModuleID(module)], exact[profile.ModuleID(module)]; frames != nil && b != nil && b.table != nil {
			r.record(b.lookUp(r.P, frames))
		}
	}
}

// trampolines finds the return addresses at which a signal's trampoline starts.
func (r *resolver) trampolines() map[profile.FrameID]bool {
	found := map[profile.FrameID]bool{}
	for id, frame := range r.P.Frames {
		b := r.bindings[frame.Module]
		// The byte before a trampoline is padding, or the end of another function.
		at := frame.Resolved
		inFunction := locate.OuterName(r.locations[id]) != "" && at.Address+1-at.FuncStart < at.FuncSize
		if b == nil || b.table == nil || !frame.Return || inFunction {
			continue
		}
		frame.Return = false
		if addr, ok := b.address(frame); ok {
			locations, _ := b.table.Lookup([]uint64{addr}) // Damage is among the table's notes.
			name := locate.OuterName(locations[0])
			found[profile.FrameID(id)] = locations[0].Start == addr && (name == "__restore_rt" || name == "__restore")
		}
	}
	return found
}
