package pdb_test

import (
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func TestProfile(t *testing.T) {
	truth := tt.ReadTruth(t, "pe/truth.json")
	for _, files := range [][]string{{"pe/orbit.pdb"}, {"pe/orbit.exe", "pe/orbit.pdb"}} {
		result := drop.Corpus(t, "pe/synthetic.json", files...)
		truth.CheckFunctions(t, result)
		truth.CheckLines(t, result)
		report := drop.Report(t, result, "orbit.exe")
		tt.Equal(t, "report", []any{report.Status, len(report.Files), len(report.Notes)}, []any{profile.Matched, len(files), 0})
	}
}
