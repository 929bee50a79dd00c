package macho_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/macho"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const (
	fatDSYM  = "macho/fat/orbit.dSYM/Contents/Resources/DWARF/orbit"
	thinDSYM = "macho/stripped/orbit.dSYM/Contents/Resources/DWARF/orbit"
	base     = 0x100000000
)

func TestDWARF(t *testing.T) {
	parts := tt.OpenAll(t, macho.Format, fixture.File(t, fatDSYM))
	tt.Equal(t, "architectures", []string{parts[0].Arch, parts[1].Arch}, []string{"x86_64", "arm64"})
	for _, o := range append(parts, tt.Open(t, macho.Format, fixture.File(t, thinDSYM))) {
		tt.ReadTruth(t, "macho/truth-"+o.Arch+".json").CheckFrames(t, o, "/orbit", 0, nil)
		tt.CheckBoundaries(t, o, base+0x300, base+0x500)
		tt.Equal(t, "detail", o.Detail, symtab.Lines)
	}
	for _, o := range parts {
		tt.CheckWithSymbolizer(t, o, fixture.Path(t, fatDSYM), "--default-arch="+o.Arch)
	}
}

// The addresses are llvm-nm's, and the last function ends with __text.
var arm64Symbols = []string{
	"100000338+54 public _ZN5orbit4stepEj", "10000038c+44 private _ZN5orbit9integrateIjEET_j",
	"1000003d0+4c private _ZN5orbit9integrateIyEET_j", "10000041c+1c private _ZN5orbitL6settleEjj",
	"100000438+c public _ZN5orbit4failEj", "100000444+1c public _ZN5orbit7requireEj",
	"100000460+30 public orbit_run", "100000490+28 public start",
}

func TestSymbols(t *testing.T) {
	o := tt.Open(t, macho.Format, fixture.File(t, "macho/arm64/orbit"))
	tt.Equal(t, "symbols", tt.Symbols(t, o), arm64Symbols)
	tt.Equal(t, "id", o.IDs[0].Debug, "4C4C448555553144A19377282444290C0")
	tt.Equal(t, "base", o.Layout().Base, base)
	tt.Equal(t, "detail", o.Detail, symtab.Functions)
	tt.Mentions(t, o.Notes, "add orbit.dSYM")
}

func TestExportsDoNotAbsorbLocals(t *testing.T) {
	o := tt.Open(t, macho.Format, fixture.File(t, "macho/stripped/orbit"))
	want := slices.Clone(arm64Symbols)
	want[1], want[2], want[3] = "10000038c+44 private", "1000003d0+4c private", "10000041c+1c private"
	tt.Equal(t, "symbols", tt.Symbols(t, o), want)
	tt.Equal(t, "detail", o.Detail, symtab.Exports)
}

func TestWideUniversalHeader(t *testing.T) {
	thin := fixture.Bytes(t, "macho/arm64/orbit")
	data := tt.Pack(binary.BigEndian, []uint32{0xcafebabf, 1, 0x100000c, 0}, []uint64{40, uint64(len(thin)), 0}, thin)
	tt.Equal(t, "symbols", tt.Symbols(t, tt.Open(t, macho.Format, input.Bytes("orbit", data))), arm64Symbols)
}

func TestJavaClassIsNotTaken(t *testing.T) {
	tt.Equal(t, "taken", tt.Sniffs(macho.Format, input.Bytes("A.class", []byte("\xca\xfe\xba\xbe\x00\x00\x00\x34\x00\x10"))), false)
}

func name16(name string) (field [16]byte) {
	copy(field[:], name)
	return field
}

