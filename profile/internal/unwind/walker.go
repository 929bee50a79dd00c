package unwind

import (
	"errors"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/ranges"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// maxWalked is as many return addresses as fit in the largest stack that perf copies.
const maxWalked = 65528 / 8

// A walker follows one capture at a time from callee to caller.
type walker struct {
	*build.Builder
	tableOf func(profile.Module) symtab.Table
	rules   map[profile.ModuleID]moduleRules
	spaces  map[profile.SpaceID]*addressSpace

	regs   machine.Registers
	memory watchedMemory
}

func newWalker(b *build.Builder, tableOf func(profile.Module) symtab.Table) *walker {
	return &walker{Builder: b, tableOf: tableOf, rules: map[profile.ModuleID]moduleRules{}, spaces: map[profile.SpaceID]*addressSpace{}}
}

// moduleRules are a module's unwind rules, and the layout that turns its recorded addresses into theirs.
type moduleRules struct {
	unwinder machine.Unwinder
	layout   symtab.Layout
}

// A watchedMemory remembers whether a step wanted memory that was not captured.
type watchedMemory struct {
	machine.Memory
	missed bool
}

func (m *watchedMemory) Word(address uint64, size int) (uint64, bool) {
	word, ok := m.Memory.Word(address, size)
	m.missed = m.missed || !ok
	return word, ok
}

// An addressSpace is a profile.Space after the first of its mappings were made.
type addressSpace struct {
	*ranges.Map[profile.Mapping]
	mapped int32
}

// spaceOf returns the address space as a capture saw it. Captures come in order of time, so this seldom starts again.
func (w *walker) spaceOf(c *profile.Capture) *addressSpace {
	space, mappings := w.spaces[c.Space], w.P.Spaces[c.Space].Mappings
	if space == nil || space.mapped > c.Mapped {
		space = &addressSpace{}
		w.spaces[c.Space] = space
	}
	for ; space.mapped < c.Mapped && int(space.mapped) < len(mappings); space.mapped++ {
		next := &mappings[space.mapped]
		space.Map = space.With(next.Start, next.End, next)
	}
	return space
}

// walk appends the callers of a capture's function to frames, innermost first, and says why it stopped.
func (w *walker) walk(frames []profile.Frame, c *profile.Capture) ([]profile.Frame, stop) {
	w.regs, w.memory.Memory = *c.Registers, c.Memory
	space, at := w.spaceOf(c), w.regs.PC()
	mapped := space.At(at)
	for walked := 0; mapped != nil && walked < maxWalked; walked++ {
		calleeStack := w.regs.SP()
		if why, stopped := w.step(mapped, at); stopped {
			return frames, why
		}
		if last := len(frames) - 1; w.regs.Interrupted && last >= 0 {
			// A signal handler returns to the first byte of a trampoline, which no call precedes.
			frames[last].Return = false
		}
		if w.regs.PC() == 0 {
			return frames, stop{reason: outermost}
		}
		isReturn := !w.regs.Interrupted
		at = w.regs.Arch.Instruction(w.regs.PC(), isReturn)
		// A stack grows down, unless a signal handler ran on a stack of its own.
		if mapped = space.At(at); mapped == nil || !isCode(mapped) || isReturn && w.regs.SP() < calleeStack {
			break
		}
		caller := mapped.Frame(c.Space, w.regs.PC())
		if caller.Return = isReturn; caller.Module == 0 {
			caller.Module = w.Module(build.AnonymousCode)
		}
		frames = append(frames, caller)
	}
	return frames, stop{reason: astray}
}

// isCode is also true where the recording does not give permissions.
func isCode(m *profile.Mapping) bool { return m.Perms == "" || strings.Contains(m.Perms, "x") }

// step moves the registers from the function at a process address to its caller.
func (w *walker) step(mapped *profile.Mapping, at uint64) (why stop, stopped bool) {
	w.memory.missed, w.regs.Interrupted = false, false
	module := &w.P.Modules[mapped.Module]
	var err error
	if mapped.Module == 0 || module.NoFile != "" {
		err = w.stepByFramePointer()
	} else {
		err = w.stepByRules(mapped, at)
	}
	switch {
	case err == nil:
		return stop{}, false
	case errors.Is(err, symtab.ErrOutermost):
		return stop{reason: outermost}, true
	case errors.Is(err, symtab.ErrNoUnwindInfo):
		return stop{reason: needsBinary, module: module.Name}, true
	case w.memory.missed:
		return stop{reason: beyondCapture}, true
	}
	return stop{reason: astray}, true
}

func (w *walker) stepByRules(mapped *profile.Mapping, at uint64) error {
	rules, known := w.rules[mapped.Module]
	if !known {
		table := w.tableOf(w.P.Modules[mapped.Module])
		if rules.unwinder, _ = table.(machine.Unwinder); rules.unwinder != nil {
			rules.layout = table.Layout()
		}
		w.rules[mapped.Module] = rules
	}
	address, ok := rules.layout.Address(at - mapped.Start + mapped.Offset)
	if !ok {
		return symtab.ErrNoUnwindInfo
	}
	return rules.unwinder.Caller(address, &w.regs, &w.memory)
}

var errNoFramePointer = errors.New("the code keeps no frame pointer")

// stepByFramePointer serves code that has no file. The vDSO and the common JITs keep frame pointers.
func (w *walker) stepByFramePointer() error {
	const farthestFrame = 1 << 20
	arch := w.regs.Arch
	word := uint64(arch.WordSize)
	frame, known := w.regs.Get(arch.FP)
	if !known || frame-w.regs.SP() >= farthestFrame {
		return errNoFramePointer
	}
	saved, _ := w.memory.Word(frame, arch.WordSize)
	caller, ok := w.memory.Word(frame+word, arch.WordSize)
	if !ok {
		return errNoFramePointer
	}
	w.regs.Known = 0
	w.regs.Set(arch.FP, saved)
	w.regs.Set(arch.SP, frame+2*word)
	w.regs.Set(arch.PC, caller)
	return nil
}
