package minidump

import (
	"slices"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/machine"
)

type thread struct {
	id      uint32
	name    string
	crashed bool
	// registers is nil if the dump lacks them.
	registers    *machine.Registers
	stackAddress uint64
	stack        location
}

func (r *reader) readThreads() (threads []thread) {
	entries := r.list(threadStream, "threads", 48)
	if r.streams[threadStream].size == 0 {
		entries = r.list(extendedThreadStream, "threads", 64)
	}
	for entry := range entries {
		if len(threads) == maxListed {
			r.Warnf("the threads are %v of %d, and the rest were left out", input.ErrLimit, maxListed)
			break
		}
		threads = append(threads, thread{id: entry.u32(0), stackAddress: entry.u64(24), stack: entry.location(32), registers: r.readContext(entry.location(40))})
	}
	threads = r.readException(threads)

	const hasWriter = 1
	names := map[uint32]uint64{}
	for entry := range r.list(threadNameStream, "thread names", 12) {
		names[entry.u32(0)] = entry.u64(4)
	}
	breakpad := r.stream(breakpadStream)
	for i := range threads {
		t := &threads[i]
		if t.name = r.text(names[t.id]); t.name == "" && !t.crashed && breakpad.u32(0)&hasWriter != 0 && breakpad.u32(4) == t.id {
			t.name = "minidump writer"
		}
	}
	return threads
}

// readException gives the thread that crashed the registers that it had at the fault.
// Those in the list of threads are later ones, from within the crash handler.
func (r *reader) readException(threads []thread) []thread {
	const contextAt = 160
	stream := r.stream(exceptionStream)
	if len(stream) < contextAt {
		return threads
	}
	id := stream.u32(0)
	i := slices.IndexFunc(threads, func(t thread) bool { return t.id == id })
	if i < 0 {
		i, threads = len(threads), append(threads, thread{id: id})
	}
	e := exception{code: stream.u32(8), detail: stream.u32(12), address: stream.u64(24)}
	for n := range min(int(stream.u32(32)&0xff), len(e.parameters)) {
		e.parameters[n] = stream.u64(40 + 8*n)
	}
	registers := r.readContext(stream.location(contextAt))
	e.atInstruction = registers != nil && registers.PC() == e.address
	if threads[i].crashed = r.describe(e); registers != nil {
		threads[i].registers = registers
	} else if threads[i].registers != nil && threads[i].crashed {
		r.Warnf("the dump lacks the registers at the fault, so the stack of thread %d may start in its crash handler", id)
	}
	return threads
}

// A contextLayout places the registers in a CONTEXT structure, where they lie one after another.
type contextLayout struct {
	flags, first int
	// order has their DWARF numbers, or -1 to pass a word. Nil means DWARF's own order.
	order []int
}

var contextLayouts = map[*machine.Arch]contextLayout{
	machine.X86:    {first: 156, order: []int{7, 6, 3, 2, 1, 0, 5, 8, -1, -1, 4}},
	machine.X86_64: {flags: 48, first: 120, order: []int{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15, 16}},
	machine.ARM64:  {first: 8}, // Breakpad's older structure differs only after the registers.
	machine.ARM:    {first: 4},
}

func (r *reader) readContext(at location) *machine.Registers {
	const control, integer = 1, 2
	layout := contextLayouts[r.arch]
	count := max(len(layout.order), len(r.arch.Registers))
	size := layout.first + count*r.arch.WordSize
	context := r.read(at, uint64(size))
	if len(context) < size || at.offset == 0 {
		return nil
	}
	registers := &machine.Registers{Arch: r.arch}
	for i := range count {
		number := i
		if layout.order != nil {
			number = layout.order[i]
		}
		if number >= 0 {
			registers.Set(number, r.pointer(context.u64(layout.first+i*r.arch.WordSize)))
		}
	}
	// Breakpad on macOS sets neither flag, and still fills in every register.
	if context.u32(layout.flags)&(control|integer) == control {
		registers.Known &= 1<<r.arch.PC | 1<<r.arch.SP | r.otherControlRegisters()
	}
	if registers.PC() == 0 && registers.SP() == 0 {
		return nil
	}
	return registers
}

func (r *reader) otherControlRegisters() uint64 {
	switch r.arch {
	case machine.X86:
		return 1 << r.arch.FP
	case machine.ARM64:
		return 1<<r.arch.FP | 1<<r.arch.LR
	}
	return 0
}

// pointer drops the high half in a 32-bit process, where Windows fills it with the sign.
func (r *reader) pointer(value uint64) uint64 {
	return value & (^uint64(0) >> (64 - 8*r.arch.WordSize))
}
