package cfi

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func sectionOf(t testing.TB, name, section string) Section {
	t.Helper()
	file, err := elf.NewFile(fixture.File(t, name))
	if err != nil {
		t.Fatal(err)
	}
	found := file.Section(section)
	data, err := found.Data()
	if err != nil {
		t.Fatal(err)
	}
	return Section{Data: data, Address: found.Addr, Debug: section == ".debug_frame", AddressSize: 4 * int(file.Class)}
}

const (
	stackTop                         = 0x7000_0000
	stackPointer, instructionPointer = 7, 16
)

// startingRegisters gives register n the value stackTop + n<<16, but the stack pointer the lowest.
func startingRegisters() machine.Registers {
	regs := machine.Registers{Arch: machine.X86_64}
	for i := range regs.Arch.Registers {
		regs.Set(i, stackTop+uint64(i)<<16)
	}
	regs.Value[stackPointer] = stackTop
	return regs
}

// complement is a memory in which each word tells its address.
type complement struct{}

func (complement) Word(addr uint64, size int) (uint64, bool) { return ^addr & allOnes(size), true }

func TestAgreesWithReadelf(t *testing.T) {
	readelf := fixture.Tool(t, "readelf")
	bounds := regexp.MustCompile(`FDE .* pc=([0-9a-f]+)\.\.([0-9a-f]+)`)
	rule := regexp.MustCompile(`(?m)^([0-9a-f]{16}) (rsp|rbp)\+(\d+) .* c-8 *$`)
	hex := func(digits string) uint64 { value, _ := strconv.ParseUint(digits, 16, 64); return value }
	for _, name := range []string{"program/bin/gcc/demo", "program/bin/lld/demo", "program/bin/lld/libgeom.so"} {
		output, err := exec.Command(readelf, "--debug-dump=frames-interp,no-follow-links", fixture.Path(t, name)).Output()
		if err != nil {
			t.Fatal(err)
		}
		table, err := New(sectionOf(t, name, ".eh_frame"))
		want := map[uint64]uint64{}
		for _, match := range bounds.FindAllStringSubmatch(string(output), -1) {
			want[hex(match[1])] = hex(match[2]) - hex(match[1])
		}
		if got := maps.Collect(table.Functions()); err != nil || len(want) == 0 || !maps.Equal(got, want) {
			t.Errorf("%s: functions %x, %v; want %x", name, got, err, want)
		}
		rows := rule.FindAllStringSubmatch(string(output), -1)
		if len(rows) < 10 {
			t.Fatalf("%s: readelf printed %d rows", name, len(rows))
		}
		for _, match := range rows {
			if hex(match[1]) == 0 {
				continue // A common entry.
			}
			regs := startingRegisters()
			offset, _ := strconv.ParseUint(match[3], 10, 64)
			cfa := regs.Value[map[string]int{"rsp": 7, "rbp": 6}[match[2]]] + offset
			err := table.Caller(hex(match[1]), &regs, complement{})
			if err != nil || regs.Value[stackPointer] != cfa || regs.Value[instructionPointer] != ^(cfa-8) {
				t.Errorf("%s at %s: %x, %v; want the frame at %x", name, match[1], regs.Value, err, cfa)
			}
		}
	}
}

func TestDebugFrameBoundsAreTheSymbolTables(t *testing.T) {
	for name, thumbBit := range map[string]uint64{"go/godemo.debug": 0, "b2g/symbols/liborbit.so": 1} {
		table, err := New(sectionOf(t, name, ".debug_frame"))
		file, _ := elf.NewFile(fixture.File(t, name))
		symbols, _ := file.Symbols()
		symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool {
			return elf.ST_TYPE(s.Info) != elf.STT_FUNC || !strings.HasPrefix(s.Name, "main.") && !strings.Contains(s.Name, "orbit")
		})
		if err != nil || len(symbols) == 0 {
			t.Fatalf("%s: %d symbols, %v", name, len(symbols), err)
		}
		for _, symbol := range symbols {
			if start, size, _ := table.At(symbol.Value); start != symbol.Value&^thumbBit || size != symbol.Size {
				t.Errorf("%s: %s is at %#x+%d, want %#x+%d", name, symbol.Name, start, size, symbol.Value, symbol.Size)
			}
		}
	}
}

// synthetic returns an .eh_frame with one function at 0x1000, which starts as x86-64 functions do.
func synthetic(letters string, program ...byte) Section {
	sized := func(body []byte) []byte {
		return append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...)
	}
	data := sized(fmt.Appendf(nil, "\x00\x00\x00\x00\x01zR%s\x00\x01\x78\x10\x01\x03\x0c\x07\x08\x90\x01", letters))
	function, _ := binary.Append(nil, binary.LittleEndian, []uint32{uint32(len(data) + 4), 0x1000, 0x100})
	return Section{Data: append(data, sized(slices.Concat(function, []byte{0}, program))...), AddressSize: 8}
}

