package elf_test

import (
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const (
	gcc      = "g++ -static-pie"
	clang    = "clang++ -fuse-ld=lld -static"
	sections = " -ffunction-sections -Wl,--gc-sections"
)

var flavours = map[string]string{
	"gcc DWARF 2":          gcc + " -gdwarf-2",
	"gcc strict DWARF 2":   gcc + " -gdwarf-2 -gstrict-dwarf -fno-reorder-blocks-and-partition",
	"gcc DWARF 3":          gcc + " -gdwarf-3",
	"gcc DWARF 4 not PIE":  "g++ -static -no-pie -gdwarf-4",
	"gcc DWARF 5":          gcc + " -gdwarf-5",
	"gcc DWARF64":          gcc + " -gdwarf-5 -gdwarf64",
	"gcc unoptimised":      gcc + " -O0",
	"gcc LTO":              gcc + " -flto",
	"gcc type units":       gcc + " -fdebug-types-section",
	"gcc 32-bit":           "g++ -m32 -static -fno-pic",
	"gcc lld shared":       "g++ -fuse-ld=lld -shared -fPIC -Wl,-Bsymbolic",
	"gcc zlib":             gcc + " -gz=zlib",
	"clang DWARF 2":        clang + " -gdwarf-2",
	"clang DWARF 4":        clang + " -gdwarf-4 -ffunction-sections",
	"clang DWARF 5 PIE":    "clang++ -fuse-ld=lld -static-pie -fPIE -gdwarf-5",
	"clang DWARF64":        clang + " -gdwarf-4 -gdwarf64",
	"clang LTO":            clang + " -flto",
	"clang ThinLTO":        clang + " -flto=thin",
	"clang GNU ld":         "clang++ -static -gdwarf-5",
	"clang line tables":    clang + " -gline-tables-only",
	"clang gc-sections":    clang + sections + " -DDISCARDED",
	"clang ARM":            clang + " --target=armv7a-linux-gnueabi -marm",
	"clang Thumb":          clang + " --target=thumbv7a-linux-gnueabi -gdwarf-4",
	"clang arm64":          clang + " --target=aarch64-linux-gnu",
	"clang arm64 big":      clang + " --target=aarch64_be-linux-gnu -gdwarf-5 -gdwarf64",
	"clang PowerPC 32 big": clang + " --target=powerpc-linux-gnu -gdwarf-3",
	"clang RISC-V":         clang + " --target=riscv64-linux-gnu -mno-relax -Wl,--discard-locals",
}

func TestEveryAddressAgreesWithLLVM(t *testing.T) {
	for name, compiler := range flavours {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t)
			w.build(compiler, "program")
			table, addrs := w.open("program"), w.code("program")
			w.compareWithLLVM(table, "program")
			tabletest.CheckBoundaries(t, table, addrs[0], addrs[len(addrs)-1]+2)
		})
	}
}

// llvm-symbolizer 14 cannot read these files, or reads them wrongly. They are compared with its
// answers for a program that has the same code.
func TestEveryAddressAgreesWithLLVMOnAPlainBuild(t *testing.T) {
	for name, c := range map[string]struct{ plain, flavour, change, section string }{
		"zstd":                  {plain: gcc, change: "objcopy --compress-debug-sections=zstd plain program"},
		"zdebug":                {plain: gcc, change: "objcopy --compress-debug-sections=zlib-gnu plain program", section: ".zdebug_info"},
		"32-bit zlib":           {plain: flavours["clang PowerPC 32 big"], change: "llvm-objcopy --compress-debug-sections plain program"},
		"debug-only":            {plain: gcc, change: "objcopy --only-keep-debug plain program"},
		"no aranges":            {plain: gcc, change: "objcopy -R .debug_aranges plain program"},
		"gcc 4 gc-sections":     {plain: gcc + sections + " -gdwarf-4", flavour: " -DDISCARDED"},
		"gcc 5 gc-sections":     {plain: gcc + sections, flavour: " -DDISCARDED"},
		"clang gc-sections":     {plain: "clang++ -static-pie -fPIE" + sections, flavour: " -DDISCARDED"},
		"firmware at address 0": {plain: "g++ -static -no-pie -Wl,-Ttext=0" + sections, flavour: " -DDISCARDED"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t)
			w.build(c.plain, "plain")
			if w.run(c.change); c.flavour != "" {
				w.build(c.plain+c.flavour, "program")
			}
			if c.section != "" {
				w.needSection("program", c.section)
			}
			w.compareWithLLVM(w.open("program"), "plain")
		})
	}
}

type llvmFrame struct {
	FunctionName, FileName string
	Line                   uint32
}

func (w workshop) compareWithLLVM(table symtab.Table, program string) {
	w.Helper()
	addrs := w.code(program)
	command := "llvm-symbolizer --output-style=JSON --obj=" + program + fmt.Sprintf(strings.Repeat(" %#x", len(addrs)), anys(addrs)...)
	var answers []struct{ Symbol []llvmFrame }
	w.check(json.Unmarshal([]byte(w.run(command)), &answers))
	inlined, faults := 0, 0
	for i, location := range tabletest.Lookup(w, table, addrs...) {
		got, want := tabletest.Places(location), places(answers[i].Symbol)
		if len(want) > 1 {
			inlined++
		}
		if !reflect.DeepEqual(got, want) && !isExplained(got, want) {
			w.Errorf("%#x:\n got %v\nwant %v", addrs[i], got, want)
			if faults++; faults == 3 {
				w.FailNow()
			}
		}
	}
	if inlined < 20 {
		w.Errorf("only %d addresses are in inlined code", inlined)
	}
}

func anys(addrs []uint64) (values []any) {
	for _, addr := range addrs {
		values = append(values, addr)
	}
	return values
}

func places(frames []llvmFrame) (all []tabletest.Place) {
	for _, frame := range frames {
		if frame.FileName != "" {
			frame.FileName = path.Clean(frame.FileName)
		}
		// Between functions, LLVM gives a bare file name.
		if frame.FunctionName != "" || frame.Line != 0 {
			all = append(all, tabletest.Place{Function: frame.FunctionName, File: frame.FileName, Line: frame.Line})
		}
	}
	return all
}

// isExplained allows the two differences that are meant.
func isExplained(got, want []tabletest.Place) bool {
	if len(got) != len(want) {
		return false
	}
	last := len(want) - 1
	ours, theirs := got[last], want[last]
	// LLVM names the outer frame after its symbol, so a function's clones and cold part differ from it.
	ours.Function, _, _ = strings.Cut(ours.Function, " (.")
	theirs.Function, _, _ = strings.Cut(theirs.Function, " (.")
	// With no line, LLVM offers the name of the nearest file symbol.
	if theirs.Line == 0 && ours.File == "" {
		theirs.File = ""
	}
	return ours == theirs && reflect.DeepEqual(got[:last], want[:last])
}
