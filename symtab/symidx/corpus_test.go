package symidx_test

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/symidx"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// The random addresses would show a table whose Boundaries miss a change of its answer.
func TestIndexEqualsEveryFormat(t *testing.T) {
	for _, names := range [][]string{
		{"program/debug/gcc/demo.debug"},
		{"program/debug/gcc/demo.nm"},
		{"program/debug/gcc/libgeom.so.nm-SC"},
		{"program/bin/lld/libgeom.so"},
		{"program/bin/lld/demo", "program/debug/lld/demo.debug"},
		{"rust/v0/books.debug"},
		{"b2g/symbols/liborbit.so"},
		{"go/godemo"},
		{"go/godemo.go-nm"},
		{"macho/fat/orbit", "macho/fat/orbit.dSYM"},
		{"macho/stripped/orbit"},
		{"cog/cuis-7.2-Squeak.x86_64.nm.txt"},
		{"cog/cuis-7.2-MD5Plugin.fat.nm.txt"},
		{"factor/tiny-64.image"},
		{"node-jit/perf-13308.map"},
		{"breakpad"},
		{"pe/orbit.exe"},
		{"pe/orbit.exe", "pe/orbit.pdb"},
		{"wasm/orbit.names.wasm"},
		{"wasm/orbit.debug.wasm"},
	} {
		t.Run(names[len(names)-1], func(t *testing.T) {
			session := symbolicate.NewSession(symbolicate.Options{})
			for _, f := range fixture.Files(t, names...) {
				if err := session.Add(symbolicate.Source{File: f}); err != nil {
					t.Fatal(err)
				}
			}
			indexes, _ := session.Indexes()
			if len(indexes) == 0 {
				t.Fatalf("nothing to index in %+v", session.Files())
			}
			for _, index := range indexes {
				checkBuild(t, index)
			}
		})
	}
}

func checkBuild(t *testing.T, index symbolicate.Index) {
	var data bytes.Buffer
	if _, err := index.Write(&data); err != nil {
		t.Fatal(err)
	}
	table := index.Table()
	bounds, err := table.Boundaries()
	if err != nil || len(bounds) == 0 {
		t.Fatalf("%d boundaries, %v", len(bounds), err)
	}
	inside := rapid.Custom(func(t *rapid.T) uint64 {
		return rapid.SampledFrom(bounds).Draw(t, "boundary") + rapid.Uint64Range(0, 256).Draw(t, "offset")
	})
	const seed = 1
	addrs := rapid.SliceOfN(inside, 2000, 2000).Example(seed)
	// Small programs are checked at every byte.
	for addr := bounds[0]; addr < min(bounds[len(bounds)-1], bounds[0]+1<<14); addr++ {
		addrs = append(addrs, addr)
	}
	module := &symtab.Object{Names: index.Names, Arch: index.Arch, IDs: index.IDs, Link: index.Link, Detail: index.Detail}
	symidx.CheckIndex(t, data.Bytes(), symidx.Source{Module: module, Table: table}, addrs)
}
