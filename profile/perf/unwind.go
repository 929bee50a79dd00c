package perf

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// x86-64 registers by DWARF number.
const (
	framePointer       = 6
	stackPointer       = 7
	instructionPointer = 16
)

const (
	// x86Registers is the mask that perf record --call-graph dwarf asks for on x86-64.
	x86Registers = 0xff0fff
	abi64        = 2
	// maxWalked is as many return addresses as fit in the largest stack that perf copies.
	maxWalked = 65528 / 8
)

// dwarfNumbers is by perf's numbers. The flags and the segment registers are left out.
var dwarfNumbers = [...]int8{0, 3, 2, 1, 4, 5, 6, 7, 16, -1, -1, -1, -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15}

// A walker finds the callers in raw stacks, on a second reading of the file.
type walker struct {
	// first is the machine of the first reading, and seen the address space of each of its samples.
	first *machine
	seen  []*ranges
	find  func(profile.Module) symtab.Unwinder
	files map[*mapping]mappedFile
	// unwinders spares matching a module again for each process that maps it.
	unwinders map[moduleKey]symtab.Unwinder

	// stack is the copy in the current sample, and stackAt its address.
	stack    []byte
	stackAt  uint64
	regs     symtab.Registers
	read     func(addr uint64) (uint64, bool)
	overread bool
}

type moduleKey struct {
	path string
	id   symtab.ID
}

type mappedFile struct {
	name     string
	unwinder symtab.Unwinder
}

func unwinding(f input.File, first *machine, seen []*ranges) func(func(profile.Module) symtab.Unwinder) (*profile.Profile, error) {
	return func(find func(profile.Module) symtab.Unwinder) (*profile.Profile, error) {
		w := &walker{first: first, seen: seen, find: find, files: map[*mapping]mappedFile{}, unwinders: map[moduleKey]symtab.Unwinder{}}
		w.read = w.word
		return readWalking(f, w)
	}
}

// canUnwind goes by the registers where a cut file has lost its architecture.
func (r *dataReader) canUnwind() bool {
	return r.arch == "x86_64" || r.arch == "" && r.events.list[0].userRegisters == x86Registers
}

// readRawStack adds the user frames of a sample of --call-graph dwarf to links.
func (r *dataReader) readRawStack(e *event, f *fields) {
	abi := f.u64()
	if abi == 0 {
		return // A kernel thread has no user state.
	}
	regs := readRegisters(e.userRegisters, f)
	copied := f.u64()
	stack := f.bytes(copied)
	stack = stack[:min(f.u64If(copied), uint64(len(stack)))]
	r.hasRawStacks = true
	const needed = 1<<stackPointer | 1<<instructionPointer
	why := stop{reason: notX86}
	if abi == abi64 && r.canUnwind() && regs.Known&needed == needed {
		if r.links = r.links[:min(r.userStart()+1, len(r.links))]; r.userStart() == len(r.links) {
			r.links = append(r.links, link{address: regs.Value[instructionPointer]})
		}
		why.reason = notUnwound
		if w := r.walker; w != nil && len(r.samples) < len(w.seen) {
			w.regs, w.stack, w.stackAt = regs, stack, regs.Value[stackPointer]
			r.links, why = w.walk(r.links, w.seen[len(r.samples)])
		}
	}
	if why.reason != outermost && !f.short {
		r.links = append(r.links, link{address: r.chains.stops.count(why), mode: stopMode})
	}
}

func readRegisters(mask uint64, f *fields) (regs symtab.Registers) {
	for ; mask != 0; mask &= mask - 1 {
		value := f.u64()
		if number := bits.TrailingZeros64(mask); number < len(dwarfNumbers) && dwarfNumbers[number] >= 0 {
			regs.Value[dwarfNumbers[number]] = value
			regs.Known |= 1 << dwarfNumbers[number]
		}
	}
	return regs
}

func (w *walker) word(addr uint64) (uint64, bool) {
	if offset := addr - w.stackAt; offset < uint64(len(w.stack)) && offset+8 <= uint64(len(w.stack)) {
		return binary.LittleEndian.Uint64(w.stack[offset:]), true
	}
	w.overread = true
	return 0, false
}

// walk appends the callers of the function that regs are in, and says why it stopped.
func (w *walker) walk(links []link, space *ranges) ([]link, stop) {
	at := w.regs.Value[instructionPointer]
	for range maxWalked {
		mapped := space.at(at)
		if mapped == nil {
			return links, stop{reason: astray}
		}
		calleeStack := w.regs.Value[stackPointer]
		if why, stopped := w.step(mapped, at); stopped {
			return links, why
		}
		if w.regs.Interrupted {
			// A handler returns to the first byte of the signal trampoline, which no call precedes.
			links[len(links)-1].isReturn = false
		}
		caller := link{address: w.regs.Value[instructionPointer], isReturn: !w.regs.Interrupted}
		if at = caller.address; at == 0 {
			return links, stop{reason: outermost}
		} else if caller.isReturn {
			at--
		}
		// A stack grows down, but a signal may have had one of its own.
		if mapped = space.at(at); mapped == nil || !mapped.executable() || caller.isReturn && w.regs.Value[stackPointer] < calleeStack {
			return links, stop{reason: astray}
		}
		links = append(links, caller)
	}
	return links, stop{reason: astray}
}

// step moves regs from the function at an address to its caller.
func (w *walker) step(mapped *mapping, at uint64) (why stop, stopped bool) {
	w.overread, w.regs.Interrupted = false, false
	var err error
	var file mappedFile
	if mapped.Path == "" || isVDSO(mapped.Path) {
		err = w.stepByFramePointer()
	} else if file = w.fileOf(mapped); file.unwinder != nil {
		err = file.unwinder.Unwind(at-mapped.Start+mapped.Offset, &w.regs, w.read)
	} else {
		err = symtab.ErrNoUnwindInfo
	}
	switch {
	case err == nil:
		return stop{}, false
	case errors.Is(err, symtab.ErrOutermost):
		return stop{reason: outermost}, true
	case errors.Is(err, symtab.ErrNoUnwindInfo):
		return stop{reason: needsBinary, module: file.name}, true
	case w.overread:
		return stop{reason: tooDeep}, true
	}
	return stop{reason: astray}, true
}

// stepByFramePointer serves code that has no file. The vDSO and the common JITs keep frame pointers.
func (w *walker) stepByFramePointer() error {
	const farthestFrame = 1 << 20
	frame := w.regs.Value[framePointer]
	if w.regs.Known&(1<<framePointer) != 0 && frame-w.regs.Value[stackPointer] < farthestFrame {
		saved, _ := w.word(frame)
		if caller, ok := w.word(frame + 8); ok {
			w.regs.Known = 1<<framePointer | 1<<stackPointer | 1<<instructionPointer
			w.regs.Value[framePointer], w.regs.Value[stackPointer], w.regs.Value[instructionPointer] = saved, frame+16, caller
			return nil
		}
	}
	return errNoFramePointer
}

var errNoFramePointer = errors.New("the code keeps no frame pointer")

func (w *walker) fileOf(mapped *mapping) mappedFile {
	file, ok := w.files[mapped]
	if !ok {
		module := w.first.describe(mapped.Path, mapped.id)
		key := moduleKey{module.Path, module.ID}
		if _, ok := w.unwinders[key]; !ok {
			w.unwinders[key] = w.find(module)
		}
		file = mappedFile{name: module.Name, unwinder: w.unwinders[key]}
		w.files[mapped] = file
	}
	return file
}
