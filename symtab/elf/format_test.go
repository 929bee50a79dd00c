package elf_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func corpus(t *testing.T, name string) *tabletest.Opened {
	t.Helper()
	return tabletest.Open(t, elf.Format, fixture.File(t, name))
}

func TestCorpusTruth(t *testing.T) {
	for _, c := range []struct{ truth, file, module string }{
		{"perf-gcc/truth.json", "program/debug/gcc/demo.debug", "/demo"},
		{"perf-gcc/truth.json", "program/debug/gcc/libgeom.so.debug", "libgeom.so"},
		{"perf-lld/truth.json", "program/debug/lld/demo.debug", "/demo"},
		{"perf-lld/truth.json", "program/debug/lld/libgeom.so.debug", "libgeom.so"},
		{"b2g/truth.json", "b2g/symbols/liborbit.so", "liborbit.so"},
		{"rust/legacy/truth.json", "rust/legacy/books.debug", "books"},
		{"rust/v0/truth.json", "rust/v0/books.debug", "books"},
		{"go/truth-perf.json", "go/godemo.debug", "godemo"},
		{"go/truth-perf.json", "go/godemo", "godemo"},
	} {
		t.Run(c.file, func(t *testing.T) {
			tabletest.ReadTruth(t, c.truth).CheckFrames(t, corpus(t, c.file), c.module, 0, tabletest.WithoutABI)
		})
	}
}

func TestStrippedFileLinksToItsDebugFile(t *testing.T) {
	stripped, debug := corpus(t, "program/bin/gcc/libgeom.so"), corpus(t, "program/debug/gcc/libgeom.so.debug")
	tabletest.Mentions(t, string(fixture.Bytes(t, "perf-gcc/buildids.txt")), stripped.IDs[0].Code)
	tabletest.Equal(t, "ids", debug.IDs, stripped.IDs)
	tabletest.Equal(t, "names", debug.Names[0], "libgeom.so")
	tabletest.Equal(t, "link", stripped.Link.Name, "libgeom.so.debug")
	tabletest.Equal(t, "details", []symtab.Detail{stripped.Detail, debug.Detail}, []symtab.Detail{symtab.Exports, symtab.Lines})

	// An export must not absorb the local function beside it, of which only the bounds are known.
	crunch := start(t, debug, "crunch") + 8
	want := tabletest.Lookup(t, debug, crunch)[0]
	want.Frames = nil
	tabletest.Equal(t, "crunch", tabletest.Lookup(t, stripped, crunch)[0], want)
	tabletest.Mentions(t, tabletest.Chain(t, stripped, start(t, debug, "potential")), "geom::potential(")
}

func TestSonameAndMadeUpID(t *testing.T) {
	w := newWorkshop(t)
	w.write("text.s", ".text\n.fill 16, 1, 0x0f\n.byte 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n")
	w.run("gcc -shared -nostdlib -Wl,--build-id=none,-soname,libreal.so.1 text.s -o renamed.dbg")
	library := w.open("renamed.dbg")
	tabletest.Equal(t, "names", library.Names, []string{"renamed", "renamed.dbg", "libreal.so.1"})
	tabletest.Equal(t, "ids", library.IDs, []symtab.ID{{Debug: "0C0D0E0F0A0B080907060504030201000"}})
}

func TestDebugOnlyFileIsLaidOutAsItsBinary(t *testing.T) {
	code := func(layout symtab.Layout) []symtab.Segment {
		return slices.DeleteFunc(slices.Clone(layout.Segments), func(s symtab.Segment) bool { return !s.Executable })
	}
	for _, compiler := range []string{gcc, clang} {
		t.Run(compiler, func(t *testing.T) {
			w := newWorkshop(t)
			w.build(compiler, "program")
			want := w.open("program").Layout()
			for command, inferred := range map[string]bool{
				"objcopy --only-keep-debug program debug":      true,
				"llvm-objcopy --only-keep-debug program debug": true,
				"eu-strip -f debug -o stripped program":        false,
			} {
				w.run(command)
				got := w.open("debug").Layout()
				tabletest.Equal(t, command, []any{code(got), got.Base, got.Inferred}, []any{code(want), want.Base, inferred})
			}
		})
	}
}

func TestInlinedAndSplitCopiesAreOneFunction(t *testing.T) {
	w := newWorkshop(t)
	w.build(gcc, "program")
	program := w.open("program")
	tabletest.Mentions(t, tabletest.Symbols(t, program), "splitEj.cold")
	identities, inlined := map[string]bool{}, false
	for _, location := range tabletest.Lookup(t, program, w.code("program")...) {
		for i, frame := range location.Frames {
			if name := frame.DisplayName(); strings.Contains(name, "twice") || strings.Contains(name, "split") {
				identities[frame.Name], inlined = true, inlined || i < len(location.Frames)-1
			}
		}
	}
	tabletest.Equal(t, "some copy is inlined", inlined, true)
	tabletest.Equal(t, "identities", identities, map[string]bool{"_ZN6sample12_GLOBAL__N_15twiceEj": true, "_ZN6sample12_GLOBAL__N_15splitEj": true})
}

func TestHandWrittenCode(t *testing.T) {
	w := newWorkshop(t)
	w.write("hand.s", `.text
.globl sized; .type sized, @function
sized: nop
inner: nop
       nop
.size sized, 3
       nop
bare:  nop
.type table, @object
table: .byte 0
`)
	w.run("gcc -shared -nostdlib -g hand.s -o library")
	library := w.open("library")
	var got []string
	for _, location := range tabletest.Lookup(t, library, w.code("library")...) {
		frame := append(location.Frames, symtab.Frame{})[0]
		got = append(got, fmt.Sprint(frame.Name, "/", location.Label, ":", frame.Line))
	}
	tabletest.Equal(t, "places", got, []string{"sized/:3", "sized/inner:4", "sized/inner:5", "/:7", "bare/:8", "/:8"})
}

// Every section of an object file starts at 0, and only .text may answer.
func TestRelocatableFileAnswersForItsText(t *testing.T) {
	for _, compiler := range []string{"gcc", "gcc -m32 -gdwarf-4 -gz", "clang --target=aarch64_be-linux-gnu"} {
		t.Run(compiler, func(t *testing.T) {
			w := newWorkshop(t)
			w.write("module.c", `__attribute__((section(".init.text"))) int setup(int x) { return x * x * x + 7; }
int first(int x) { return x + 1; }
int second(int x) { return x - 1; }`)
			w.run(compiler + " -fno-pic -g -O1 -c module.c -o module.ko")
			module := w.open("module.ko")
			tabletest.Equal(t, "first", tabletest.Chain(t, module, 0), "first "+w.dir+"/module.c:2")
			tabletest.Equal(t, "second", tabletest.Chain(t, module, start(t, module, "second")), "second "+w.dir+"/module.c:3")
		})
	}
}

func TestCoreDumpIsExplained(t *testing.T) {
	data := fixture.Bytes(t, "program/bin/gcc/libgeom.so")
	binary.LittleEndian.PutUint16(data[16:], 4)
	_, err := elf.Format.Read(input.Bytes("core", data))
	tabletest.Mentions(t, err, "core dump")
}
