package cog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/cog"
	"github.com/symdrop/symdrop/profile/internal/live"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// oneModule returns a profile of a module called vm that has one sample.
func oneModule(arch, nmFile string, slide, address, size, pc uint64) input.File {
	return input.Bytes("run.cog.json", fmt.Appendf(nil, `{"format":"cog-profile","version":1,"arch":%q,"wordSize":8,
		"modules":[{"name":"/opt/orbit","nmFile":%q,"slide":"%#x","address":"%#x","size":"%#x"}],"samples":[["%#x",1]]}`,
		arch, nmFile, slide, address, size, pc))
}

func symbols(result *symbolicate.Result, kinds ...string) []symbolicate.Symbol {
	return slices.Collect(result.Symbols(symbolicate.Query{Kinds: kinds}))
}

func TestRealListings(t *testing.T) {
	for _, c := range []struct {
		arch                                                     string
		public, private                                          int
		first, interpret, afterInterpret, last, endLine, textEnd symbolicate.Address
	}{
		{"x86_64", 1199, 2555, 0x1000077c0, 0x10000788e, 0x100014854, 0x1001017f4, 0x100102de0, 0x100101830},
		{"arm64", 1197, 2433, 0x100008cd0, 0x100008de0, 0x10001387c, 0x1000fc298, 0x1000fdb10, 0x1000fc2e0},
	} {
		listing := fixture.File(t, "cog/cuis-7.2-Squeak."+c.arch+".nm.txt")
		// A module longer than its text shows where the listing itself ends the last function.
		for limit, wantEnd := range map[symbolicate.Address]symbolicate.Address{c.textEnd: c.textEnd, 0x200000000: c.endLine} {
			result := drop.Resolve(t, nil, oneModule(c.arch, listing.Base(), 0, uint64(c.first), uint64(limit-c.first), 0), listing)
			if public, private, labels := len(symbols(result, "public")), len(symbols(result, "private")), len(symbols(result, "label")); public != c.public || private != c.private || labels != 0 {
				t.Errorf("%s: %d public, %d private and %d labels", c.arch, public, private, labels)
			}
			all := symbols(result, "public", "private")
			first, interpret, last := all[0], symbolNamed(result, "orbit", "interpret"), all[len(all)-1]
			if first.Name != "warning" || first.Start != c.first || interpret.Start != c.interpret || interpret.End != c.afterInterpret || last.Start != c.last || last.End != wantEnd {
				t.Errorf("%s: first %+v, interpret %+v, last %+v", c.arch, first, interpret, last)
			}
		}
	}
}

func TestUniversalListing(t *testing.T) {
	listing := fixture.File(t, "cog/cuis-7.2-MD5Plugin.fat.nm.txt")
	for arch, want := range map[string]symbolicate.Address{"x64": 0x3552, "aarch64": 0x322c} {
		public := symbols(drop.Resolve(t, nil, oneModule(arch, listing.Base(), 0, 0x3000, 0x1000, 0x3600), listing), "public")
		if len(public) != 6 || public[0].Name != "getModuleName" || public[0].Start != want {
			t.Errorf("%s: %+v", arch, public)
		}
	}
	said := drop.Said(drop.Resolve(t, nil, oneModule("intel", listing.Base(), 0, 0x3000, 0x1000, 0x3600), listing))
	if !strings.Contains(said, "x86_64") || !strings.Contains(said, "arm64") {
		t.Errorf("the parts that are present are not named in %q", said)
	}
}

