package limits

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const breakpadHead = "MODULE Linux x86_64 0123456789ABCDEF0123456789ABCDEF0 demo\n"

// namedRows are the symbol files of text whose lines end in a name.
var namedRows = map[string]stream{
	"demo.nm":      {"", "0000000000001000 T f\n"},
	"demo.sym":     {breakpadHead, "FUNC 1000 10 0 f\n"},
	"perf-1.map":   {"", "7f0000001000 10 f\n"},
	"kallsyms":     {"", "ffffffff81000000 T f\n"},
	"a.words.tsv":  {"", "7f0000001000\t7f0000001010\tdemo\tf\n"},
	"a.names.tsv":  {"", "method\t1000\tf\n"},
	"a.js.symbols": {countingUp(10_000), "10000:f\n"},
}

// countingUp returns the start of an Emscripten symbol map.
func countingUp(functions int) string {
	var rows strings.Builder
	for i := range functions {
		fmt.Fprintf(&rows, "%d:g\n", i)
	}
	return rows.String()
}

const sourceMapHead = `{"version":3,"sources":["a.ts"],"mappings":"`

// jitDump loads a function of an x86-64 process again and again.
var jitDump = stream{"DTiJ" + little([]uint32{1, 40, 62, 0, 1}, 0, 0), little(uint32(0), uint32(64), 1, 0, 0, 0x1000, 16, 0, [8]byte{'f'})}

var textSymbols = joined(namedRows, map[string]stream{
	"maps":          {"", "00400000-00401000 r-xp 00000000 08:01 1 /demo\n"},
	"demo.size.txt": {"__TEXT\t__DATA\t__OBJC\tothers\tdec\thex\n", "4096\t0\t0\t0\t4096\t1000\n"},
})

// binaries are files of the corpus, each with a function that it names.
var binaries = map[string]string{
	"program/debug/gcc/libgeom.so.debug":                  "potential",
	"macho/fat/orbit.dSYM/Contents/Resources/DWARF/orbit": "integrate",
	"pe/orbit.pdb":              "integrate",
	"pe/orbit.exe":              "",
	"wasm/orbit.debug.wasm":     "",
	"factor/tiny-64.image":      "",
	"factor/tiny-64-zstd.image": "",
	"../frozen/v1.symidx":       "",
	"../frozen/v3.pe.symidx":    "",
}

func padded(t *testing.T, name string) stream { return stream{string(fixture.Bytes(t, name)), "\x00"} }

func TestSymbolFileSize(t *testing.T) {
	capped(t, "past it", smallCap, func(t *testing.T) {
		for name, s := range textSymbols {
			refused(t, s.file(name, 16*giB+1), "16 GiB", miB)
		}
		for name := range binaries {
			refused(t, padded(t, name).file(name, 16*giB+1), "16 GiB", miB)
		}
	})
	// These formats allow bytes after their end.
	capped(t, "at it", smallCap, func(t *testing.T) {
		for name, function := range binaries {
			if function != "" && !strings.Contains(functionsOf(t, padded(t, name).file(name, 16*giB)), function) {
				t.Errorf("%s does not name %s", name, function)
			}
		}
	})
}

func TestSymbolLine(t *testing.T) {
	for name, s := range thenLine(textSymbols) {
		capped(t, name, smallCap, func(t *testing.T) { refused(t, s.file(name, 64*miB), "16 MiB", 40*miB) })
	}
}

func TestSymbolName(t *testing.T) {
	for name, s := range namedRows {
		capped(t, name, smallCap, func(t *testing.T) {
			row := func(length int) input.File {
				long := strings.Replace(s.unit, "f\n", strings.Repeat("x", length)+"\n", 1)
				return input.Bytes(name, []byte(s.head+s.units(64*kiB)+long))
			}
			refused(t, row(symtab.MaxName+1), "1 MiB", 16*miB)
			if said := use(t, row(symtab.MaxName-len("demo:"))); strings.Contains(said, "limit") {
				t.Errorf("a name within the limit is refused: %.300s", said)
			}
		})
	}
}

func TestSourceMaps(t *testing.T) {
	capped(t, "size", smallCap, func(t *testing.T) {
		refused(t, stream{sourceMapHead, ";"}.file("a.js.map", 512*miB+1), "512 MiB", miB)
		trace := input.Bytes("trace.txt", []byte("Error: failed\n    at a (/app/a.js:1:1)\n    at b (/app/a.js:1:2)\n"))
		result := drop.Resolve(t, nil, trace, input.Bytes("a.js.map", []byte(sourceMapHead+`AAAA"}`)), stream{"", "var a;"}.file("a.js", 512*miB+1))
		if said := drop.Said(result); !strings.Contains(said, "over the limit of 512 MiB") {
			t.Errorf("of a long script it says %q", said)
		}
	})
	capped(t, "mappings", smallCap, func(t *testing.T) {
		refused(t, input.Bytes("a.js.map", []byte(sourceMapHead+strings.Repeat(";", 30_000_000)+`"}`)), "30 million", 64*miB)
	})
	capped(t, "nesting", smallCap, func(t *testing.T) {
		refused(t, stream{"", `{"version":3,"sections":[{"offset":{"line":0,"column":0},"map":`}.file("a.js.map", 8*miB), "16 deep", 16*miB)
	})
}

func TestJITDump(t *testing.T) {
	refusedEach(t, map[string]stream{"jit-1.dump": jitDump}, "5 million", 2*giB, giB)
}

func TestPackManifest(t *testing.T) {
	refusedEach(t, map[string]stream{"symdrop-pack.json": {`{"version":1,`, " "}}, "64 MiB", smallCap, miB)
}

func TestLongUnwindRulesInAnIndex(t *testing.T) {
	fixture.Long(t)
	capped(t, "one function", bombCap, func(t *testing.T) {
		rules := stream{breakpadHead + "FUNC 1000 10 0 f\nSTACK CFI INIT 1000 10 .cfa: $rsp 8 +\n", "STACK CFI 1001 .cfa: $rsp" + strings.Repeat(" 8 +", 250) + "\n"}
		indexes, _ := sessionOf(t, input.Bytes("demo.sym", []byte(rules.head+rules.units(20*miB)))).Indexes()
		if _, err := indexes[0].Write(io.Discard); !strings.Contains(fmt.Sprint(err), "over the limit of 1 KiB") {
			t.Errorf("got %v, want a refusal that names the limit", err)
		}
	})
}

// Every count, size and offset of a binary file is among its words, and none may be believed.
func TestFalseCounts(t *testing.T) {
	files := []string{"perf-variants/gcc-zstd.perf.data", "avm/synthetic-edge.samples64.bin", "gperftools/cpu-lld.prof", "cores/synthetic.dmp"}
	for name := range binaries {
		files = append(files, name)
	}
	for _, name := range files {
		capped(t, strings.ReplaceAll(name, "/", " "), smallCap, func(t *testing.T) {
			data := fixture.Bytes(t, name)
			for at := 0; at+4 <= len(data); at += 4 {
				word := data[at : at+4]
				saved := binary.LittleEndian.Uint32(word)
				// Words that are zero are mostly padding, and large ones text.
				if !*large && (saved == 0 || saved>>16 != 0) {
					continue
				}
				binary.LittleEndian.PutUint32(word, 0x3ffffff0)
				use(t, input.Bytes(name, data))
				binary.LittleEndian.PutUint32(word, saved)
			}
		})
	}
}
