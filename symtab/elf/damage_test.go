package elf_test

import (
	"bytes"
	debugelf "debug/elf"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

var seedFiles = []string{"b2g/symbols/liborbit.so", "program/debug/gcc/libgeom.so.debug", "program/debug/lld/libgeom.so.debug", "program/bin/lld/libgeom.so"}

func FuzzELF(f *testing.F) {
	var seeds [][]byte
	for _, name := range seedFiles {
		seeds = append(seeds, fixture.Bytes(f, name))
	}
	tabletest.Fuzz(f, elf.Format, seeds...)
}

// FuzzARMTables varies only .ARM.exidx and .ARM.extab, which are too small a part of a file for FuzzELF to reach often.
func FuzzARMTables(f *testing.F) {
	sound := fixture.Bytes(f, "cores/tiny-arm")
	headers, err := debugelf.NewFile(bytes.NewReader(sound))
	if err != nil {
		f.Fatal(err)
	}
	sectionOf := func(data []byte, name string) []byte {
		if s := headers.Section(name); s != nil {
			return data[s.Offset:][:s.Size]
		}
		return nil
	}
	f.Add(sectionOf(sound, ".ARM.exidx"), sectionOf(sound, ".ARM.extab"))
	f.Fuzz(func(t *testing.T, index, programs []byte) {
		data := slices.Clone(sound)
		copy(sectionOf(data, ".ARM.exidx"), index)
		copy(sectionOf(data, ".ARM.extab"), programs)
		if len(tabletest.Use(t, elf.Format, input.Bytes("tiny-arm", data)).Answers) == 0 {
			t.Error("damaged unwind tables cost the names too")
		}
	})
}

func TestCutFileIsReported(t *testing.T) {
	tabletest.CheckCuts(t, elf.Format, fixture.Bytes(t, "b2g/symbols/liborbit.so"), 1, false)
}

// The mutations are seeded, so that every run of the tests does a little of the fuzzer's work.
func TestDamagedBytesCauseNoPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range seedFiles {
		sound, reported := fixture.Bytes(t, name), 0
		for range 1000 {
			data := slices.Clone(sound)
			for range 1 + random.IntN(40) {
				data[random.IntN(len(data))] = []byte{0, 1, 0x80, 0xff, byte(random.Uint32())}[random.IntN(5)]
			}
			if tabletest.Use(t, elf.Format, input.Bytes(name, data)).Err != nil {
				reported++
			}
		}
		if reported == 0 {
			t.Errorf("no damage to %s was reported", name)
		}
	}
}
