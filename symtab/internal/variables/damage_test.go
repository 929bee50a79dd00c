package variables_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/variables"
	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// noise is a synthetic process in which every address can be read.
type noise struct{}

func (noise) Word(address uint64, size int) (uint64, bool) {
	return (address + 1) * 0x9e3779b97f4a7c15 >> (64 - 8*size), true
}
func (noise) Symbol(uint64) string { return "" }

// stackAt returns a synthetic stack in which every register is known.
func stackAt(arch *machine.Arch, addresses ...uint64) (stack []machine.Frame) {
	for _, address := range addresses {
		stack = append(stack, machine.Frame{Address: address, CFA: 0x1000, Registers: &machine.Registers{Arch: arch, Known: 1<<len(arch.Registers) - 1}})
	}
	return stack
}

// readAll counts the variables in the middle of the first functions of an ELF file.
func readAll(data []byte) (count int) {
	objects, _ := elf.Format.Read(input.Bytes("damaged", data))
	if len(objects) == 0 || machine.Named(objects[0].Arch) == nil {
		return 0
	}
	table, _ := objects[0].Open(&tabletest.Opened{})
	inspector, ok := table.(machine.Inspector)
	if !ok {
		return 0
	}
	symbols, _ := table.Symbols()
	all := slices.Collect(symbols.All())
	for _, symbol := range all[:min(len(all), 30)] {
		middle := symbol.Start + symbol.Size/2
		lists, _ := inspector.Variables(stackAt(machine.Named(objects[0].Arch), middle, middle), noise{})
		count += len(slices.Concat(lists...))
	}
	return count
}

const seedFile = "b2g/symbols/liborbit.so"

func FuzzVariables(f *testing.F) {
	f.Add(fixture.Bytes(f, seedFile))
	f.Add(fixture.Bytes(f, "program/debug/lld/libgeom.so.debug"))
	f.Fuzz(func(_ *testing.T, data []byte) { readAll(data) })
}

func TestDamageCostsOnlySomeVariables(t *testing.T) {
	sound, random := fixture.Bytes(t, seedFile), rand.New(rand.NewPCG(1, 2))
	all, partial := readAll(sound), 0
	for range 500 {
		data := slices.Clone(sound)
		for range 1 + random.IntN(20) {
			data[random.IntN(len(data))] = []byte{0, 1, 0x80, 0xff, byte(random.Uint32())}[random.IntN(5)]
		}
		if count := readAll(data); 0 < count && count < all {
			partial++
		}
	}
	if partial == 0 {
		t.Errorf("no damage left a part of the %d variables", all)
	}
}

// Each synthetic type refers to itself, many times over where it can.
func TestCyclicTypesEnd(t *testing.T) {
	const abbrevs = "\x01\x11\x01\x11\x01\x12\x0b\x00\x00" + // unit: low_pc, high_pc
		"\x02\x2e\x01\x11\x01\x12\x0b\x40\x18\x00\x00" + // function: low_pc, high_pc, frame_base
		"\x03\x34\x00\x03\x08\x49\x11\x02\x18\x00\x00" + // variable: name, type, location
		"\x04\x13\x01\x00\x00\x05\x0d\x00\x49\x11\x00\x00" + // struct; member: type
		"\x06\x15\x01\x49\x11\x00\x00\x07\x05\x00\x49\x11\x00\x00" + // function type: type; parameter: type
		"\x08\x16\x00\x49\x11\x00\x00\x09\x10\x00\x49\x11\x00\x00" + // typedef: type; reference: type
		"\x0a\x01\x01\x49\x11\x00\x00\x0b\x21\x00\x37\x06\x00\x00\x00" // array: type; subrange: count
	const self = 17 // The offset of the unit's first child.
	for name, cyclic := range map[string][]byte{
		"struct":    slices.Concat([]byte{4}, bytes.Repeat([]byte{5, self}, 1000), []byte{0}),
		"function":  slices.Concat([]byte{6, self}, bytes.Repeat([]byte{7, self}, 1000), []byte{0}),
		"typedef":   {8, self},
		"reference": {9, self},
		"array":     {10, self, 11, 255, 255, 255, 255, 0},
	} {
		// The frame base refers to itself too.
		function := "\x02\x00\x01\x00\x00\x10\x02\x91\x00" + strings.Repeat("\x03a\x00\x11\x01\x9c\x03b\x00\x11\x02\x91\x00", 1000)
		body := slices.Concat([]byte("\x04\x00\x00\x00\x00\x00\x04\x01\x00\x01\x00\x00\x10"), cyclic, []byte(function+"\x00\x00"))
		f := &dwarf.File{Code: []dwarf.Range{{Start: 0x100, End: 0x110}}}
		for section, data := range map[string][]byte{".debug_abbrev": []byte(abbrevs), ".debug_info": tabletest.Pack(binary.LittleEndian, uint32(len(body)), body)} {
			f.Add(section, dwarf.Section{File: input.Bytes(section, data), Size: uint64(len(data))})
		}
		table := dwarf.NewTable(f, func() (*symtab.Index, error) { return &symtab.Index{}, nil }, symtab.Layout{})
		lists, _ := variables.Read(table, stackAt(machine.ARM, 0x100), noise{})
		size := 0
		for _, v := range slices.Concat(lists...) {
			size += len(v.Type) + len(v.Value)
		}
		if size == 0 || size > 4<<20 {
			t.Errorf("%s: the variables take %d bytes", name, size)
		}
	}
}
