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
	resolve := func(text string, symbols ...string) *symbolicate.Result {
		return drop.Resolve(t, nil, input.Bytes("out.perf", []byte(text)), fixture.Files(t, symbols...)...)
	}
	// A second process has the same code at other addresses.
	twice := text + strings.NewReplacer(" 7f039", " 7e039", " 5586d", " 5486d").Replace(text)
	result := resolve(twice, "program/debug/gcc/demo.debug", gccDebug)
	tabletest.Equal(t, "crunch", drop.SelfOf(t, result, "crunch"), 2*gccCrunch)
	tabletest.Equal(t, "fib", drop.SelfOf(t, result, "demo::fib"), 2*39)

	// A listing does not bound the code, so only libgeom's printed names decide.
	result = resolve(text, "program/debug/gcc/demo.nm", gccNM)
	tabletest.Equal(t, "crunch", drop.SelfOf(t, result, "crunch"), gccCrunch)
	tabletest.Equal(t, "fib", drop.SelfOf(t, result, "demo::fib"), 0)
	tabletest.Equal(t, "crunch of another build", drop.SelfOf(t, resolve(text, lldDebug), "crunch"), 0)
}
