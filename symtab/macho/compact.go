package macho

import (
	"encoding/binary"
	"errors"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A compactTable is the section __unwind_info, as <mach-o/compact_unwind_encoding.h> defines it:
// a sorted index of pages, each of which gives a 32-bit encoding to ranges of code.
type compactTable []byte

// A compactEntry's start counts from the image's base. Neighbours with one encoding share an entry.
type compactEntry struct {
	start    uint64
	encoding uint32
}

// word reads zeros past the end, which is the encoding for no rules.
func (c compactTable) word(at uint64) uint64 {
	if at+4 > uint64(len(c)) {
		return 0
	}
	return uint64(binary.LittleEndian.Uint32(c[at:]))
}

// search returns where the last of count sorted entries lies whose first word, masked, is at most key.
func (c compactTable) search(first, count, size, mask, key uint64) (at uint64, ok bool) {
	after := uint64(sort.Search(int(min(count, uint64(len(c)))), func(i int) bool { return c.word(first+uint64(i)*size)&mask > key }))
	return first + (after-1)*size, after > 0
}

func (c compactTable) at(offset uint64) compactEntry {
	const regularPage, compressedPage, all, low24 = 2, 3, 1<<32 - 1, 1<<24 - 1
	version, common, commonCount := c.word(0), c.word(4), c.word(8)
	index, ok := c.search(c.word(20), c.word(24), 12, all, offset)
	pageStart, page := c.word(index), c.word(index+4)
	if version != 1 || !ok || page == 0 { // The last entry of the index only marks the end of the code.
		return compactEntry{}
	}
	entries, count := page+c.word(page+4)&0xffff, c.word(page+4)>>16
	switch c.word(page) {
	case regularPage:
		if at, ok := c.search(entries, count, 8, all, offset); ok {
			return compactEntry{c.word(at), uint32(c.word(at + 4))}
		}
	case compressedPage:
		if at, ok := c.search(entries, count, 4, low24, offset-pageStart); ok {
			encodings, number := common, c.word(at)>>24
			if number >= commonCount {
				encodings, number = page+c.word(page+8)&0xffff, number-commonCount
			}
			return compactEntry{pageStart + c.word(at)&low24, uint32(c.word(encodings + 4*number))}
		}
	}
	return compactEntry{}
}

// The modes of an encoding, other than those that refer to __eh_frame.
const (
	x64Frame, x64SmallStack, x64LargeStack = 1, 2, 3
	arm64Frameless, arm64Frame             = 2, 4
)

func modeOf(encoding uint32) uint32 { return encoding >> 24 & 15 }

func (e compactEntry) isCompact(arch *machine.Arch) bool {
	mode := modeOf(e.encoding)
	if arch == machine.ARM64 {
		return mode == arm64Frameless || mode == arm64Frame
	}
	return mode >= x64Frame && mode <= x64LargeStack
}

var errBadEncoding = errors.New("a compact unwind encoding is damaged")

// undoX64 leaves the return address on top of the stack.
func (t *table) undoX64(step *rewind.Step, e compactEntry) error {
	registers := []int{3, 12, 13, 14, 15, 6} // rbx, r12 to r15, and rbp
	size := uint64(e.encoding >> 16 & 0xff)
	switch modeOf(e.encoding) {
	case x64Frame:
		frame := step.Need(step.Arch.FP)
		for i := range uint64(5) {
			if number := int(e.encoding >> (3 * i) & 7); number > 0 && number < len(registers) {
				step.Restore(registers[number-1], frame-8*size+8*i)
			}
		}
		step.Set(step.Arch.SP, frame)
		step.Pop(step.Arch.FP)
		return nil
	case x64LargeStack: // The size is in the prologue's sub instruction, and the encoding says where.
		var operand [4]byte
		if t.ReadCode(t.image.base+e.start+size, operand[:]) < len(operand) {
			return errBadEncoding
		}
		size = uint64(binary.LittleEndian.Uint32(operand[:])) + 8*uint64(e.encoding>>13&7)
	default:
		size *= 8
	}
	count, permutation := int(e.encoding>>10&7), int(e.encoding&0x3ff)
	if count > len(registers) || size < 8*uint64(count+1) {
		return errBadEncoding
	}
	step.Release(size - 8*uint64(count+1))
	// The order of the pushes is a Lehmer code: each digit chooses among the registers that are left.
	for ; count > 0; count-- {
		weight := 1
		for i := 1; i < count; i++ {
			weight *= len(registers) - i
		}
		digit := permutation / weight
		if permutation %= weight; digit >= len(registers) {
			return errBadEncoding
		}
		step.Pop(registers[digit])
		registers = slices.Delete(registers, digit, digit+1)
	}
	return nil
}

// undoARM64 leaves the return address in the link register.
func undoARM64(step *rewind.Step, encoding uint32) {
	var slot uint64
	if modeOf(encoding) == arm64Frame {
		slot = step.Need(step.Arch.FP)
		step.Set(step.Arch.SP, slot)
		step.Pop(step.Arch.FP)
		step.Pop(step.Arch.LR)
	} else {
		step.Release(16 * uint64(encoding>>12&0xfff))
		slot = step.SP()
	}
	for register := 19; register <= 28; register++ { // Each of the low bits stands for a pair.
		if encoding>>((register-19)/2)&1 != 0 {
			slot -= 8
			step.Restore(register, slot)
		}
	}
}
