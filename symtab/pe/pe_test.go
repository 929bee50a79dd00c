package pe_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/pdb"
	"github.com/symdrop/symdrop/symtab/pe"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const base = 0x140000000

func TestExportsAndID(t *testing.T) {
	o := tt.Open(t, pe.Format, fixture.File(t, "pe/orbit.exe"))
	tt.Equal(t, "ids", o.IDs, []symtab.ID{{Debug: "76101ACACBB62A1E4C4C44205044422E1"}})
	tt.Equal(t, "kind", []any{o.Arch, o.Detail, o.Layout().Base}, []any{"x86_64", symtab.Exports, uint64(base)})
	// The file has no exception table. Its linker map has the next function at 0x10c0.
	tt.Equal(t, "symbols", tt.Symbols(t, o), []string{"140001090+30 public orbit_run"})
	tt.Mentions(t, o.Notes, "estimated from padding")
	tt.CheckBoundaries(t, o, base+0xf00, base+0x1200)
}

// link builds the corpus's program for a Windows machine, and opens it.
func link(t *testing.T, machine string, flags ...string) *tt.Opened {
	dir := t.TempDir()
	tt.Run(t, dir, "clang", "--target="+machine+"-pc-windows-msvc", "-O2", "-g", "-gcodeview", "-funwind-tables", "-fno-omit-frame-pointer", "-c", fixture.Path(t, "orbit/orbit.cpp"), "-o", "a.obj")
	tt.Run(t, dir, "lld-link", append(flags, "/nodefaultlib", "/entry:start", "/subsystem:console", "/export:orbit_run", "/out:a.exe", "a.obj")...)
	return tt.Open(t, pe.Format, fixture.Disk(t, filepath.Join(dir, "a.exe")))
}

func TestBoundsAgreeWithThePDB(t *testing.T) {
	for _, machine := range []string{"x86_64", "aarch64"} {
		o := link(t, machine, "/debug")
		procedures, _ := tt.Open(t, pdb.Format, fixture.Disk(t, strings.TrimSuffix(o.File.Name, "exe")+"pdb")).Symbols()
		index, _ := o.Symbols()
		for symbol := range index.All() {
			procedure, _ := procedures.At(symbol.Start - o.Layout().Base)
			tt.Equal(t, machine+" "+procedure.Name, [2]uint64{symbol.Start - o.Layout().Base, symbol.Size}, [2]uint64{procedure.Start, procedure.Size})
			tt.Equal(t, procedure.Name+" is named", symbol.Name != "", procedure.Name == "orbit_run")
		}
		tt.Equal(t, machine+" has local functions", index.Len() > 2, true)
	}
}

func TestX86(t *testing.T) {
	stripped := link(t, "i686", "/export:forwarded=other.function")
	tt.Equal(t, "exports", len(tt.Symbols(t, stripped)), 1)
	tt.Mentions(t, tt.Symbols(t, link(t, "i686", "/debug:symtab")), " public start")
}

func TestMinGW(t *testing.T) {
	dir := t.TempDir()
	tt.Run(t, dir, "x86_64-w64-mingw32-gcc", "-O2", "-g", "-nostdlib", "-Wl,-e,start,--build-id", "-o", "a.exe", "-x", "c", writeSource(t, dir))
	tt.Run(t, dir, "x86_64-w64-mingw32-objcopy", "--only-keep-debug", "a.exe", "a.exe.debug")
	tt.Run(t, dir, "x86_64-w64-mingw32-objcopy", "--strip-all", "--add-gnu-debuglink=a.exe.debug", "a.exe", "stripped.exe")
	open := func(name string) *tt.Opened { return tt.Open(t, pe.Format, fixture.Disk(t, filepath.Join(dir, name))) }
	whole, debug, stripped := open("a.exe"), open("a.exe.debug"), open("stripped.exe")
	tt.CheckWithSymbolizer(t, whole, filepath.Join(dir, "a.exe"))
	tt.CheckWithSymbolizer(t, debug, filepath.Join(dir, "a.exe"))
	tt.Mentions(t, tt.Symbols(t, whole), "private a_long_local_name")
	tt.Equal(t, "ids", stripped.IDs, whole.IDs)
	tt.Equal(t, "names", debug.Names, []string{"a.exe"})
	content, err := os.ReadFile(filepath.Join(dir, "a.exe.debug"))
	tt.Equal(t, "error", err, nil)
	tt.Equal(t, "link", stripped.Link, symtab.DebugLink{Name: "a.exe.debug", CRC: crc32.ChecksumIEEE(content)})
}

func writeSource(t *testing.T, dir string) string {
	const source = `volatile int sink;
static inline int square(int v) {
  return v * v + sink;
}
static __attribute__((noinline)) int a_long_local_name(int v) {
  return square(v) + square(sink);
}
int start(void) { return a_long_local_name(sink) + 1; }
`
	name := filepath.Join(dir, "a.c")
	tt.Equal(t, "error", os.WriteFile(name, []byte(source), 0o600), nil)
	return name
}

// The corpus's Go program is for Linux, so its sections are put behind a PE header.
func TestGoTable(t *testing.T) {
	const base, optionalSize = 0x400000, 112
	program := fixture.Bytes(t, "go/godemo")
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		t.Fatal(err)
	}
	header := tt.Pack(binary.LittleEndian, []byte("MZ"), [58]byte{}, uint32(64), []byte("PE\x00\x00"), []uint16{0x8664, 4}, [12]byte{},
		[]uint16{optionalSize, 0, 0x20b}, [22]byte{}, uint64(base), [optionalSize - 32]byte{})
	for _, names := range [][2]string{{".text", ".text"}, {".gopclntab", ".rdata"}, {".go.buildinfo", ".data"}, {".go.module", ".data2"}} {
		s := file.Section(names[0])
		header = append(header, tt.Pack(binary.LittleEndian, append([]byte(names[1]), 0, 0, 0)[:8],
			[]uint32{uint32(s.Size), uint32(s.Addr - base), uint32(s.Size), uint32(s.Offset), 0, 0, 0, uint32(s.Flags&elf.SHF_EXECINSTR) << 3})...)
	}
	copy(program, header)
	tt.ReadTruth(t, "go/truth-perf.json").CheckFrames(t, tt.Open(t, pe.Format, input.Bytes("godemo.exe", program)), "/godemo", 0, tt.WithoutABI)
}

func TestCuts(t *testing.T) { tt.CheckCuts(t, pe.Format, fixture.Bytes(t, "pe/orbit.exe"), 1, false) }

func FuzzRead(f *testing.F) { tt.Fuzz(f, pe.Format, fixture.Bytes(f, "pe/orbit.exe")) }
