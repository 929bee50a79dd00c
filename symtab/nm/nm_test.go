package nm_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/nm"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func text(name string, lines ...string) input.File {
	return input.Bytes(name, []byte(strings.Join(lines, "\n")+"\n"))
}

func open(t *testing.T, lines ...string) *tt.Opened {
	t.Helper()
	return tt.Open(t, nm.Format, text("a.nm", lines...))
}

func TestEveryWayOfRunningNM(t *testing.T) {
	for _, c := range []struct {
		file  string
		addr  uint64
		want  string
		calls []string
	}{
		{"program/debug/gcc/libgeom.so.debug", 0x1200, "geom::potential(geom::Vec3<double> const*, unsigned long)", []string{
			"nm", "nm -n", "nm -p", "nm -r -S", "nm -C", "nm -A -n", "nm -A -S -C", "nm -a", "nm -l", "nm -S --size-sort",
			"llvm-nm", "llvm-nm -S", "llvm-nm -A -C", "llvm-nm -a -A -S",
		}},
		{"b2g/symbols/liborbit.so", 0x2c4, "orbit::fail(unsigned int)", []string{"nm", "nm -S -a --special-syms", "llvm-nm --special-syms -a"}},
		{"macho/arm64/orbit", 0x100000438, "orbit::fail(unsigned int)", []string{"llvm-nm", "llvm-nm -C -S", "llvm-nm -A", "llvm-nm -m", "llvm-nm -a"}},
	} {
		for _, call := range c.calls {
			words := append(strings.Fields(call), fixture.Path(t, c.file))
			o := tt.Open(t, nm.Format, input.Bytes("listing", tt.Run(t, "", words[0], words[1:]...)))
			tt.Equal(t, call+" "+c.file, tt.Chain(t, o, c.addr), c.want)
			tt.Equal(t, call+" notes", o.Notes, nil)
		}
	}
}

func TestSizesAreNotTakenForAddresses(t *testing.T) {
	for _, file := range []string{"program/debug/gcc/libgeom.so.debug", "program/debug/lld/demo.debug"} {
		for _, call := range []string{"nm --size-sort", "nm --size-sort -r -C", "llvm-nm --size-sort"} {
			words := append(strings.Fields(call), fixture.Path(t, file))
			listing := input.Bytes("listing", tt.Run(t, "", words[0], words[1:]...))
			tt.Mentions(t, tt.Use(t, nm.Format, listing).Err, "again with -S")
		}
	}
	firmware := open(t, "00000000 T vectors", "00000020 t reset", "00000080 T main", "000000c0 T _etext")
	tt.Equal(t, "code from address 0", tt.Chain(t, firmware, 0x24), "reset")
}

func TestSizesEndFunctions(t *testing.T) {
	sized := tt.Open(t, nm.Format, fixture.File(t, "program/debug/lld/libgeom.so.nm-SC"))
	tt.Equal(t, "last byte", tt.Chain(t, sized, 0x1924), "geom::checksum(unsigned char const*, unsigned long)")
	tt.Equal(t, "padding", tt.Chain(t, sized, 0x1925), "")
	tt.CheckBoundaries(t, sized, 0x1700, 0x2b00)

	inDecimal := tt.Open(t, nm.Format, fixture.File(t, "go/godemo.go-nm"))
	tt.Equal(t, "Go", tt.Symbols(t, inDecimal)[:2], []string{"401000+5e public internal/cpu.Initialize", "401060+4f8 public internal/cpu.processOptions"})
}

func TestELFRules(t *testing.T) {
	tt.Equal(t, "symbols", tt.Symbols(t, open(t,
		"0000000000001000 T LZ4_compress",
		"0000000000001040 r table",
		"0000000000001100 T __libc_malloc",
		"0000000000001100 T malloc@@GLIBC_2.2.5",
		"0000000000001200 0000000000000040 T copy",
		"0000000000001220 t copy_tail",
		"0000000000001300 t .Ltmp",
		"0000000000001300 T puts@plt",
		"0000000000001310 T etext",
		"0000000000004000 D __data_start",
		"0000000000004000 W data_start",
	)), []string{
		"1000+40 public LZ4_compress", "1100+100 public malloc", "1100+100 public __libc_malloc",
		"1200+40 public copy", "1220+20 label copy_tail", "1300+10 public puts@plt",
	})
}

// readelf -S shows .plt at 0x1020 in the first file and at 0x1a20 in the second.
func TestStubsAreNotNamedAfterStartUpCode(t *testing.T) {
	for name, addrs := range map[string][2]uint64{"gcc": {0x1000, 0x1020}, "lld": {0x1a10, 0x1a20}} {
		locations := tt.Lookup(t, tt.Open(t, nm.Format, fixture.File(t, "program/debug/"+name+"/libgeom.so.nm")), addrs[:]...)
		tt.Equal(t, name, []int{len(locations[0].Frames), len(locations[1].Frames)}, []int{1, 0})
	}
}

