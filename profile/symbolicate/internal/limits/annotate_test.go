package limits

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/disasm"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestInstructionsOfAFunction(t *testing.T) {
	capped(t, "32 MiB of nop", 2*giB, func(t *testing.T) {
		library := filepath.Join(t.TempDir(), "demo.so")
		build := exec.Command(fixture.Tool(t, "clang"), "--target=x86_64-linux", "-fuse-ld=lld", "-shared", "-nostdlib", "-x", "assembler", "-", "-o", library)
		build.Stdin = strings.NewReader(".type f,@function\nf: .fill 32<<20,1,0x90\n.size f,.-f\n")
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		result := drop.Resolve(t, nil, input.Bytes("addresses.txt", []byte("0x10000\n0x10001\n")), fixture.Disk(t, library))
		functions := result.Annotate(symbolicate.AnnotateOptions{Decoder: disasm.For, Match: func(name string) bool { return name == "f" }})
		if len(functions) != 1 {
			t.Fatalf("%d functions are listed", len(functions))
		}
		if f := functions[0]; len(f.Instructions) != 2*miB || !strings.Contains(f.Problem, "over the limit of 2 MiB") {
			t.Errorf("%d instructions are listed, with the problem %q", len(f.Instructions), f.Problem)
		}
	})
}
