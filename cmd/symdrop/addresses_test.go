package main

import (
	"bufio"
	"io"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture"
)

type answer struct {
	Address string
	Frames  []symbolicate.Frame
}

// expectTruth looks up one module's addresses from a truth file, and compares files and lines.
func expectTruth(t *testing.T, truthFile, module string, args ...string) {
	t.Helper()
	var truth struct {
		Frames []struct {
			Module  string
			Address string              `json:"lookup_vaddr"`
			Chain   []symbolicate.Frame `json:"inline_chain_innermost_first"`
		}
	}
	fixture.JSON(t, truthFile, &truth)
	var stdin strings.Builder
	var want []answer
	for _, frame := range slices.Backward(truth.Frames) {
		if path.Base(frame.Module) == module {
			stdin.WriteString(strings.ToUpper(frame.Address) + "\r\n\r\n")
			want = append(want, answer{frame.Address, frame.Chain})
		}
	}
	got := slices.Collect(strings.Lines(symdrop(t, "\ufeff"+stdin.String(), append([]string{"lookup", "--json"}, args...)...).expect(t, 0).stdout))
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%d answers for %d addresses", len(got), len(want))
	}
	samePlace := func(a, b symbolicate.Frame) bool {
		return a.Line == b.Line && (b.Line == 0 || path.Base(a.File) == path.Base(b.File))
	}
	for i, line := range got {
		if one := decoded[answer](t, line); one.Address != want[i].Address || !slices.EqualFunc(one.Frames, want[i].Frames, samePlace) {
			t.Errorf("got %s want %+v", line, want[i])
		}
	}
}

func TestLookupFindsTheDebugFileBesideTheBinary(t *testing.T) {
	dir := t.TempDir()
	binary := place(t, "program/bin/gcc/demo", dir, "demo")
	place(t, "program/debug/lld/demo.debug", dir, "demo.debug")
	symdrop(t, "", "lookup", "--json", "-e", binary, "0x1d5d").expect(t, 0, `{"address":"0x1d5d","frames":[]}`, "demo.debug is not used")
	place(t, "program/debug/gcc/demo.debug", dir, ".debug/demo.debug")
	expectTruth(t, "perf-gcc/truth.json", "demo", "-e", binary)
	symdrop(t, "", "lookup", "--no-demangle", "-e", binary, "0x1d5d").expect(t, 0, "0x1d5d: ", "main.cpp:63\n  inlined in _ZN4demo")
}

func TestLookupInBundlesAndUniversalFiles(t *testing.T) {
	expectTruth(t, "macho/truth-arm64.json", "orbit", "-e", "@macho/stripped/orbit")
	expectTruth(t, "macho/truth-x86_64.json", "orbit", "-e", "@macho/fat/orbit.dSYM", "--arch", "x86_64")
	symdrop(t, "", "lookup", "-e", "@macho/fat/orbit", "0").expect(t, exitUsage, "--arch")
	symdrop(t, "", "lookup", "-e", "@macho/fat/orbit", "--arch", "ppc", "0").expect(t, exitFailed, "no ppc code")
}

func TestLookupRefusesWhatIsNoAddress(t *testing.T) {
	symdrop(t, "0x1d5d\nmain\n", "lookup", "-e", demoDebug).expect(t, exitFailed, "main.cpp:63", `line 2: "main" is not an address`)
	symdrop(t, "", "lookup", "-e", demoDebug, "main").expect(t, exitUsage)
	symdrop(t, "", "lookup", "0x1").expect(t, exitUsage, "-e FILE")
}

func TestLookupAnswersEachLineBeforeTheNextComes(t *testing.T) {
	stdin, questions := io.Pipe()
	answers, stdout := io.Pipe()
	args := []string{"lookup", "--json", "-e", fixture.Path(t, demoDebug[1:])}
	go func() {
		run(args, stdin, stdout, io.Discard)
		stdin.Close()
		stdout.Close()
	}()
	defer questions.Close()
	lines := bufio.NewScanner(answers)
	for _, address := range []string{"0x1d5d", "0x0"} {
		if _, err := io.WriteString(questions, address+"\n"); err != nil || !lines.Scan() || decoded[answer](t, lines.Text()).Address != address {
			t.Fatalf("asked %s, got %s, %v", address, lines.Text(), err)
		}
	}
}

func TestInspect(t *testing.T) {
	type inspection struct {
		Kind  string
		Parts []struct {
			ID, Arch string
			Samples  int
		}
	}
	binary := decoded[inspection](t, symdrop(t, "", "inspect", "--json", "@program/bin/gcc/demo").expect(t, 0).stdout)
	if part := binary.Parts[0]; binary.Kind != "symbols" || part.Arch != "x86_64" || len(part.ID) != 40 ||
		!strings.Contains(string(fixture.Bytes(t, "perf-gcc/buildids.txt")), part.ID) {
		t.Errorf("got %+v", binary)
	}
	if recording := decoded[inspection](t, symdrop(t, "", "inspect", "--json", samply).expect(t, 0).stdout); recording.Parts[0].Samples != 574 {
		t.Errorf("got %+v", recording)
	}
	symdrop(t, "", "inspect", "@macho/fat/orbit.dSYM").expect(t, 0, "arm64", "x86_64")
	symdrop(t, "", "inspect", "@program/src/geom.h").expect(t, exitFailed, "no profile, crash report or symbol file")
}
