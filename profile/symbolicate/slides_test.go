package symbolicate_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func TestLoadAddressIsInferredOnlyWhenOneFits(t *testing.T) {
	text := regexp.MustCompile(`.*PERF_RECORD.*\n`).ReplaceAllString(string(fixture.Bytes(t, "perf-gcc/perf-script-flat-mmap.txt")), "")
	selfOf := func(text string, symbols ...string) map[string]int64 {
		result := drop.Resolve(t, nil, input.Bytes("out.perf", []byte(text)), fixture.Files(t, symbols...)...)
		return drop.Self(t, result, symbolicate.TopOptions{NoInline: true})
	}
	crunch := func(self map[string]int64) (count int64) {
		for name, weight := range self {
			if strings.Contains(name, "crunch") {
				count += weight
			}
		}
		return count
	}
	// A second process has the same code at other addresses.
	twice := text + strings.NewReplacer(" 7f039", " 7e039", " 5586d", " 5486d").Replace(text)
	self := selfOf(twice, "program/debug/gcc/demo.debug", "program/debug/gcc/libgeom.so.debug")
	tabletest.Equal(t, "crunch", crunch(self), 2*126)
	tabletest.Equal(t, "fib", self["demo::fib(int)"], 2*39)

	// A listing does not bound the code, so only libgeom's printed names decide.
	self = selfOf(text, "program/debug/gcc/demo.nm", "program/debug/gcc/libgeom.so.nm")
	tabletest.Equal(t, "crunch", crunch(self), 126)
	tabletest.Equal(t, "fib", self["demo::fib(int)"], 0)
	tabletest.Equal(t, "crunch of another build", crunch(selfOf(text, "program/debug/lld/libgeom.so.debug")), 0)
}