func unwind(section Section, addr uint64) (machine.Registers, error) {
	table, err := New(section)
	regs := startingRegisters()
	regs.Value[instructionPointer] = addr
	err = errors.Join(err, table.Caller(addr, &regs, complement{}))
	return regs, err
}

func TestExpressions(t *testing.T) {
	// GNU ld's rule for PLT stubs, which push a word at their eleventh byte.
	plt := []byte{0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22}
	for _, c := range []struct {
		code       []byte
		addr, want uint64
	}{
		{plt, 0x100a, stackTop + 8},
		{plt, 0x100b, stackTop + 16},
		{[]byte{0x77, 0x20, 0x06}, 0x1000, ^uint64(stackTop + 32)},
		{[]byte{0x77, 0, 0x94, 1}, 0x1000, 0xff},
		{[]byte{0x31, 0x32, 0x33, 0x17, 0x1c, 0x1c}, 0x1000, 4},
		{[]byte{0x09, 0xf8, 0x32, 0x1b, 0x19}, 0x1000, 4},
		{[]byte{0x35, 0x31, 0x28, 1, 0, 0x1f, 0x23, 2}, 0x1000, 7},
		{[]byte{0x39, 0x34, 0x16, 0x14, 0x1d, 0x1e}, 0x1000, 4},
	} {
		regs, err := unwind(synthetic("", append([]byte{0x0f, byte(len(c.code))}, c.code...)...), c.addr)
		if got := regs.Value[stackPointer]; err != nil || got != c.want {
			t.Errorf("% x at %#x = %#x, %v; want %#x", c.code, c.addr, got, err, c.want)
		}
	}
}

func TestSignalFrame(t *testing.T) {
	// As glibc's __restore_rt: the interrupted registers lie in a ucontext_t on the stack.
	regs, err := unwind(synthetic("S", 0x0f, 4, 0x77, 0xa0, 1, 0x06, 0x10, 7, 3, 0x77, 0xa0, 1, 0x10, 16, 3, 0x77, 0xa8, 1), 0x1000)
	if err != nil || !regs.Interrupted || regs.Value[stackPointer] != ^uint64(stackTop+160) || regs.Value[instructionPointer] != ^uint64(stackTop+168) {
		t.Errorf("got %+v, %v", regs, err)
	}
}

func TestPoppedRegisterKeepsItsValue(t *testing.T) {
	// push rbp at 0x1000 and pop rbp at 0x1004, as GCC describes them.
	section := synthetic("", 0x41, 0x0e, 16, 0x86, 2, 0x44, 0x0e, 8)
	for addr, want := range map[uint64]uint64{0x1002: ^uint64(stackTop), 0x1005: startingRegisters().Value[6]} {
		if regs, err := unwind(section, addr); err != nil || regs.Value[6] != want {
			t.Errorf("at %#x rbp = %#x, %v; want %#x", addr, regs.Value[6], err, want)
		}
	}
}

func TestEnds(t *testing.T) {
	if _, err := unwind(synthetic("", 0x07, 16), 0x1000); !errors.Is(err, symtab.ErrOutermost) {
		t.Errorf("an undefined return address gave %v", err)
	}
	if _, err := unwind(synthetic(""), 0x1100); !errors.Is(err, symtab.ErrNoUnwindInfo) {
		t.Errorf("past the function: %v", err)
	}
	for name, program := range map[string][]byte{
		"a loop":           {0x0f, 3, 0x2f, 0xfd, 0xff},
		"division by zero": {0x0f, 3, 0x31, 0x30, 0x1b},
		"an empty stack":   {0x0f, 1, 0x22},
		"nothing saved":    {0x0b},
		"too much saved":   bytes.Repeat([]byte{0x0a}, 100),
	} {
		if _, err := unwind(synthetic("", program...), 0x1000); err == nil {
			t.Errorf("%s gave no error", name)
		}
	}
}

func TestCutSectionKeepsOnlyTrueFunctions(t *testing.T) {
	section := sectionOf(t, "program/bin/gcc/libgeom.so", ".eh_frame")
	whole, _ := New(section)
	for data := section.Data; len(data) > 0; data = data[:len(data)-1] {
		section.Data = data
		table, _ := New(section)
		for start, size := range table.Functions() {
			if _, want, _ := whole.At(start); size != want {
				t.Fatalf("cut at %d: %#x has %d bytes, want %d", len(data), start, size, want)
			}
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add(sectionOf(f, "program/bin/gcc/libgeom.so", ".eh_frame").Data, false)
	f.Add(sectionOf(f, "b2g/symbols/liborbit.so", ".debug_frame").Data, true)
	f.Add(synthetic("S", 0x0f, 4, 0x77, 0xa0, 1, 0x06).Data, false)
	f.Fuzz(func(t *testing.T, data []byte, debug bool) {
		table, _ := New(Section{Data: data, Address: 0x2000, Debug: debug, AddressSize: 4})
		for start, size := range table.Functions() {
			regs := startingRegisters()
			if err := table.Caller(start+size-1, &regs, complement{}); err != nil && regs != startingRegisters() {
				t.Errorf("%v changed the registers", err)
			}
		}
	})
}