// powerPC returns a synthetic 32-bit big-endian file with code from 0x1100 to 0x1200, these names at 0x1100, 0x1110
// and so on, and this export trie.
func powerPC(trie []byte, names ...string) []byte {
	const dataAt = 28 + 124 + 24 + 16
	var symbols, text []byte
	for i, name := range names {
		symbols = append(symbols, tt.Pack(binary.BigEndian, uint32(len(text)), []byte{0x0f, 1, 0, 0}, uint32(0x1100+0x10*i))...)
		text = append(append(text, name...), 0)
	}
	textAt := uint32(dataAt + len(symbols))
	return tt.Pack(binary.BigEndian, []uint32{0xfeedface, 18, 0, 6, 3, dataAt - 28, 0},
		[]uint32{1, 124}, name16("__TEXT"), []uint32{0x1000, 0x1000, 0, dataAt, 5, 5, 1, 0},
		name16("__text"), name16("__TEXT"), []uint32{0x1100, 0x100, 0, 0, 0, 0, 0x80000400, 0, 0},
		[]uint32{2, 24, dataAt, uint32(len(names)), textAt, uint32(len(text))},
		[]uint32{0x80000033, 16, textAt + uint32(len(text)), uint32(len(trie))}, symbols, text, trie)
}

func TestBigEndianWithLabels(t *testing.T) {
	o := tt.Open(t, macho.Format, input.Bytes("old", powerPC(nil, "_interpret", "Lpush", "<redacted>")))
	tt.Equal(t, "symbols", tt.Symbols(t, o), []string{"1100+20 public interpret", "1110+10 label Lpush", "1120+e0 private"})
	tt.Equal(t, "arch", o.Arch, "ppc")
}

func TestDamage(t *testing.T) {
	tt.Mentions(t, tt.Use(t, macho.Format, input.Bytes("cycle", powerPC([]byte("\x00\x01a\x00\x00")))).Err, "cycle")
	if err := tt.Use(t, macho.Format, input.Bytes("long", powerPC(nil, string(bytes.Repeat([]byte("x"), symtab.MaxName+1))))).Err; !errors.Is(err, input.ErrLimit) {
		t.Errorf("a long name gives %v", err)
	}
}

// The corpus's Go program is for Linux, so its sections are put behind a Mach-O header.
func TestGoTable(t *testing.T) {
	program := fixture.Bytes(t, "go/godemo")
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		t.Fatal(err)
	}
	const size = 72 + 3*80
	header := tt.Pack(binary.LittleEndian, []uint32{0xfeedfacf, 0x1000007, 3, 2, 1, size, 0, 0}, []uint32{0x19, size}, name16("__TEXT"),
		[]uint64{0x400000, uint64(len(program)), 0, uint64(len(program))}, []uint32{5, 5, 3, 0})
	for i, name := range []string{"text", "gopclntab", "go.module"} {
		s := file.Section("." + name)
		header = append(header, tt.Pack(binary.LittleEndian, name16("__"+name), name16("__TEXT"), []uint64{s.Addr, s.Size},
			[]uint32{uint32(s.Offset), 0, 0, 0, []uint32{0x400, 0, 0}[i], 0, 0, 0})...)
	}
	copy(program, header)
	tt.ReadTruth(t, "go/truth-perf.json").CheckFrames(t, tt.Open(t, macho.Format, input.Bytes("godemo", program)), "/godemo", 0, tt.WithoutABI)
}

func TestCuts(t *testing.T) {
	for name, step := range map[string]int{"macho/x86_64/orbit": 1, "macho/fat/orbit": 13, thinDSYM: 7} {
		t.Run(name, func(t *testing.T) { tt.CheckCuts(t, macho.Format, fixture.Bytes(t, name), step, false) })
	}
}

func FuzzRead(f *testing.F) {
	small := powerPC([]byte("\x00\x01_a\x00\x06\x03\x00\xc0\x02\x00"), "_f", "Lx")
	tt.Fuzz(f, macho.Format, fixture.Bytes(f, "macho/x86_64/orbit"), fixture.Bytes(f, thinDSYM), small,
		tt.Pack(binary.BigEndian, []uint32{0xcafebabe, 1, 18, 0, 28, uint32(len(small)), 0}, small))
}