func TestListingRules(t *testing.T) {
	const listing = "0000000000000000 t __mh_dylib_header\n0000000000001000 t _alias\n0000000000001000 T _first\n" +
		"0000000000001100 T _last\n0000000000001110 t Lloop\n"
	for _, c := range []struct {
		why, listing       string
		slide, address, pc uint64
		want, said         string
	}{
		{"the first public alias names an address", listing, 0x50000, 0x1000, 0x51004, "first", ""},
		{"with no end of text, the module's limit ends the last symbols", listing, 0x50000, 0x1000, 0x511ff, "last Lloop", ""},
		{"symbols outside the module are left out", listing, 0, 0x1100, 0x1104, "last", "2 of 4 symbols"},
		{"with none inside, the first is the module's start", listing, 0, 0x9000, 0x9104, "last", "No anchor"},
		{"a listing with no function costs only its names", "                 U _malloc\n0000000000002000 D _data\n", 0, 0x1000, 0x1004, "0x1004", "vm.nm.txt"},
	} {
		result := drop.Resolve(t, nil, oneModule("x64", "vm.nm.txt", c.slide, c.address, 0x200, c.pc), input.Bytes("vm.nm.txt", []byte(c.listing)))
		if got := drop.Self(t, result, symbolicate.TopOptions{By: "label"}); got[c.want] != 1 || !strings.Contains(drop.Said(result), c.said) {
			t.Errorf("%s: got %v and %q", c.why, got, drop.Said(result))
		}
	}
}

func TestMachOFileInPlaceOfListings(t *testing.T) {
	// By the corpus's truth, this address is in orbit::step, on line 36.
	run := oneModule("aarch64", "absent.nm.txt", 0x4a58000, 0x100000000, 0x1000, 0x104a58357)
	for files, line := range map[string]uint32{"macho/fat/orbit": 0, "macho/stripped": 36} {
		places, err := drop.Resolve(t, nil, run, fixture.Files(t, files)...).At(0x104a58357)
		if err != nil || len(places) != 1 || len(places[0].Frames) != 1 || places[0].Frames[0].Function != "orbit::step(unsigned int)" || places[0].Frames[0].Line != line {
			t.Errorf("with %s: %+v, %v", files, places, err)
		}
	}
}

func TestAListingIsParsedOnlyWhenNeeded(t *testing.T) {
	listing, reads := fixture.Counted(fixture.File(t, "cog/cuis-7.2-Squeak.x86_64.nm.txt"))
	sizes := input.Bytes("orbit.size.txt", []byte("__TEXT\t__DATA\t__OBJC\tothers\tdec\thex\n4096\t0\t0\t0\t4096\t1000\n"))
	run := oneModule("x86_64", listing.Base(), 0, 0x1000077c0, 0x100000, 0x10)
	session := drop.Session(t, nil, run, listing, sizes)
	reads.Store(0)
	result, err := session.Resolve(run.Name)
	if err != nil || len(result.Modules[1].Report.Files) != 2 || reads.Load() > 0 {
		t.Fatalf("with no sample in the module, the listing was read %d times: %v, %+v", reads.Load(), err, result.Modules[1].Report)
	}
	if places, _ := result.At(0x10000788e); len(places) != 1 || places[0].Frames[0].Function != "interpret" {
		t.Errorf("a query gives %+v", places)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fixture.Bytes(f, example64))
	f.Add(fixture.Bytes(f, "cog/example/synthetic-32.cog.json"))
	var builder symtab.IndexBuilder
	for i, name := range []string{"getModuleName", "split_open", "Lretry", "split_hidden", "split_read"} {
		builder.Add([]byte(name), 0x1000+0x40*uint64(i), symtab.Unsized, map[bool]symtab.Kind{true: symtab.Label}[name[0] == 'L'])
	}
	tables := []symtab.Table{builder.Build(symtab.Layout{})}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := cog.Format.Read(input.Bytes("fuzz", data), nil)
		if err != nil {
			return
		}
		for _, module := range p.Modules {
			if module.Live == nil {
				continue
			}
			table := live.Table(module, tables, func(string) {})
			index, _ := table.Symbols()
			for symbol := range index.All() {
				if symbol.Start < module.Start || symbol.Start+symbol.Size > module.End {
					t.Fatalf("%+v lies outside %s", symbol, module.Name)
				}
				if _, err := table.Lookup([]uint64{symbol.Start}); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