func TestThumbBits(t *testing.T) {
	tt.Equal(t, "with mapping symbols", tt.Symbols(t, open(t,
		"00000270 t $t.0", "00000271 T step", "0000029c t $d", "000002a0 t $a", "000002a0 t settle", "000002c4 r constants",
	)), []string{"270+30 public step", "2a0+24 private settle"})
	tt.Equal(t, "without", tt.Symbols(t, open(t, "00000271 00000010 T a", "00000283 00000010 t b")), []string{"270+10 public a", "282+10 private b"})
	tt.Equal(t, "x86", tt.Symbols(t, open(t, "00000271 00000011 T a", "00000282 00000011 t b", "00000293 00000001 t c")),
		[]string{"271+11 public a", "282+11 private b", "293+1 private c"})
}

func TestBase(t *testing.T) {
	for _, c := range []struct {
		want  uint64
		lines []string
	}{
		{0x500000, []string{"0000000000500000 R __executable_start", "0000000000523000 T main"}},
		{0x700000, []string{"000000000070037c r __abi_tag", "0000000000701000 T _init"}},
		{0x400000, []string{"0000000000000010 b thread_local", "0000000000401000 T _init"}},
		{0x8048000, []string{"08049000 T _init"}},
		{0x10000, []string{"000102c8 T _init", "00010400 T _start"}},
		{0, []string{"0000000000026000 T abort"}},
		{0, []string{"                 w __cxa_finalize", "0000000000401000 T in_a_large_library"}},
		{0xb0001000, []string{"b0001230 T prelinked"}},
		{0x100000000, []string{"0000000100000000 T __mh_execute_header", "0000000100003000 T _main"}},
	} {
		tt.Equal(t, c.lines[0], open(t, c.lines...).Layout().Base, c.want)
	}
}

// The expected segments are those that readelf -l shows for the binaries.
func TestLayoutOfLLD(t *testing.T) {
	for name, want := range map[string][]symtab.Segment{
		"program/debug/lld/demo.nm":       {{Address: 0x24b0, Offset: 0x14b0, Size: 0x10d0, Executable: true}},
		"program/debug/lld/libgeom.so.nm": {{Address: 0x1730, Offset: 0x730, Size: 0x330, Executable: true}},
		"rust/v0/books.nm":                {{Address: 0x1740, Offset: 0x740, Size: 0x8c0, Executable: true}},
		"program/debug/gcc/demo.nm":       nil,
	} {
		tt.Equal(t, name, tt.Open(t, nm.Format, fixture.File(t, name)).Layout().Segments, want)
	}
}

func TestNames(t *testing.T) {
	for file, want := range map[string]string{
		"out/libfoo.so.nm": "libfoo.so", "libfoo.so.nm.txt": "libfoo.so", "demo.nm-SC": "demo", "libc.so.6.nm-S.gz": "libc.so.6",
		"godemo.go-nm": "godemo", "libfoo.so.debug.NM": "libfoo.so", "Squeak.arm64.nm.txt": "Squeak", "python3.11.syms": "python3.11",
		"app_nm.txt": "app", "nm-libfoo.so.txt": "libfoo.so", "nm-applet.nm": "nm-applet",
	} {
		if names := tt.Open(t, nm.Format, text(file, "00001000 t f")).Names; !slices.Contains(names, want) {
			t.Errorf("%s stands for %q, want %s", file, names, want)
		}
	}
}

func TestSeveralFilesInOneListing(t *testing.T) {
	for _, lines := range [][]string{
		{"lib/liba.so:", "00001000 00000010 T a", "", `C:\lib\libb.so:`, "00001000 00000010 T b"},
		{"lib/liba.so:00001000 00000010 T a", `C:\lib\libb.so: 00001000 00000010 T b`},
	} {
		var got []string
		for _, o := range tt.OpenAll(t, nm.Format, text("all.txt", lines...)) {
			got = append(got, fmt.Sprint(o.Names, tt.Symbols(t, o)))
		}
		tt.Equal(t, lines[0], got, []string{"[liba.so] [1000+10 public a]", "[libb.so] [1000+10 public b]"})
	}
}

func TestOrderOfLinesChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for i, address := 0, uint64(0x1000); i < 3000; i++ {
		address += 1 + random.Uint64N(1<<random.UintN(30))
		lines = append(lines, fmt.Sprintf("%016X %c f%d", address, "TtWr"[random.IntN(4)], i))
	}
	want := tt.Symbols(t, open(t, lines...))
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	tt.Equal(t, "shuffled", tt.Symbols(t, open(t, lines...)), want)
}

