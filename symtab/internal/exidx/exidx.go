// Package exidx finds callers by the exception tables of 32-bit ARM, .ARM.exidx and .ARM.extab,
// as the Exception Handling ABI for the Arm Architecture defines them.
package exidx

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A Table holds both sections, and the addresses at which they are linked.
type Table struct {
	Index, Extra               []byte
	IndexAddress, ExtraAddress uint32
}

const (
	sp, lr, pc = 13, 14, 15
	entrySize  = 8
	// cannotUnwind is also what a linker gives to code that was compiled without tables.
	cannotUnwind = 1
	compact      = 1 << 31
)

var errUnavailable = errors.New("the caller's frame depends on a register or memory that was not recorded")

// follow returns the address that the 31-bit relative pointer at a position in the index points to.
func (t *Table) follow(at int) uint32 {
	return t.IndexAddress + uint32(at) + uint32(int32(binary.LittleEndian.Uint32(t.Index[at:])<<1)>>1)
}

// Entries yields the unwinding instructions of each function that has some. A function ends where the next starts.
func (t *Table) Entries(yield func(rules.Entry) bool) {
	for entry := range len(t.Index) / entrySize {
		start, end := uint64(t.follow(entry*entrySize)), uint64(1<<32)
		if entry+1 < len(t.Index)/entrySize {
			end = max(start, uint64(t.follow((entry+1)*entrySize)))
		}
		if program, ok := t.program(entry); ok && !yield(rules.Entry{Start: start, Size: end - start, Data: program}) {
			return
		}
	}
}

// program returns the unwinding instructions of an entry.
func (t *Table) program(entry int) ([]byte, bool) {
	words := t.Index[entry*entrySize+4:][:4]
	if first := binary.LittleEndian.Uint32(words); first == cannotUnwind {
		return nil, false
	} else if first&compact == 0 {
		words = t.Extra[min(uint64(t.follow(entry*entrySize+4)-t.ExtraAddress), uint64(len(t.Extra))):]
	}
	// Instructions are packed from each word's high byte down, after a model's number or a count of further words.
	var skipped, further int
	switch {
	case len(words) >= 8 && words[3] < 0x80:
		// The personality routines of GCC and LLVM keep the instructions after their own address.
		words, skipped, further = words[4:], 1, int(words[7])
	case len(words) >= 4 && words[3] == 0x80:
		skipped = 1
	case len(words) >= 4 && (words[3] == 0x81 || words[3] == 0x82):
		skipped, further = 2, int(words[2])
	}
	if skipped == 0 || len(words) < 4+4*further {
		return nil, false
	}
	var program []byte
	for i := range 1 + further {
		program = binary.BigEndian.AppendUint32(program, binary.LittleEndian.Uint32(words[4*i:]))
	}
	return program[skipped:], true
}

// Caller implements machine.Unwinder. The tables describe a function only after its prologue.
func (t *Table) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	entry := sort.Search(len(t.Index)/entrySize, func(i int) bool { return t.follow(i*entrySize) > uint32(address) }) - 1
	if entry >= 0 {
		if program, ok := t.program(entry); ok {
			return Run(program, regs, memory)
		}
	}
	return symtab.ErrNoUnwindInfo
}

// Run is Caller for a function with these unwinding instructions.
func Run(program []byte, regs *machine.Registers, memory machine.Memory) error {
	f := frame{Registers: *regs, memory: memory}
	for len(program) > 0 {
		var ok bool
		if program, ok = f.run(program); !ok {
			return symtab.ErrNoUnwindInfo
		}
	}
	// Only a signal's trampoline restores every register.
	if f.Interrupted = f.popped == 0xffff; !f.Interrupted {
		if f.popped&(1<<pc) == 0 {
			f.Value[pc] = f.Value[lr]
			f.failed = f.failed || f.Known&(1<<lr) == 0
		}
		f.Known &= f.Arch.CalleeSaved | 1<<sp | 1<<pc
	}
	if f.failed {
		return errUnavailable
	}
	*regs = f.Registers
	return nil
}

// A frame is the registers as the instructions change them.
type frame struct {
	machine.Registers
	memory machine.Memory
	popped uint32
	failed bool
}

// run carries out one instruction, and returns those that follow. It reports false for one that refuses to unwind or is spare.
func (f *frame) run(program []byte) (rest []byte, ok bool) {
	op, rest := uint32(program[0]), program[1:]
	var operand uint32
	if op>>4 == 8 || op == 0xb1 || op == 0xb3 || op == 0xc8 || op == 0xc9 {
		if len(rest) == 0 {
			return nil, false
		}
		operand, rest = uint32(rest[0]), rest[1:]
	}
	switch {
	case op < 0x40:
		f.move(op*4 + 4)
	case op < 0x80:
		f.move(-(op&0x3f*4 + 4))
	case op < 0x90:
		f.pop(op&15<<12 | operand<<4)
		return rest, op&15|operand != 0
	case op < 0xa0:
		value, known := f.Get(int(op & 15))
		f.Value[sp], f.failed = value, f.failed || !known
	case op < 0xb0:
		f.pop((2<<(op&7)-1)<<4 | op>>3&1<<lr)
	case op == 0xb0:
		return nil, true
	case op == 0xb1:
		f.pop(operand & 15)
	case op == 0xb2:
		distance, size := binary.Uvarint(rest)
		f.move(0x204 + uint32(distance)*4)
		return rest[max(size, 0):], size > 0
	// The rest pop floating-point registers, which no caller's frame depends on.
	case op == 0xb3:
		f.move(operand&15*8 + 12)
	case op>>3 == 0xb8>>3:
		f.move(op&7*8 + 12)
	case op == 0xc8 || op == 0xc9:
		f.move(operand&15*8 + 8)
	case op>>3 == 0xd0>>3:
		f.move(op&7*8 + 8)
	default:
		return nil, false
	}
	return rest, true
}

func (f *frame) move(by uint32) { f.Value[sp] = uint64(uint32(f.Value[sp]) + by) }

func (f *frame) pop(mask uint32) {
	slot := f.Value[sp]
	f.move(4 * uint32(bits.OnesCount32(mask)))
	for f.popped |= mask; mask != 0; mask, slot = mask&(mask-1), slot+4 {
		value, ok := f.memory.Word(slot, 4)
		f.Set(bits.TrailingZeros32(mask), value)
		f.failed = f.failed || !ok
	}
}
