package elf_test

import (
	"testing"

	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func FuzzELF(f *testing.F) {
	var seeds [][]byte
	for _, name := range []string{"b2g/symbols/liborbit.so", "program/debug/gcc/libgeom.so.debug", "program/debug/lld/libgeom.so.debug", "program/bin/lld/libgeom.so"} {
		seeds = append(seeds, fixture.Bytes(f, name))
	}
	tabletest.Fuzz(f, elf.Format, seeds...)
}

func TestCutFileIsReported(t *testing.T) {
	tabletest.CheckCuts(t, elf.Format, fixture.Bytes(t, "b2g/symbols/liborbit.so"), 1, false)
}
