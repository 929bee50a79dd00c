package nm_test

import (
	"fmt"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/nm"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func TestRealVirtualMachine(t *testing.T) {
	for arch, want := range map[string]struct {
		public, private              int
		interpret, limit, last, text uint64
	}{
		"x86_64": {1199, 2555, 0x10000788e, 0x100014854, 0x1001017f4, 0x100102de0},
		"arm64":  {1197, 2433, 0x100008de0, 0x10001387c, 0x1000fc298, 0x1000fdb10},
	} {
		o := tt.Open(t, nm.Format, fixture.File(t, "cog/cuis-7.2-Squeak."+arch+".nm.txt"))
		index, _ := o.Symbols()
		counts := map[symtab.Kind]int{}
		for symbol := range index.All() {
			counts[symbol.Kind]++
		}
		tt.Equal(t, "counts", counts, map[symtab.Kind]int{symtab.Public: want.public, symtab.Private: want.private})
		interpret, _ := index.At(want.interpret)
		tt.Equal(t, "interpret", interpret, symtab.Symbol{Name: "interpret", Start: want.interpret, Size: want.limit - want.interpret})
		last, _ := index.At(want.last)
		tt.Equal(t, "end of text", last.Start+last.Size, want.text)
		tt.Equal(t, "arch", o.Arch, arch)
	}
}

func TestUniversalListing(t *testing.T) {
	var got []string
	for _, o := range tt.OpenAll(t, nm.Format, fixture.File(t, "cog/cuis-7.2-MD5Plugin.fat.nm.txt")) {
		symbols := tt.Symbols(t, o)
		got = append(got, fmt.Sprint(o.Names[1], " ", o.Arch, " ", len(symbols), " ", symbols[0]))
	}
	tt.Equal(t, "parts", got, []string{"MD5Plugin x86_64 6 3552+d public getModuleName", "MD5Plugin arm64 6 322c+c public getModuleName"})

	prefixed := open(t, "(for architecture arm64):out/app: 0000000000001000 T _main", "(for architecture arm64):out/app: 0000000000001010 d _x")
	tt.Equal(t, "-A", fmt.Sprint(prefixed.Names, prefixed.Arch, tt.Symbols(t, prefixed)), "[a app]arm64[1000+10 public main]")
}

func TestLabelsAndEndOfText(t *testing.T) {
	unended := tt.Open(t, nm.Format, fixture.File(t, "cog/example/libsplit.nm.txt"))
	tt.Equal(t, "labels", tt.Symbols(t, unended)[2:5], []string{"1100+100 private split_helper", "1120+40 label Lretry", "1160+a0 label Ldone"})
	tt.Equal(t, "last function", tt.Symbols(t, unended)[8], "1480+1 private split_tail")
	tt.Equal(t, "segments", unended.Layout().Segments, nil)
	tt.CheckBoundaries(t, unended, 0xf00, 0x1500)

	ended := tt.Open(t, nm.Format, fixture.File(t, "cog/example/libcache.nm.txt"))
	tt.Equal(t, "symbols", tt.Symbols(t, ended), []string{"f00+80 private cache_init", "f80+80 public cache_get"})
	tt.Equal(t, "segments", ended.Layout().Segments, []symtab.Segment{{Size: 0x1000, Executable: true}})
}

func TestMachONames(t *testing.T) {
	tt.Equal(t, "symbols", tt.Symbols(t, open(t,
		"00001000 t -[View mouseUp:]", "00001010 T Lexer::next()", "00001020 t _copyBits", "00001020 T _ZSTD_compress", "00001030 s _table",
	)), []string{"1000+10 private -[View mouseUp:]", "1010+10 public Lexer::next()", "1020+10 public ZSTD_compress", "1020+10 private copyBits"})
}

func TestSizeListing(t *testing.T) {
	o := tt.Open(t, nm.SizeFormat, fixture.File(t, "cog/example/libsplit.size.txt"))
	tt.Equal(t, "thin", fmt.Sprint(o.Names, o.Layout().Segments), "[libsplit] [{0 0 5376 true}]")

	const header = "__TEXT\t__DATA\t__OBJC\tothers\tdec\thex"
	var got []string
	for _, o := range tt.OpenAll(t, nm.SizeFormat, text("orbit.size", "% size orbit", header,
		"4096\t0\t0\t0\t4096\t1000\torbit (for architecture x86_64)", "16384\t0\t0\t0\t16384\t4000\torbit (for architecture arm64)")) {
		got = append(got, fmt.Sprint(o.Arch, " ", o.Layout().Segments[0].Size))
	}
	tt.Equal(t, "universal", got, []string{"x86_64 4096", "arm64 16384"})
	tt.Mentions(t, tt.Use(t, nm.SizeFormat, text("cut", header, "40")).Err, "line 2")
	tt.Mentions(t, tt.Use(t, nm.SizeFormat, text("cut", header)).Err, "no sizes")
}

func TestCutSizeListingNeverGivesAnotherSize(t *testing.T) {
	data := fixture.Bytes(t, "cog/example/libsplit.size.txt")
	for size := range data {
		objects, err := nm.SizeFormat.Read(input.Bytes("cut", data[:size]))
		if err != nil {
			continue
		}
		table, _ := objects[0].Open(nil)
		tt.Equal(t, fmt.Sprint("__TEXT when cut to ", size), table.Layout().Segments[0].Size, 5376)
	}
}

func FuzzSize(f *testing.F) {
	tt.Fuzz(f, nm.SizeFormat, fixture.Bytes(f, "cog/example/libsplit.size.txt"))
}
