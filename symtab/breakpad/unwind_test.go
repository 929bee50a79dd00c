package breakpad_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/breakpad"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// dump_syms made the STACK CFI records from the binary's .eh_frame.
func TestStackCFIOfCompiledCode(t *testing.T) {
	binary := fixture.Path(t, "program/bin/lld/libgeom.so")
	functions, _ := tt.Open(t, elf.Format, fixture.Disk(t, binary)).Symbols()
	for form, text := range fixture.Saved(string(fixture.Bytes(t, libgeom))) {
		check := tt.UnwindCheck{Table: tt.Open(t, breakpad.Format, input.Bytes("a.sym", text)).Table, Binary: binary, Arch: machine.X86_64}
		check.Skip = []string{"__cxa_finalize@plt", "sqrt@plt", "_ZN4geom5visitEiPFviE@plt"}
		tt.Equal(t, form, check.Run(t, functions) > 50, true)
	}
}

func known(regs machine.Registers) string {
	var values []string
	for number, name := range regs.Arch.Registers {
		if value, ok := regs.Get(number); ok {
			values = append(values, fmt.Sprintf("%s=%x", name, value))
		}
	}
	return strings.Join(values, " ")
}

// codeAbove is a stack in which every word from 0x400000 up can be a return address.
type codeAbove struct{ tt.Stack }

func (codeAbove) MayReturnTo(address uint64) bool { return address >= 0x400000 }

// The expected values are worked by hand from Breakpad's docs/symbol_files.md.
func TestStackRecords(t *testing.T) {
	const search = "$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + ="
	for _, c := range []struct {
		name, arch, records string
		pushed              uint32
		stack               tt.Stack
		want                string
	}{
		{"arm64 leaf", "arm64", "STACK CFI INIT 0 40 .cfa: sp 0 + .ra: x30\nSTACK CFI 24 .cfa: sp 16 +", 0, nil, "x29=200 sp=100 pc=300"},
		{"arm64 frame", "arm64", "STACK CFI INIT 0 40 .cfa: sp 0 + .ra: x30\nSTACK CFI 4 .cfa: x29 16 + .ra: .cfa -8 + ^ x29: .cfa -16 + ^", 0, tt.Stack{0x200: 7, 0x208: 9}, "x29=7 sp=210 pc=9"},
		{"explicit stack pointer", "x86_64", "STACK CFI INIT 0 40 .cfa: $rsp .ra: .cfa ^ $rsp: .cfa 8 + $rbp: .undef", 0, tt.Stack{0x100: 9}, "rsp=108 rip=9"},
		{"innermost range", "x86", "STACK WIN 4 10 20 0 0 0 4 0 0 1 " + search + "$22 $T0 4 - ^ =\nSTACK WIN 4 0 40 0 0 0 0 0 0 1 " + search, 0, tt.Stack{0x100: 7, 0x104: 0x400009}, "esp=108 ebp=7 eip=400009"},
		{"callee's arguments", "x86", "STACK WIN 0 0 40 0 0 0 0 4 0 0 0", 8, tt.Stack{0x104: 0x400001, 0x10c: 0x400009}, "esp=110 ebp=200 eip=400009"},
		{"arguments among the locals", "x86", "STACK WIN 0 0 40 0 0 0 0 4 0 0 0", 8, tt.Stack{0x104: 0x400009, 0x10c: 5}, "esp=108 ebp=200 eip=400009"},
		{"search", "x86", "STACK WIN 4 0 40 0 0 0 0 4 0 1 " + search, 0, tt.Stack{0x104: 5, 0x110: 0x400009}, "esp=114 ebp=200 eip=400009 searched"},
		{"FPO with ebp", "x86", "STACK WIN 0 0 40 0 0 0 8 4 0 0 1", 0, tt.Stack{0x100: 7, 0x10c: 0x400009}, "esp=110 ebp=7 eip=400009"},
		{"aligned", "x86", "STACK WIN 4 0 40 0 0 0 0 0 0 1 $T1 .raSearch = $T0 $T1 4 - 128 @ = $ebp $T1 4 - ^ = $eip $T1 ^ = $esp $T1 4 + = $23 $T0 4 - ^ =", 0, tt.Stack{0x1fc: 3, 0x200: 7, 0x204: 9}, "esp=208 ebp=7 esi=3 eip=9"},
		{"root", "x86", "STACK CFI INIT 0 40 .cfa: $esp .ra: .undef", 0, nil, symtab.ErrOutermost.Error()},
		{"past the end", "x86", "STACK CFI INIT 0 20 .cfa: $esp .ra: .cfa ^\nSTACK WIN 0 0 20 0 0 0 0 0 0 0 0", 0, nil, symtab.ErrNoUnwindInfo.Error()},
		{"damaged", "x86", "STACK CFI INIT 0 40 .cfa: $esp + .ra: .cfa ^", 0, nil, `the unwind rule "$esp +" is damaged`},
	} {
		text := strings.Replace(module, "x86_64", c.arch, 1) + c.records + "\n"
		regs := machine.Registers{Arch: machine.Named(c.arch), CalleeArguments: c.pushed}
		regs.Set(regs.Arch.PC, 0x21)
		regs.Set(regs.Arch.SP, 0x100)
		regs.Set(regs.Arch.FP, 0x200)
		if regs.Arch == machine.ARM64 {
			regs.Set(30, 0x300)
		}
		err := tt.Open(t, breakpad.Format, input.Bytes("a.sym", []byte(text))).Table.(machine.Unwinder).Caller(0x20, &regs, codeAbove{c.stack})
		got := known(regs)
		if err != nil {
			got = err.Error()
		} else if regs.Searched {
			got += " searched"
		}
		tt.Equal(t, c.name, got, c.want)
	}
}

func FuzzStackRecords(f *testing.F) {
	f.Add("STACK CFI INIT 0 40 .cfa: $esp 4 + .ra: .cfa 4 - ^\nSTACK CFI 4 $ebp: .cfa 8 @ ^\n")
	f.Add("STACK WIN 4 0 40 0 0 0 0 4 0 1 $T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + =\n")
	f.Fuzz(func(t *testing.T, records string) {
		o := tt.Open(t, breakpad.Format, input.Bytes("a.sym", []byte(strings.Replace(module, "x86_64", "x86", 1)+records)))
		regs, err := tt.Unwind(o.Table, machine.X86, 0x20, true)
		if _, hasPC := regs.Get(regs.Arch.PC); !hasPC {
			t.Fatalf("no program counter, with error %v", err)
		}
	})
}
