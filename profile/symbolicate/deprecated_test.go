package symbolicate_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/cog"
	"github.com/symdrop/symdrop/profile/perf"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestReprintStillWritesTheText(t *testing.T) {
	result := drop.Corpus(t, "glibc-backtrace/gcc.txt", "program/debug/gcc")
	var text bytes.Buffer
	if err := result.Reprint(&text, result.Profile); err != nil || !bytes.Equal(text.Bytes(), drop.Export(t, result, "text")) {
		t.Errorf("Reprint wrote %q, %v", text.String(), err)
	}
}

func TestUnwindStillTakesTheUnwinderOfAnELFTable(t *testing.T) {
	const recording = "perf-variants/gcc-dwarf.perf.data"
	p, err := perf.DataFormat.Read(fixture.File(t, recording), nil)
	objects, readErr := elf.Format.Read(fixture.File(t, gccBinary))
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	table, _ := objects[0].Open(nil) // GNU ld gave this library's code addresses equal to its file offsets.
	unwound, err := p.Unwind(func(module profile.Module) symtab.Unwinder {
		return map[string]symtab.Unwinder{"libgeom.so": table.(symtab.Unwinder)}[module.Name]
	})
	if want := drop.Corpus(t, recording, gccBinary); err != nil || !slices.Equal(unwound.Stacks, want.Stacks) || len(want.Stacks) <= len(p.Stacks) {
		t.Errorf("Unwind gives other stacks than a session does: %v", err)
	}
}

func TestPlaceStillGivesTheCodeZone(t *testing.T) {
	p, err := cog.Format.Read(fixture.File(t, "cog/example/synthetic-64.cog.json"), nil)
	if err != nil {
		t.Fatal(err)
	}
	zone := p.Modules[slices.IndexFunc(p.Modules, func(m profile.Module) bool { return m.Group == "generated code" })]
	if symbols, _ := zone.Place(nil, func(string) {}).Symbols(); symbols.Len() == 0 {
		t.Error("the code zone has no symbols")
	}
}
