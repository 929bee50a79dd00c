package elf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

func isPLT(s *section) bool {
	return s.name == ".plt" || s.name == ".iplt" || strings.HasPrefix(s.name, ".plt.")
}

// A stub is a few instructions that jump through a slot of the global offset table.
type stub struct{ start, size, slot uint64 }

// addStubs names each PLT stub after the symbol that the loader puts in its slot. The slot is read
// from the stub's code, since linkers differ in how they order and pad stubs.
func (c *collector) addStubs(f *file) error {
	stubs, err := f.stubs()
	if len(stubs) == 0 {
		return err
	}
	imports, importsErr := f.symbolTable(f.ofKind(sectionDynsym))
	slots := make(map[uint64]uint64, len(stubs))
	for _, s := range stubs {
		slots[s.slot] = 0
	}
	for _, name := range []string{".rela.plt", ".rel.plt", ".rela.dyn", ".rel.dyn"} {
		err = cmp.Or(err, f.eachRelocation(f.named(name), func(r relocation) {
			if _, wanted := slots[r.offset]; wanted {
				slots[r.offset] = r.symbol
			}
		}))
	}
	budget := decode.NewNameBudget(f.File)
	var name []byte
	for _, s := range stubs {
		if name = append(name[:0], imports.name(imports.at(slots[s.slot]))...); len(name) > 0 {
			name = append(name, "@plt"...)
		}
		if err := budget.Spend(name); err != nil {
			return err
		}
		c.Add(name, s.start, s.size, symtab.Private)
	}
	return cmp.Or(err, importsErr)
}

func (f *file) stubs() (stubs []stub, err error) {
	for _, name := range []string{".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt"} {
		s := f.named(name)
		b := f.content(s)
		if err = cmp.Or(err, b.Err); b.Left() == 0 || f.kind == typeRelocatable {
			continue
		}
		switch f.machine {
		case machineX86, machineX86_64:
			stubs = f.appendX86Stubs(stubs, s, b.Data)
		case machineARM64:
			stubs = appendFixedWidthStubs(stubs, s.address, b.Data, arm64Stub)
		case machineARM:
			stubs = appendFixedWidthStubs(stubs, s.address, b.Data, armStub)
		case machineRISCV:
			stubs = appendFixedWidthStubs(stubs, s.address, b.Data, riscvStub)
		}
	}
	return stubs, err
}

// appendX86Stubs reads stubs of the form [endbr] [bnd] jmp *slot.
func (f *file) appendX86Stubs(stubs []stub, s *section, code []byte) []stub {
	size, got := 16, cmp.Or(f.named(".got.plt"), f.named(".got"), &section{}).address
	if (s.name == ".plt.got" || s.name == ".plt.bnd" || s.entrySize == 8) && code[0] != 0xf3 {
		size = 8
	}
	for at := 0; at+size <= len(code); at += size {
		jump := code[at : at+size]
		if bytes.HasPrefix(jump, []byte("\xf3\x0f\x1e")) {
			jump = jump[4:]
		}
		if jump = bytes.TrimPrefix(jump, []byte{0xf2}); len(jump) < 6 || jump[0] != 0xff {
			continue
		}
		found := stub{start: s.address + uint64(at), size: uint64(size)}
		operand := uint64(int32(binary.LittleEndian.Uint32(jump[2:])))
		switch {
		case jump[1] == 0x25 && f.machine == machineX86_64: // Relative to the next instruction.
			found.slot = found.start + uint64(size-len(jump)+6) + operand
		case jump[1] == 0x25:
			found.slot = uint64(uint32(operand))
		case jump[1] == 0xa3: // Relative to %ebx, which points at the table.
			found.slot = got + operand
		default:
			continue
		}
		stubs = append(stubs, found)
	}
	return stubs
}

// appendFixedWidthStubs tries match at every instruction. It gets the next four, and its address.
func appendFixedWidthStubs(stubs []stub, address uint64, code []byte, match func([4]uint32, uint64) (stub, bool)) []stub {
	for at := 0; at+12 <= len(code); at += 4 {
		var words [4]uint32
		for i := 0; i < len(words) && at+4*i+4 <= len(code); i++ {
			words[i] = binary.LittleEndian.Uint32(code[at+4*i:])
		}
		if found, ok := match(words, address+uint64(at)); ok {
			stubs = append(stubs, found)
			at += int(found.size) - 4
		}
	}
	return stubs
}

// arm64Stub matches [bti c]; adrp x16, page; ldr x17, [x16, offset]; add; br.
func arm64Stub(words [4]uint32, address uint64) (stub, bool) {
	found := stub{start: address, size: 16}
	if words[0] == 0xd503245f {
		words[0], words[1], address, found.size = words[1], words[2], address+4, 20
	}
	pages := int64(words[0]>>5&0x7ffff<<2|words[0]>>29&3) << 43 >> 43
	found.slot = address&^0xfff + uint64(pages<<12) + uint64(words[1]>>10&0xfff)*8
	return found, words[0]&0x9f00001f == 0x90000010 && words[1]&0xffc003ff == 0xf9400211
}

// armStub matches add ip, pc, #a; add ip, ip, #b (once or twice); ldr pc, [ip, #c]!.
func armStub(words [4]uint32, address uint64) (stub, bool) {
	immediate := func(word uint32) uint32 { return bits.RotateLeft32(word&0xff, -2*int(word>>8&0xf)) }
	slot, last := uint32(address)+8+immediate(words[0]), 1
	for ; last < 3 && words[last]&^0xfff == 0xe28cc000; last++ {
		slot += immediate(words[last])
	}
	found := stub{address, uint64(4*last + 4), uint64(slot + words[last]&0xfff)}
	return found, words[0]&^0xfff == 0xe28fc000 && words[last]&^0xfff == 0xe5bcf000
}

// riscvStub matches auipc t3, high; lw or ld t3, low(t3); jalr; nop.
func riscvStub(words [4]uint32, address uint64) (stub, bool) {
	slot := address + uint64(int32(words[0]&^0xfff)) + uint64(int32(words[1])>>20)
	return stub{address, 16, slot}, words[0]&0xfff == 0xe17 && words[1]&0xfefff == 0xe2e03
}
