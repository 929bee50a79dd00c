package breakpad_test

import (
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func TestProfile(t *testing.T) {
	result := drop.Corpus(t, "perf-lld/perf.data", "breakpad")
	self := drop.Self(t, result, symbolicate.TopOptions{NoInline: true})
	tt.Equal(t, "potential", self["geom::potential(geom::Vec3<double> const*, unsigned long)"], 194)
	tt.Equal(t, "status", drop.Report(t, result, "libgeom.so").Status, profile.Matched)
	// The truth also has libc's lines, for which there is no file here.
	truth := tt.ReadTruth(t, "perf-lld/truth.json")
	truth.ByLine = truth.ByLine[:5]
	truth.CheckLines(t, result)
}

func TestOtherBuildIsNotUsed(t *testing.T) {
	tt.Equal(t, "status", drop.Report(t, drop.Corpus(t, "perf-gcc/perf.data", "breakpad"), "libgeom.so").Status, profile.Mismatch)
}
