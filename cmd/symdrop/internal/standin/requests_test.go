package standin_test

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/standin"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// FuzzRequests wants exactly one answer to any line, since a client that gets fewer hangs, and one that gets more
// takes wrong names from then on. The only file that the tools can open is "lib".
func FuzzRequests(f *testing.F) {
	commands := []string{
		"addr2line -e lib -f -C -p", "addr2line -e lib -j .text -a -s -p",
		"llvm-symbolizer --output-style=JSON", "llvm-symbolizer --output-style=JSON --obj=lib --adjust-vma=16",
		"llvm-addr2line -e lib --output-style=JSON",
	}
	for command := range commands {
		for _, requests := range []string{
			"0x1110\n1150\r\n,\n\n", "\ufeff_init+0x10\n_fini + 010\nffffffffffffffffff\n", "DATA 0x4010\nFRAME 0x1110\n",
			"CODE \"lib\" 0x1150\nDATA 'lib' 0x4010\nFRAME FILE:lib:x86_64 4400\nBUILDID:abcd 0x1\nabsent 1\n\"lib",
		} {
			f.Add(uint8(command), requests)
		}
	}
	library := input.Bytes("lib", fixture.Bytes(f, "program/debug/gcc/libgeom.so.debug"))
	f.Fuzz(func(t *testing.T, command uint8, requests string) {
		var out bytes.Buffer
		args := strings.Fields(commands[int(command)%len(commands)])
		tool, _ := standin.Named(args[0])
		code := tool.Run(standin.Host{
			Stdin: strings.NewReader(requests), Stdout: &out, Stderr: io.Discard,
			Open: func(path string) (input.File, bool) { return library, path == library.Name },
		}, args[1:])
		answers := slices.Collect(bytes.Lines(out.Bytes()))
		if asked := len(slices.Collect(strings.Lines(requests))); code != 0 || len(answers) != asked {
			t.Fatalf("%q exits with %d after %d answers to %d requests:\n%s", args, code, len(answers), asked, &out)
		}
		for _, answer := range answers {
			if slices.Contains(args, "--output-style=JSON") && !json.Valid(answer) {
				t.Errorf("%q is not JSON", answer)
			}
		}
	})
}

func TestTheEndOfAVeryLongRequestIsDropped(t *testing.T) {
	command := []string{"addr2line", "-a", "-e", fixture.Path(t, "program/debug/gcc/libgeom.so.debug")}
	want, _, _ := ours("1110\n1150\n", command...)
	got, _, _ := ours("1110"+strings.Repeat(" ", 64<<10)+strings.Repeat("f", 1<<20)+"\n1150\n", command...)
	mustHold(t, got, "0x0000000000001110\n", "0x0000000000001150\n")
	sameText(t, "the answer", got, want)
}
