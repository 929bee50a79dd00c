package gopclntab_test

import (
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func TestProfile(t *testing.T) {
	truth := tt.ReadTruth(t, "go/truth-perf.json")
	for _, recording := range []string{"go/perf.data", "go/perf-script-mmap.txt"} {
		for _, file := range []string{"go/godemo", "go/godemo.debug"} {
			result := drop.Corpus(t, recording, file)
			truth.CheckFunctions(t, result)
			truth.CheckLines(t, result)
		}
		truth.CheckFunctions(t, drop.Corpus(t, recording, "go/godemo.go-nm"))
	}
}
