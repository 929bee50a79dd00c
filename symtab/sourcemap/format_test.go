package sourcemap_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/sourcemap"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// The maps in this file are synthetic. small maps columns 0 and 4 of line 1 to lines 1 and 2, and unmaps column 8.
const (
	small    = `{"version":3,"sources":["a.js"],"sourcesContent":["function a(){\nb()}"],"names":["b"],"mappings":"AAAA,IACAA,I"}`
	indexMap = `{"version":3,"sections":[{"offset":{"line":0,"column":10},"map":` + small + `},` +
		`{"map":{"version":3,"sourceRoot":"lib","sources":["c.js"],"ignoreList":[0],"mappings":"EAIA;AACA"},"offset":{"line":0,"column":16}}]}`
	wasmMap = `{"version":3,"file":"a.wasm","sources":["a.c"],"mappings":"gBAAA,IACA,I"}`
)

func spell(table symtab.Table, line, column uint32) string {
	origin, ok := table.(symtab.ScriptTable).Origin(symtab.ScriptPlace{Line: line, Column: column})
	if !ok {
		return "none"
	}
	return fmt.Sprint(origin.File, ":", origin.Line, " ", origin.Ignored)
}

func TestSectionsOfAnIndexMap(t *testing.T) {
	for _, text := range []string{indexMap, ")]}'\n" + indexMap, "\ufeff" + indexMap} {
		table := tabletest.Open(t, sourcemap.Format, input.Bytes("x.js.map", []byte(text))).Table
		for place, want := range map[[2]uint32]string{
			{1, 10}: "none", {1, 11}: "a.js:1 false", {1, 16}: "a.js:2 false", {1, 17}: "none",
			{1, 900}: "lib/c.js:5 true", {2, 1}: "lib/c.js:6 true", {3, 1}: "none",
		} {
			tabletest.Equal(t, fmt.Sprint(place), spell(table, place[0], place[1]), want)
		}
	}
}

func TestDamageIsExplained(t *testing.T) {
	for change, want := range map[[2]string]string{
		{"IACAA", "IACAC"}:             "at character 5 of its mappings: a name is out of range",
		{"IACAA", "ICCA"}:              "a source is out of range",
		{"IACAA", "IA"}:                "1, 4 or 5 numbers",
		{"IACAA", "IA!A"}:              "a number is malformed",
		{`"version":3`, `"version":2`}: "version is not 3",
		{`["a.js"]`, `[7]`}:            "a string should stand here",
		{`,I"}`, `,I`}:                 "cut short",
	} {
		damaged := input.Bytes("x.js.map", []byte(strings.Replace(small, change[0], change[1], 1)))
		tabletest.Mentions(t, tabletest.Use(t, sourcemap.Format, damaged).Err, want)
	}
}

func TestCuts(t *testing.T) {
	tabletest.CheckCuts(t, sourcemap.Format, []byte(wasmMap), 1, false)
	tabletest.CheckSavedForms(t, sourcemap.Format, strings.ReplaceAll(wasmMap, `,"`, ",\n\"")+"\n")
	for length := range len(indexMap) {
		if tabletest.Use(t, sourcemap.Format, input.Bytes("x.js.map", []byte(indexMap[:length]))).Err == nil {
			t.Fatalf("a map cut to %d bytes is read without a word", length)
		}
	}
	bundle := string(inlined([]byte("a()\n//# sourceMappingURL=x"), []byte(small)))
	for length := range len(strings.TrimRight(bundle, "=\n")) {
		cut := input.Bytes("x.js", []byte(bundle[:length]))
		if strings.Contains(bundle[:length], "data:") && tabletest.Use(t, sourcemap.BundleFormat, cut).Err == nil {
			t.Fatalf("a bundle cut to %d bytes is read without a word", length)
		}
	}
}

func TestLimits(t *testing.T) {
	const section = `{"version":3,"sections":[{"offset":{"line":0,"column":0},"map":`
	huge := input.Bytes("x.js.map", []byte(small))
	huge.Size = 513 << 20
	for want, f := range map[string]input.File{
		"16 deep":    input.Bytes("x.js.map", []byte(strings.Repeat(section, 20)+small+strings.Repeat("}]}", 20))),
		"30 million": input.Bytes("x.js.map", []byte(strings.Replace(small, "AAAA", strings.Repeat(";", 30_000_000), 1))),
		"512 MiB":    huge,
	} {
		if err := tabletest.Use(t, sourcemap.Format, f).Err; !errors.Is(err, input.ErrLimit) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that names %s", err, want)
		}
	}
}

func TestOrdinaryFilesAreNotTaken(t *testing.T) {
	files := append(fixture.Files(t, "sourcemap/src", "node-jit", "wasm"),
		input.Bytes("tool.js", []byte("code += `\n//# sourceMappingURL=${name}`;\n")),
		input.Bytes("other.js", []byte("//# sourceMappingURL=a.map\nrun();\n")),
		input.Bytes("index.json", []byte(`{"version":7,"mappings":{}}`)))
	for _, f := range files {
		if tabletest.Sniffs(sourcemap.Format, f) || tabletest.Sniffs(sourcemap.BundleFormat, f) {
			t.Errorf("it takes %s", f.Name)
		}
	}
}

func TestASourceFileCostsAtMostOneShortRead(t *testing.T) {
	for lines, want := range map[int]int64{100: 0, 100_000: 1} {
		f, count := fixture.Counted(input.Bytes("a.js", []byte(strings.Repeat("run();\n", lines))))
		head, _ := f.Head()
		before := count.Load()
		if sourcemap.BundleFormat.Sniff(head) || count.Load()-before != want {
			t.Errorf("%d lines: it made %d reads past the head, want %d", lines, count.Load()-before, want)
		}
	}
}

func FuzzMap(f *testing.F) {
	tabletest.Fuzz(f, sourcemap.Format, []byte(small), []byte(indexMap), []byte(wasmMap))
}

func FuzzOrigins(f *testing.F) {
	f.Add(inlined([]byte("function c(){d()}\n//# sourceMappingURL=x"), []byte(small)))
	f.Add([]byte("function c(){d()}\n//# sourceMappingURL=data:," + strings.ReplaceAll(`{"version":3,"sources":["a"],"names":["b"],"mappings":"SAAAA,IACA"}`, `"`, "%22")))
	f.Fuzz(func(_ *testing.T, data []byte) {
		objects, _ := sourcemap.BundleFormat.Read(input.Bytes("x.js", data))
		for _, o := range objects {
			table, _ := o.Open(&tabletest.Opened{})
			for column := range uint32(40) {
				if script, ok := table.(symtab.ScriptTable); ok {
					script.Origin(symtab.ScriptPlace{Line: 1, Column: 1 + column/2, IsStart: column%2 == 0, SampledLine: 2, Name: "c"})
				}
			}
		}
	})
}
