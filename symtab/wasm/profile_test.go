package wasm_test

import (
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func TestCPUProfile(t *testing.T) {
	for _, files := range [][]string{{"wasm/orbit.debug.wasm"}, {"wasm/orbit.names.wasm"}, {"wasm/orbit.wasm", "wasm/orbit.names.wasm", "wasm/orbit.debug.wasm"}} {
		result := drop.Corpus(t, "wasm/stripped.cpuprofile", files...)
		self := drop.Self(t, result, symbolicate.TopOptions{})
		tt.Equal(t, "samples", []int64{
			result.Total(result.DefaultMetric),
			self["unsigned int orbit::integrate<unsigned int>(unsigned int)"],
			self["unsigned long long orbit::integrate<unsigned long long>(unsigned int)"],
			self["orbit::settle(unsigned int, unsigned int)"],
		}, []int64{867, 469, 310, 77})
	}
}

func TestTrap(t *testing.T) {
	text := string(drop.Export(t, drop.Corpus(t, "wasm/trap.txt", "wasm/orbit.debug.wasm"), "text"))
	for _, part := range []string{"orbit::fail(unsigned int)", "orbit.cpp:42", "orbit::require(unsigned int)", "orbit.cpp:47", "orbit_run", "orbit.cpp:52"} {
		tt.Mentions(t, text, part)
	}
}
