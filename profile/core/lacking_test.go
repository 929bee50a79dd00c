package core_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/coretest"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestAnAbortAsksForAMissingOrWrongProgram(t *testing.T) {
	files := coretest.Make(t, coretest.Recipe{Source: "crash.c", Argument: "abort", Flags: "-O2"}).Files(t)
	other := coretest.Make(t, coretest.Recipe{Source: "crash.c", Argument: "abort", Flags: "-O1"}).Files(t)[1]
	const asked = `(?s)needs program or libc.so.6\].*addresses in program, whose file is missing or of another build`
	mentions(t, printed(t, drop.Resolve(t, nil, files[0])), asked)
	mentions(t, printed(t, drop.Resolve(t, nil, files[0], other)), asked, `program: mismatch\. `)
	if text := printed(t, drop.Resolve(t, nil, files[0], files[1])); strings.Contains(text, "another build") {
		t.Errorf("the right program is asked for:\n%s", text)
	}
}

func TestAStepWithoutTheBinaryIsMarked(t *testing.T) {
	c := coretest.Make(t, coretest.Recipe{Source: "fault.c", Flags: "-O0", Text: `
		void fault(void) { *(volatile int *)0 = 1; }
		int main(void) { fault(); }`})
	debug := c.Program + ".debug"
	if err := exec.CommandContext(t.Context(), fixture.Tool(t, "objcopy"), "--only-keep-debug", c.Program, debug).Run(); err != nil {
		t.Fatal(err)
	}
	files := c.Files(t)
	mentions(t, printed(t, drop.Resolve(t, nil, files[0], fixture.Disk(t, debug))),
		`#1 +main at .*frames above it may be missing\]\n`, `may lack frames in the middle.* for program; add the binary`)
	if text := printed(t, drop.Resolve(t, nil, files[0], files[1:]...)); strings.Contains(text, " may ") {
		t.Errorf("a stack that rules gave is doubted:\n%s", text)
	}
}

// The array lies on the stack, at an offset from a frame pointer that the scan does not recover for certain.
func TestVariablesAfterAScanAreNotInTheDump(t *testing.T) {
	files := coretest.Make(t, coretest.Recipe{Source: "stack.c", Flags: "-O0", Text: `
		#include <stdlib.h>
		int main(int count, char **arguments) { int kept[2] = {count, 7}; abort(); }`, Clang: true}).Files(t)
	mentions(t, printed(t, drop.Resolve(t, nil, files[0], files[1]).WithVariables()), `kept = <not in the dump>`)
	mentions(t, printed(t, drop.Resolve(t, nil, files[0], files[1:]...).WithVariables()), `kept = \{2, 7\}`)
}
