package breakpad_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/breakpad"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const (
	demo    = "breakpad/demo/1C27C25F957DD57476A3AC3ACF627EFE0/demo.sym"
	libgeom = "breakpad/libgeom.so/81A4B1421F116901405597FF7EA8A5E20/libgeom.so.sym"
	module  = "MODULE Linux x86_64 0123456789ABCDEF0123456789ABCDEF0 a.so\n"
)

func records(lines ...string) input.File {
	return input.Bytes("a.sym", []byte(module+strings.Join(lines, "\n")+"\n"))
}

// placeOnly leaves out the name, which dump_syms spells with another demangler than the truth's.
func placeOnly(p tt.Place) tt.Place {
	return tt.Place{File: p.File[strings.LastIndex(p.File, "/")+1:], Line: p.Line}
}

func TestTruth(t *testing.T) {
	truth, library := tt.ReadTruth(t, "perf-lld/truth.json"), tt.Open(t, breakpad.Format, fixture.File(t, libgeom))
	frames := truth.CheckFrames(t, library, "/libgeom.so", 0, nil) +
		truth.CheckFrames(t, tt.Open(t, breakpad.Format, fixture.File(t, demo)), "/demo", 0, placeOnly)
	tt.Equal(t, "frames", frames, 67)
	tt.Equal(t, "ids", library.IDs, []symtab.ID{{Code: "42B1A481111F0169405597FF7EA8A5E271284E6D", Debug: "81A4B1421F116901405597FF7EA8A5E20"}})
	tt.Equal(t, "names", library.Names, []string{"libgeom.so"})
	tt.CheckBoundaries(t, library, 0x1700, 0x1b00)
}

func TestMozillaLinuxFile(t *testing.T) {
	o := tt.Open(t, breakpad.Format, fixture.Foreign(t, "public/breakpad-linux-inlines.sym"))
	const file = " /home/user/dump_syms/test_data/linux/basic.cpp:"
	tt.Equal(t, "inlined", tt.Chain(t, o, 0x1193), "inline_1(int)"+file+"4 < inline_2(int)"+file+"10 < inline_3(int)"+file+"15")
	tt.Equal(t, "public", tt.Chain(t, o, 0x1041), "_start")
	tt.CheckBoundaries(t, o, 0xf00, 0x1400)
}

func TestMozillaWindowsFile(t *testing.T) {
	f := fixture.Foreign(t, "public/breakpad-windows.sym")
	o := tt.Open(t, breakpad.Format, f)
	tt.Equal(t, "FUNC and named PUBLIC records", len(tt.Symbols(t, o)), 246+2)
	tt.Equal(t, "names", o.Names[:2], []string{"dump_syms_regtest64.pdb", "dump_syms_regtest64.exe"})
	tt.Equal(t, "ids", o.IDs, []symtab.ID{{Debug: "72E103A85CB249078B76B2E7C06257B13"}})
	tt.Equal(t, "damage", tt.Use(t, breakpad.Format, f).Err, nil)
}

func TestPublicsEnd(t *testing.T) {
	o := tt.Open(t, breakpad.Format, records(
		"FUNC m 1100 20 0 f(int, char)", "FUNC 1120 10 0 <name omitted>",
		"PUBLIC 1000 0 before a function", "PUBLIC 1110 0 inside", "PUBLIC m 1200 0 before_a_local", "PUBLIC 1300 0 last",
		"STACK CFI INIT 1240 10 .cfa: $rsp 8 +", "STACK CFI INIT 1300 18 .cfa: $rsp 8 +",
	))
	tt.Equal(t, "symbols", tt.Symbols(t, o), []string{
		"1000+100 public before a function", "1100+20 public f(int, char)", "1120+10 public", "1200+40 public before_a_local", "1300+18 public last",
	})
}

func TestRecordForms(t *testing.T) {
	o := tt.Open(t, breakpad.Format, records(
		"FILE 70 my file.c", "INLINE_ORIGIN 9 70 inner",
		"FUNC FA00 20 0 outer", "INLINE 0 12 9 FA10 8", "FA10 10 5 70", "NEW_KIND of record", "FA00 10 -1 70",
	))
	tt.Equal(t, "first INLINE form", tt.Chain(t, o, 0xfa10), "inner my file.c:5 < outer :12")
	tt.Equal(t, "after the call", tt.Chain(t, o, 0xfa18), "outer my file.c:5")
	tt.Equal(t, "no line", tt.Chain(t, o, 0xfa00), "outer my file.c:0")
}

func TestDamageCostsOnlyItsFunction(t *testing.T) {
	o := tt.Open(t, breakpad.Format, records("FILE 0 a.c", "FUNC 10 10 0 hurt", "10 x 1 0", "FUNC 2x 10 0 lost", "FUNC 30 10 0 sound", "30 10 7 0"))
	locations, err := o.Lookup([]uint64{0x10, 0x30})
	tt.Mentions(t, err, "line 5: the FUNC record")
	tt.Equal(t, "hurt", locations[0].Frames, []symtab.Frame{{Name: "hurt"}})
	tt.Equal(t, "sound", locations[1].Frames, []symtab.Frame{{Name: "sound", File: "a.c", Line: 7}})
}

func TestLimits(t *testing.T) {
	for what, record := range map[string]string{
		"depth": "INLINE 1024 1 0 0 10 1",
		"name":  "PUBLIC 40 0 " + strings.Repeat("x", symtab.MaxName+1),
		"line":  "INFO " + strings.Repeat("x", 16<<20),
	} {
		if err := tt.Use(t, breakpad.Format, records("FUNC 10 10 0 f", record)).Err; !errors.Is(err, input.ErrLimit) {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestOtherTextIsNotTaken(t *testing.T) {
	for _, text := range []string{"MODULE shapes\nEND MODULE shapes\n", "MODULE operatingsystem architecture id name\n"} {
		tt.Equal(t, text, tt.Sniffs(breakpad.Format, input.Bytes("a.sym", []byte(text))), false)
	}
}

func TestSavedForms(t *testing.T) {
	tt.CheckSavedForms(t, breakpad.Format, string(fixture.Bytes(t, libgeom)))
}

func TestCuts(t *testing.T) { tt.CheckCuts(t, breakpad.Format, fixture.Bytes(t, libgeom), 1, true) }

func FuzzRead(f *testing.F) { tt.Fuzz(f, breakpad.Format, fixture.Bytes(f, libgeom)) }
