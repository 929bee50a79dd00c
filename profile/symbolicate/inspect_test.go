package symbolicate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestInspectCountsSamplesAndNotRows(t *testing.T) {
	for name, want := range map[string]int64{"cog/example/synthetic-64.cog.json": 209, "avm/controlflow-recursive.samples32.bin": 439} {
		s := sessionOf(t, name)
		inspection, err := s.Inspect(s.Profiles()[0])
		if err != nil || !slices.Contains(inspection.Parts[0].Facts, symtab.Fact{Name: "samples", Value: want}) {
			t.Errorf("%s: %v, %v", name, inspection.Parts, err)
		}
	}
}

func TestInspectTellsOfDamageOnce(t *testing.T) {
	cut := input.Bytes("cut.image", fixture.Bytes(t, "factor/tiny-64.image")[:2000])
	inspection, err := addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{}, cut).Inspect(cut.Name)
	if err != nil || len(inspection.Warnings) != 1 || !strings.HasPrefix(inspection.Warnings[0], "the code heap") {
		t.Errorf("%q, %v", inspection.Warnings, err)
	}
}
