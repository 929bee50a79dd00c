package macho_test

import (
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func TestProfiles(t *testing.T) {
	for _, arch := range []string{"x86_64", "arm64"} {
		truth, recording := tt.ReadTruth(t, "macho/truth-"+arch+".json"), "macho/synthetic-"+arch+".json"
		for file, status := range map[string]profile.Status{
			"macho/" + arch + "/orbit": profile.Matched, "macho/fat/orbit": profile.Matched,
			"macho/" + arch + "/orbit.nm": profile.Guessed, "macho/fat/orbit.nm": profile.Guessed,
		} {
			result := drop.Corpus(t, recording, file)
			truth.CheckFunctions(t, result)
			tt.Equal(t, file, drop.Report(t, result, "orbit").Status, status)
		}
		for _, folder := range []string{"macho/fat/orbit.dSYM", "macho"} {
			result := drop.Corpus(t, recording, folder)
			truth.CheckFunctions(t, result)
			truth.CheckLines(t, result)
			tt.Equal(t, "notes", drop.Report(t, result, "orbit").Notes, nil)
		}
	}
}

func TestStrippedBinaryNamesNoLocal(t *testing.T) {
	self := drop.Self(t, drop.Corpus(t, "macho/synthetic-arm64.json", "macho/stripped/orbit"), symbolicate.TopOptions{})
	tt.Equal(t, "samples", []int64{self["orbit::step(unsigned int)"], self["orbit+0x38c"], self["orbit::fail(unsigned int)"]}, []int64{0, 50, 1})
}

func TestOtherArchitectureIsNotUsed(t *testing.T) {
	tt.Equal(t, "status", drop.Report(t, drop.Corpus(t, "macho/synthetic-arm64.json", "macho/x86_64/orbit"), "orbit").Status, profile.Mismatch)
}
