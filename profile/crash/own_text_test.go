package crash_test

import (
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestTheTextOfADumpKeepsItsNamesAndTakesNoSymbols(t *testing.T) {
	const program = "cores/tiny-arm64"
	for _, symbols := range [][]string{nil, {program}} {
		dump := drop.Corpus(t, "cores/arm64.core.zst", symbols...)
		text := drop.Export(t, dump, "text")
		again := drop.Resolve(t, nil, input.Bytes("again.txt", text), fixture.File(t, program))
		if got := drop.Export(t, again, "text"); string(got) != string(text) || !strings.Contains(drop.Said(again), "the core or minidump itself") {
			t.Errorf("the text\n%s\nbecame\n%s", text, got)
		}
		if got, want := drop.Export(t, again, "folded"), drop.Export(t, dump, "folded"); symbols != nil && string(got) != string(want) {
			t.Errorf("the stacks are %s, want %s", got, want)
		}
	}
}
