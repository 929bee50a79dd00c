package perf

import (
	"cmp"
	"math/bits"

	"github.com/symdrop/symdrop/profile"
	cpu "github.com/symdrop/symdrop/symtab/machine"
)

const (
	// These are the masks that perf record asks for: with --call-graph dwarf, and on arm64 with -g.
	x86Registers   = 0xff0fff
	arm64Registers = 1<<33 - 1
	linkRegister   = 1 << 30
	abi64          = 2
	// notUnwound is the root frame of a stack whose user callers are still in its raw state.
	notUnwound = "[callers not unwound]"
)

// dwarfNumbers is indexed by perf's register numbers for x86. The flags and the segment registers are left out.
// For arm64 perf uses DWARF's own numbers.
var dwarfNumbers = [...]int8{0, 3, 2, 1, 4, 5, 6, 7, 16, -1, -1, -1, -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15}

// captures keeps the registers and stack copies of a recording made with --call-graph dwarf.
type captures struct {
	// bySample follows dataReader.samples, but may be shorter. A sample with no user state has nil.
	bySample []*capture
	// latest belongs to the sample record that is being read.
	latest *capture
	stacks stackStore
	// leaves holds each pair of a program counter and a link register once.
	leaves map[[2]uint64]*capture
	// foreign counts the samples whose registers are of an architecture that cannot be unwound.
	foreign int
}

type capture struct {
	registers cpu.Registers
	stack     stackCopy
	// isLeaf is set when there is no stack, and the registers only complete a chain of frame pointers.
	isLeaf bool
}

// cpuOf returns nil for a CPU whose stacks cannot be unwound. It goes by the registers where a cut file has lost its architecture.
func (r *dataReader) cpuOf(e *event) *cpu.Arch {
	const vectorGranule = 1 << 46
	switch arch, mask := cpu.Named(r.arch), e.userRegisters&^vectorGranule; {
	case arch == cpu.X86_64, r.arch == "" && mask == x86Registers:
		return cpu.X86_64
	case arch == cpu.ARM64, r.arch == "" && (mask == arm64Registers || mask == linkRegister):
		return cpu.ARM64
	}
	return nil
}

// readLinkRegister captures what perf records on arm64 to find the caller of a leaf function.
func (r *dataReader) readLinkRegister(e *event, f *fields) {
	abi := f.u64()
	if abi != abi64 || r.cpuOf(e) != cpu.ARM64 || e.sampleType&sampleCallchain == 0 || r.userStart() == len(r.links) {
		return
	}
	regs := readRegisters(cpu.ARM64, e.userRegisters, f)
	link, known := regs.Get(cpu.ARM64.LR)
	if !known {
		return
	}
	key := [2]uint64{r.links[r.userStart()].address, link}
	if r.captures.leaves == nil {
		r.captures.leaves = map[[2]uint64]*capture{}
	}
	if r.captures.leaves[key] == nil {
		leaf := &capture{registers: cpu.Registers{Arch: cpu.ARM64}, isLeaf: true}
		leaf.registers.Set(cpu.ARM64.PC, key[0])
		leaf.registers.Set(cpu.ARM64.LR, link)
		leaf.registers.Set(cpu.ARM64.SP, 0) // Rules need a value, though nothing is read from the stack.
		r.captures.leaves[key] = leaf
	}
	r.captures.latest = r.captures.leaves[key]
}

// readRawStack captures a sample's user state, and ends its chain with a placeholder for the callers.
func (r *dataReader) readRawStack(e *event, f *fields) {
	abi := f.u64()
	if abi == 0 {
		return // A kernel thread has no user state.
	}
	arch := r.cpuOf(e)
	regs := readRegisters(cmp.Or(arch, cpu.X86_64), e.userRegisters, f)
	copied := f.u64()
	stack := f.bytes(copied)
	stack = stack[:min(f.u64If(copied), uint64(len(stack)))]
	if f.short {
		return
	}
	pc, hasPC := regs.Get(regs.Arch.PC)
	sp, hasSP := regs.Get(regs.Arch.SP)
	if abi == abi64 && arch != nil && hasPC && hasSP {
		if r.links = r.links[:min(r.userStart()+1, len(r.links))]; r.userStart() == len(r.links) {
			r.links = append(r.links, link{address: pc})
		}
		r.captures.latest = &capture{registers: regs, stack: r.captures.stacks.keep(sp, stack)}
	} else {
		r.captures.foreign++
	}
	r.links = append(r.links, link{mode: placeholderMode})
}

func readRegisters(arch *cpu.Arch, mask uint64, f *fields) cpu.Registers {
	regs := cpu.Registers{Arch: arch}
	for ; mask != 0; mask &= mask - 1 {
		value := f.u64()
		if number := bits.TrailingZeros64(mask); arch == cpu.ARM64 && number < len(arch.Registers) {
			regs.Set(number, value)
		} else if number < len(dwarfNumbers) && dwarfNumbers[number] >= 0 {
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
		added := profile.Capture{Sample: int32(len(r.P.Samples.Stack) - 1), Space: in.space, Mapped: in.mapped, Registers: &c.registers}
		if !c.isLeaf {
			added.Memory = &c.stack
		}
		r.P.Captures = append(r.P.Captures, added)
	}
}

func (r *dataReader) warnOfCaptures() {
	if count := r.captures.foreign; count > 0 {
		r.Warnf("%d of %d stacks stop early: only x86-64 and arm64 stacks can be unwound; "+
			"print the recording with `perf script --show-mmap-events` and bring the text", count, len(r.samples))
	}
	if count := r.captures.stacks.dropped; count > 0 {
		r.Warnf("the raw stacks are over the limit of 2 GiB, so the last %d were not kept and have no callers; record for less long", count)
	}
}
