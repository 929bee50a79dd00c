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

func TestAMarkOfDoubtHidesNoOtherMark(t *testing.T) {
	stacks := func(mark string) string {
		text := "app crashed with SIGSEGV.\n\nThread 1 (crashed):\n  #0   leaf at a.c:1 (app+0x10)\n" +
			"  #1   inner at a.c:2 (app+0x20) [inlined] [guessed]" + mark + "\n  #1   main at a.c:3 (app+0x20) [guessed]" + mark + "\n"
		return string(drop.Export(t, drop.Resolve(t, nil, input.Bytes("again.txt", []byte(text))), "folded"))
	}
	if got, want := stacks(" [found by the frame pointer: frames above it may be missing]"), stacks(""); got != want || !strings.Contains(got, "inner") {
		t.Errorf("the stacks are %s, want %s", got, want)
	}
}
