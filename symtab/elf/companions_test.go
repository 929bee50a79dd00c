package elf_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func TestDwzKeepsEveryAnswer(t *testing.T) {
	for name, c := range map[string]struct{ compiler, options, link string }{
		"DWARF 4":   {gcc + " -gdwarf-4", "", ".gnu_debugaltlink"},
		"DWARF 5":   {gcc, "", ".gnu_debugaltlink"},
		"debug_sup": {gcc, "--dwarf-5", ".debug_sup"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t)
			w.build(c.compiler, "plain")
			w.run("cp plain program", "cp plain sibling", "dwz -m common -M /usr/lib/debug/.dwz/sample.debug program sibling "+c.options)
			w.needSection("program", c.link)
			tabletest.Equal(t, "detail", w.open("common").Detail, symtab.Companion)
			whole := w.together("program", "common")
			w.compareWithLLVM(whole.Table(), "plain")
			tabletest.Equal(t, "notes", whole.Notes(), nil)

			alone := w.together("program")
			w.checkKeepsFunctionsAndLines(alone.Table())
			tabletest.Mentions(t, alone.Notes(), "Add /usr/lib/debug/.dwz/sample.debug")
		})
	}
}

func TestSplitDWARFKeepsEveryAnswer(t *testing.T) {
	for name, c := range map[string]struct{ compiler, packer string }{
		"gcc 4":      {gcc + " -gdwarf-4", "dwp"},
		"gcc 5":      {gcc + " -gdwarf-5", ""}, // Neither packer of Debian 12 handles these.
		"clang 4":    {clang + " -gdwarf-4", "llvm-dwp"},
		"clang 5":    {clang + " -gdwarf-5 -ffunction-sections", "llvm-dwp"},
		"big-endian": {clang + " --target=aarch64_be-linux-gnu -gdwarf-5", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t)
			w.build(c.compiler, "plain")
			w.buildSplit(c.compiler)
			w.compareWithLLVM(w.together("program", "*.dwo").Table(), "plain")
			if c.packer != "" {
				w.run(c.packer + " main.dwo other.dwo -o program.dwp")
				w.compareWithLLVM(w.together("program", "program.dwp").Table(), "plain")
			}
			alone := w.together("program")
			w.checkKeepsFunctionsAndLines(alone.Table())
			tabletest.Mentions(t, alone.Notes(), "main.dwo, or program.dwp")
		})
	}
}

func (w workshop) buildSplit(compiler string) {
	w.Helper()
	tool, flags, _ := strings.Cut(compiler, " ")
	command := tool + commonFlags + " " + flags
	w.run(command+" -gsplit-dwarf -c main.cpp other.cpp", command+" main.o other.o -o program")
}

func TestSplitDWARFOfAnotherBuildIsNotUsed(t *testing.T) {
	w := newWorkshop(t)
	w.build(clang, "plain")
	w.buildSplit(clang)
	w.run("clang++" + commonFlags + " -O1 -gsplit-dwarf -c main.cpp other.cpp")
	build := w.together("program", "*.dwo")
	w.checkKeepsFunctionsAndLines(build.Table())
	tabletest.Mentions(t, build.Notes(), "from another build")
}

// checkKeepsFunctionsAndLines checks a table that lacks its companion against the plain build.
func (w workshop) checkKeepsFunctionsAndLines(table symtab.Table) {
	w.Helper()
	summary := func(location symtab.Location) (place tabletest.Place) {
		if places := tabletest.Places(location); len(places) > 0 {
			place = places[0]
			place.Function, _, _ = strings.Cut(places[len(places)-1].Function, " (.")
			place.File = place.File[strings.LastIndexByte(place.File, '/')+1:]
		}
		return place
	}
	addrs := w.code("plain")
	want := tabletest.Lookup(w, w.open("plain"), addrs...)
	for i, got := range tabletest.Lookup(w, table, addrs...) {
		if summary(got) != summary(want[i]) {
			w.Fatalf("%#x: got %v, want %v", addrs[i], summary(got), summary(want[i]))
		}
	}
}

func TestMiniDebugInfoNamesLocalFunctions(t *testing.T) {
	w := newWorkshop(t)
	w.build("g++ -shared -fPIC", "plain")
	w.run("objcopy --strip-debug plain symbols", "objcopy --only-keep-debug symbols mini", "xz mini",
		"objcopy --strip-all --add-section .gnu_debugdata=mini.xz plain program")
	program, addrs := w.open("program"), w.code("plain")
	tabletest.Equal(t, "detail", program.Detail, symtab.Functions)
	tabletest.Equal(t, "answers", tabletest.Lookup(t, program, addrs...), tabletest.Lookup(t, w.open("symbols"), addrs...))
	tabletest.Mentions(t, tabletest.Chain(t, program, start(t, w.open("plain"), "::split")), "(anonymous namespace)::split(")
}

func TestStubsAreNamedAfterTheirTargets(t *testing.T) {
	const source = "void alpha(void), beta(void), gamma_(void); void *f(void) { alpha(); beta(); gamma_(); return beta; }"
	for name, compiler := range map[string]string{
		"GNU ld":     "gcc",
		"GNU ld CET": "gcc -fcf-protection -Wl,-z,ibtplt",
		"32-bit":     "gcc -m32",
		"lld":        "clang -fuse-ld=lld",
		"arm64":      "clang -fuse-ld=lld --target=aarch64-linux-gnu",
		"RISC-V":     "clang -fuse-ld=lld --target=riscv64-linux-gnu -mno-relax",
		"ARM":        "clang -fuse-ld=lld --target=armv7a-linux-gnueabi",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t)
			w.write("calls.c", source)
			w.run(compiler + " -shared -fPIC -nostdlib calls.c -o library")
			var got []string
			for _, addr := range w.callTargets("library") {
				if name := tabletest.Chain(t, w.open("library"), addr); !strings.HasPrefix(name, "__x86.get_pc") {
					got = append(got, name)
				}
			}
			tabletest.Equal(t, "callees", got, []string{"alpha@plt", "beta@plt", "gamma_@plt"})
		})
	}
}

// callTargets returns, in order, where a program's direct calls go.
func (w workshop) callTargets(program string) (targets []uint64) {
	w.Helper()
	for line := range strings.Lines(w.run("objdump -d -j .text --no-show-raw-insn " + program)) {
		words := strings.Fields(line)
		if len(words) < 4 || !slices.Contains([]string{"call", "bl", "jalr"}, words[1]) {
			continue
		}
		if addr, ok := input.Hex(words[len(words)-2]); ok {
			targets = append(targets, addr)
		}
	}
	return targets
}
