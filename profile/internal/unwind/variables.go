package unwind

import (
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Of a deep stack, only the innermost and the outermost frames have their variables listed unasked.
const (
	innerWithVariables = 200
	outerWithVariables = 50
	// nearCallers is how many callers may help to recover an argument that a frame has overwritten.
	nearCallers = 8
)

// An Inspector reads the variables in the frames of a dump's threads. Its methods take a resolved profile's samples.
type Inspector struct {
	// Recorded is the dump as read, and Resolved has the stacks that Threads found in it.
	Recorded, Resolved *profile.Profile
	Threads            []Thread
	TableOf            func(profile.Module) symtab.Table

	modules map[profile.ModuleID]*moduleFiles
}

// All returns the variables of every thread, in the order of profile.Crash.Variables, and how many frames it left out.
func (in *Inspector) All() (all []profile.Variable, skipped int) {
	return in.AtEnds(innerWithVariables, outerWithVariables)
}

// AtEnds is like All, but reads only the given numbers of innermost and outermost frames of each stack.
func (in *Inspector) AtEnds(inner, outer int) (all []profile.Variable, skipped int) {
	for sample := range in.Threads {
		frames := appendFrames(nil, in.Resolved, in.Resolved.Samples.Stack[sample])
		for depth := range frames {
			if depth < inner || len(frames)-depth <= outer {
				all = append(all, in.variables(sample, frames, depth)...)
			} else {
				skipped++
			}
		}
	}
	return all, skipped
}

// Frame returns the variables of one frame and of the calls inlined there. Depth 0 is the innermost frame.
func (in *Inspector) Frame(sample, depth int) []profile.Variable {
	return in.variables(sample, appendFrames(nil, in.Resolved, in.Resolved.Samples.Stack[sample]), depth)
}

func (in *Inspector) variables(sample int, frames []profile.Frame, depth int) (variables []profile.Variable) {
	thread := in.Threads[sample]
	capture := in.captureOf(sample)
	p := &dumpedProcess{in, thread.arch, thread.Memory, in.Recorded.Spaces[capture.Space].Mappings}
	var stack []machine.Frame
	var home *moduleFiles
	for at := depth; at < len(frames) && at <= depth+nearCallers; at++ {
		state, ok := thread.State(at)
		if !ok {
			break
		}
		address := thread.arch.Instruction(state.Registers.PC(), frames[at].Return)
		files, linked, ok := p.locate(address)
		if !ok || home != nil && files != home {
			break
		}
		home, stack = files, append(stack, machine.Frame{Address: linked, Bias: address - linked, Registers: &state.Registers, CFA: state.CFA})
	}
	if home == nil {
		return nil
	}
	if depth == 0 {
		stack[0].Floats = capture.Floats
	}
	table, ok := home.table.(machine.Inspector)
	if !ok {
		return nil
	}
	lists, _ := table.Variables(stack, p) // Damage is among the table's notes.
	calls := 0
	for site := frames[depth].Site; site != 0; site = in.Resolved.Sites[site].Outer {
		calls++
	}
	if len(lists) != calls {
		return nil // Another file named the frame, so the lists may not be those of its calls.
	}
	for call, list := range lists {
		for _, v := range list {
			variables = append(variables, profile.Variable{Sample: int32(sample), Depth: int32(depth), Call: int32(call), Variable: v})
		}
	}
	return variables
}

func (in *Inspector) captureOf(sample int) profile.Capture {
	captures := in.Recorded.Captures
	if at, found := slices.BinarySearchFunc(captures, sample, func(c profile.Capture, sample int) int { return int(c.Sample) - sample }); found {
		return captures[at]
	}
	return profile.Capture{}
}

// A dumpedProcess implements machine.Process. The modules' files supply what the dump leaves out.
type dumpedProcess struct {
	*Inspector
	arch     *machine.Arch
	memory   machine.Memory
	mappings []profile.Mapping
}

// locate returns the files of the module that may hold an address, and its link-time address. A dump lists only
// where code is mapped. A module's constants may lie below its code, and its variables lie above.
func (p *dumpedProcess) locate(address uint64) (files *moduleFiles, linked uint64, ok bool) {
	var below, above *profile.Mapping
	for i := range p.mappings {
		switch m := &p.mappings[i]; {
		case m.Module == 0 || p.Recorded.Modules[m.Module].NoFile != "":
		case m.Start <= address && (below == nil || m.Start >= below.Start):
			below = m
		case m.Start > address && (above == nil || m.Start < above.Start):
			above = m
		}
	}
	if below != nil && address < below.End {
		files = p.open(below.Module)
		linked, ok = files.linkAddress(below, address)
		return files, linked, ok
	}
	for _, m := range [...]*profile.Mapping{above, below} {
		if m == nil {
			continue
		}
		// A mapping's first and last pages may hold other segments too, so its middle gives the load bias.
		middle := m.Start + (m.End-m.Start)/2
		files = p.open(m.Module)
		linked, ok = files.linkAddress(m, middle)
		linked += address - middle
		if _, isLoaded := segmentAt(files.layout, linked); ok && (isLoaded || m == below) {
			return files, linked, true
		}
	}
	return nil, 0, false
}

func segmentAt(layout symtab.Layout, linked uint64) (symtab.Segment, bool) {
	for _, s := range layout.Segments {
		if linked-s.Address < s.Size {
			return s, true
		}
	}
	return symtab.Segment{}, false
}

func (in *Inspector) open(id profile.ModuleID) *moduleFiles {
	if in.modules == nil {
		in.modules = map[profile.ModuleID]*moduleFiles{}
	}
	if in.modules[id] == nil {
		table := in.TableOf(in.Recorded.Modules[id])
		in.modules[id] = &moduleFiles{table: table, layout: table.Layout()}
	}
	return in.modules[id]
}

func (p *dumpedProcess) Word(address uint64, size int) (uint64, bool) {
	if word, ok := p.memory.Word(address, size); ok {
		return word, true
	}
	if files, linked, ok := p.locate(address); ok {
		if image, ok := files.table.(machine.Image); ok {
			return image.Constant(linked, size)
		}
	}
	return 0, false
}

func (p *dumpedProcess) Symbol(address uint64) string {
	files, linked, ok := p.locate(address)
	if !ok {
		return ""
	}
	var name string
	var start uint64
	if image, ok := files.table.(machine.Image); ok {
		name, start = image.Static(linked)
	}
	if segment, _ := segmentAt(files.layout, linked); name == "" && segment.Executable {
		if files.symbols == nil {
			files.symbols, _ = files.table.Symbols() // Damage is among the table's notes.
		}
		linked = p.arch.Instruction(linked, false)
		symbol, _ := files.symbols.At(linked)
		name, start = symbol.Name, symbol.Start
	}
	if name = symtab.Demangle(name); name != "" && linked > start {
		return fmt.Sprintf("%s+%d", name, linked-start)
	}
	return name
}
