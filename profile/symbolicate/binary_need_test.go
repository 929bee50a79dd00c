package symbolicate_test

import (
	"slices"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestTheBinaryIsANeedOnlyWhereUnwindingLacksIt(t *testing.T) {
	needsDemo := func(recording string, files ...string) bool {
		needs := drop.Corpus(t, recording, append(files, "program/debug/gcc")...).Needs()
		return slices.ContainsFunc(needs, func(need symbolicate.Need) bool { return need.Module.Name == "demo" && need.Binary })
	}
	const rawStacks = "perf-variants/gcc-dwarf.perf.data"
	if lacking, given, whole := needsDemo(rawStacks), needsDemo(rawStacks, "program/bin/gcc"), needsDemo("perf-gcc/perf.data"); !lacking || given || whole {
		t.Errorf("it is needed when lacking: %v, when given: %v, with whole stacks: %v", lacking, given, whole)
	}
}
