package perf

import (
	"math/bits"

	"github.com/symdrop/symdrop/profile"
	cpu "github.com/symdrop/symdrop/symtab/machine"
)

const (
	// x86Registers is the mask that perf record --call-graph dwarf asks for on x86-64.
	x86Registers = 0xff0fff
	abi64        = 2
	// notUnwound is the root frame of a stack whose user callers are still in its raw state.
	notUnwound = "[callers not unwound]"
)

// dwarfNumbers is indexed by perf's register numbers. The flags and the segment registers are left out.
var dwarfNumbers = [...]int8{0, 3, 2, 1, 4, 5, 6, 7, 16, -1, -1, -1, -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15}

// captures keeps the registers and stack copies of a recording made with --call-graph dwarf.
type captures struct {
	// bySample follows dataReader.samples, but may be shorter. A sample with no user state has nil.
	bySample []*capture
	// latest belongs to the sample record that is being read.
	latest *capture
	stacks stackStore
	// foreign counts the samples whose registers are of an architecture that cannot be unwound.
	foreign int
}

type capture struct {
	registers cpu.Registers
	stack     stackCopy
}

// isX86 goes by the registers where a cut file has lost its architecture.
func (r *dataReader) isX86() bool {
	return r.arch == "x86_64" || r.arch == "" && r.events.list[0].userRegisters == x86Registers
}

// readRawStack captures a sample's user state, and ends its chain with a placeholder for the callers.
func (r *dataReader) readRawStack(e *event, f *fields) {
	abi := f.u64()
	if abi == 0 {
		return // A kernel thread has no user state.
	}
	regs := readRegisters(e.userRegisters, f)
	copied := f.u64()
	stack := f.bytes(copied)
	stack = stack[:min(f.u64If(copied), uint64(len(stack)))]
	if f.short {
		return
	}
	pc, hasPC := regs.Get(regs.Arch.PC)
	sp, hasSP := regs.Get(regs.Arch.SP)
	if abi == abi64 && r.isX86() && hasPC && hasSP {
		if r.links = r.links[:min(r.userStart()+1, len(r.links))]; r.userStart() == len(r.links) {
			r.links = append(r.links, link{address: pc})
		}
		r.captures.latest = &capture{registers: regs, stack: r.captures.stacks.keep(sp, stack)}
	} else {
		r.captures.foreign++
	}
	r.links = append(r.links, link{mode: placeholderMode})
}

func readRegisters(mask uint64, f *fields) cpu.Registers {
	regs := cpu.Registers{Arch: cpu.X86_64}
	for ; mask != 0; mask &= mask - 1 {
		value := f.u64()
		if number := bits.TrailingZeros64(mask); number < len(dwarfNumbers) && dwarfNumbers[number] >= 0 {
			regs.Set(int(dwarfNumbers[number]), value)
		}
	}
	return regs
}

// assign gives the latest capture to the samples from first to end, which one record made.
func (c *captures) assign(first, end int) {
	c.bySample = append(c.bySample, make([]*capture, first-len(c.bySample))...)
	for range end - first {
		c.bySample = append(c.bySample, c.latest)
	}
	c.latest = nil
}

// addCapture adds the capture of the sample that was replayed last, which is at this position in the file.
func (r *dataReader) addCapture(position int32, in *process) {
	if c := r.captures.bySample[position]; c != nil && r.Err == nil {
		r.P.Captures = append(r.P.Captures, profile.Capture{
			Sample: int32(len(r.P.Samples.Stack) - 1), Space: in.space, Mapped: in.mapped, Registers: &c.registers, Memory: &c.stack,
		})
	}
}

func (r *dataReader) warnOfCaptures() {
	if count := r.captures.foreign; count > 0 {
		r.Warnf("%d of %d stacks stop early: only x86-64 stacks can be unwound; "+
			"print the recording with `perf script --show-mmap-events` and bring the text", count, len(r.samples))
	}
	if count := r.captures.stacks.dropped; count > 0 {
		r.Warnf("the raw stacks are over the limit of 2 GiB, so the last %d were not kept and have no callers; record for less long", count)
	}
}
