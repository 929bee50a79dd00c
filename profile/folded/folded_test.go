package folded_test

import (
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/folded"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const stacks = "main;run job 2;f(int, char) 7\nmain 1\nmain;0x7F00 4\nmain;run job 2;f(int, char)\t3\n"

func TestReadAndWrite(t *testing.T) {
	const want = "main 1\nmain;0x7f00 4\nmain;run job 2;f(int, char) 10\n"
	if got := string(drop.Export(t, readtest.Text(t, stacks), "folded")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	readtest.Saved(t, stacks)
	readtest.Cuts(t, folded.Format, []byte(stacks), readtest.AtLineEnd)
	readtest.Refuses(t, folded.Format, strings.Repeat("a;", 65_537)+" 1\n", "65,536")
}

func TestACommandThatEndsInANumberIsNoStack(t *testing.T) {
	for _, prompt := range []string{
		"$ ", "# ", "% ", "ann@box:~/x$ ", "[ann@box x]$ ", "ann@mac x % ", "(venv) ~/x $ ", "bash-5.2$ ", `PS C:\x> `, `C:\x>`,
	} {
		p := readtest.Text(t, prompt+"py-spy record --pid 4242\nmain;run 7\n")
		if p.Total(0) != 7 || !strings.Contains(drop.Said(p), "line 1") {
			t.Errorf("after %q: total %d, warnings %q", prompt, p.Total(0), p.Warnings)
		}
	}
	for _, root := range []string{"$", "<module> (a.py:1)", "operator> (int)", "memcpy@plt", "$ (jquery.js);f"} {
		if p := readtest.Text(t, root+" 3\nmain;run 7\n"); p.Total(0) != 10 {
			t.Errorf("with %q the total is %d", root, p.Total(0))
		}
	}
}

func TestLinkageNamesAreDemangled(t *testing.T) {
	if got := string(drop.Export(t, readtest.Text(t, "main;_ZN1a1fEv 2\n"), "folded")); got != "main;a::f() 2\n" {
		t.Errorf("got %q", got)
	}
}

func TestADifferentialFileIsPointedOut(t *testing.T) {
	if said := drop.Said(readtest.Text(t, "a;b 1 2\na;c 3 4\n")); !strings.Contains(said, "two numbers") {
		t.Errorf("it says %q", said)
	}
}

func TestFractionsKeepTheirTotal(t *testing.T) {
	if p := readtest.Text(t, strings.Repeat("a;b 0.25\n", 8)); p.Total(0) != 2 || !strings.Contains(drop.Said(p), "rounded") {
		t.Errorf("total %d, warnings %q", p.Total(0), p.Warnings)
	}
}

func TestBadLinesAreCountedAndTheRestKept(t *testing.T) {
	p := readtest.Text(t, strings.Repeat("a;b 1\n", 40)+"a;c\na;d 5\n7\n")
	if said := drop.Said(p); p.Total(0) != 45 || !strings.Contains(said, "skipped 2 lines") || !strings.Contains(said, `line 41: "a;c"`) {
		t.Errorf("total %d, warnings %q", p.Total(0), p.Warnings)
	}
}

func TestAnEmptyStackKeepsItsSamples(t *testing.T) {
	for _, text := range []string{" 2\na;b 1\n", "a;b 1\n\t2\n", " 1\na;b 1\n 1\n"} {
		readtest.Want(t, readtest.Text(t, text), map[string]int64{"": 2, "a;b": 1})
		readtest.Saved(t, text)
	}
	// A paste that was trimmed loses the blank, and a number alone could as well be half a line.
	if said := drop.Said(readtest.Text(t, "2\na;b 1\n")); !strings.Contains(said, `line 1: "2"`) {
		t.Errorf("it says %q", said)
	}
}

func TestOldMacLineEndsAreRefused(t *testing.T) {
	_, err := folded.Format.Read(input.Bytes("cr", []byte("a;b 1\ra;c 2\r")), nil)
	if err == nil || !strings.Contains(err.Error(), "carriage return") {
		t.Error(err)
	}
}

func TestOtherTextIsNotTaken(t *testing.T) {
	files := fixture.Files(t, "program/src", "pe", "orbit", "node-jit", "perf-gcc", "gperftools")
	for _, text := range []string{"int a; return 0\n", "version 3\nsize 12\n", "for(;;) x = 1\nfoo();\nbar();\n"} {
		files = append(files, input.Bytes(text, []byte(text)))
	}
	for _, file := range files {
		if head, _ := file.Head(); folded.Format.Sniff(head) {
			t.Errorf("it takes %q", file.Name)
		}
	}
}

func FuzzRead(f *testing.F) { readtest.Fuzz(f, folded.Format, []byte(stacks), []byte("a;b -1.5\n")) }