// Lookup indexes only the blocks that it hits, and Symbols all of them.
func TestLookupEqualsTheWholeIndex(t *testing.T) {
	fixture.Property(t, func(r *rapid.T) {
		names, letters := []string{"f", "_g", "$d", ".L1", "etext", "_init"}, "TTttWr"
		lines, address := []string{"0000000000000101 t _first"}, 0x110
		if rapid.Bool().Draw(r, "Mach-O") {
			names, letters = []string{"_f", "_g", "Llabel"}, "Tt"
		}
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		for range 60 {
			address += random.IntN(3) * 5
			size := ""
			if len(letters) > 2 && random.IntN(4) == 0 {
				size = fmt.Sprintf(" %016x", random.IntN(40))
			}
			lines = append(lines, fmt.Sprintf("%016x%s %c %s", address, size, letters[random.IntN(len(letters))], names[random.IntN(len(names))]))
		}
		whole := open(t, lines...)
		_, _ = whole.Symbols() // From now on it answers from the whole index.
		lazy := open(t, lines...)
		for addr := uint64(0x100); addr < uint64(address)+50; addr += 3 {
			if got, want := tt.Lookup(t, lazy, addr), tt.Lookup(t, whole, addr); !reflect.DeepEqual(got, want) {
				r.Fatalf("%#x gives %v, want %v in\n%s", addr, got, want, strings.Join(lines, "\n"))
			}
		}
	})
}

func TestUnreadableLineEndsTheFunctionBefore(t *testing.T) {
	for _, name := range []string{"f", "_f"} {
		o := open(t, "00001000 T "+name, "\x1b[32m00001100 T coloured", "00001200 d data")
		tt.Equal(t, name, tt.Symbols(t, o), []string{"1000+100 public f", "1100+100 private"})
	}
}

func TestDoubtsAndRefusals(t *testing.T) {
	tt.Mentions(t, open(t, "00001000 T exported", "00001100 T another").Notes, "neither sizes nor local functions")
	tt.Mentions(t, open(t, "00001000 t a", "nm: warning", "00001100 t b").Notes, "line 2")
	tt.Mentions(t, tt.Use(t, nm.Format, text("a.nm", "         U puts")).Err, "lists no function")

	var inDecimal []string
	for i := range 100 {
		inDecimal = append(inDecimal, fmt.Sprintf("%016d T f%d", 4096+48*i, i))
	}
	tt.Mentions(t, tt.Use(t, nm.Format, text("a.nm", inDecimal...)).Err, "decimal")

	for _, length := range []int{symtab.MaxName + 1, 17 << 20} {
		outcome := tt.Use(t, nm.Format, text("a.nm", "00001000 t kept", "00001100 t "+strings.Repeat("x", length)))
		if !errors.Is(outcome.Err, input.ErrLimit) || outcome.Answers[0].Frames[0].Name != "kept" {
			t.Errorf("a name of %d bytes gives %+v", length, outcome)
		}
	}
}

func TestOnlyListingsAreTaken(t *testing.T) {
	for _, f := range fixture.Files(t, "program", "orbit", "pe", "asan", "breakpad", "cog/example", "node-jit", "glibc-backtrace") {
		tt.Equal(t, f.Name, tt.Sniffs(nm.Format, f), strings.Contains(f.Name, ".nm"))
		tt.Equal(t, f.Name, tt.Sniffs(nm.SizeFormat, f), strings.Contains(f.Name, ".size"))
	}
	readme := text("README", "# Symbols", "Run nm. It prints", "    00001000 T main", "for a program.")
	tt.Equal(t, "README", tt.Sniffs(nm.Format, readme), false)
}

func TestSavedForms(t *testing.T) {
	for _, name := range []string{"program/debug/gcc/libgeom.so.nm-SC", "macho/fat/orbit.nm"} {
		tt.CheckSavedForms(t, nm.Format, string(fixture.Bytes(t, name)))
	}
}

func TestCuts(t *testing.T) {
	tt.CheckCuts(t, nm.Format, fixture.Bytes(t, "macho/fat/orbit.nm"), 1, true)
}

func FuzzListing(f *testing.F) {
	tt.Fuzz(f, nm.Format, fixture.Bytes(f, "macho/fat/orbit.nm"), fixture.Bytes(f, "program/debug/lld/libgeom.so.nm-SC"),
		fixture.Bytes(f, "cog/example/libsplit.nm.txt"), []byte("a.so:00000271 T $t\n  401000         94 T a.b@V\n"),
		[]byte("00000438 (__TEXT,__text) non-external [cold func] _f\n"))
}
