package standin_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/pprof/driver"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/standin"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// TestMain lets a link to the test binary be one of the tools, or pprof.
func TestMain(m *testing.M) {
	if tool, ok := standin.Named(os.Args[0]); ok {
		_ = os.WriteFile(os.Getenv("STANDIN_RAN"), nil, 0o666) // The test that wants the file looks for it.
		os.Exit(tool.Run(host(os.Stdin, os.Stdout, os.Stderr), os.Args[1:]))
	}
	if filepath.Base(os.Args[0]) != "pprof" {
		os.Exit(m.Run())
	}
	if err := driver.PProf(&driver.Options{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func host(stdin io.Reader, stdout, stderr io.Writer) standin.Host {
	return standin.Host{Stdin: stdin, Stdout: stdout, Stderr: stderr, Open: func(path string) (input.File, bool) {
		data, err := os.ReadFile(path)
		return input.Bytes(filepath.ToSlash(path), data), err == nil
	}}
}

// ours runs a command, whose first word names a tool.
func ours(stdin string, command ...string) (stdout, stderr string, code int) {
	var out, messages bytes.Buffer
	tool, _ := standin.Named(command[0])
	code = tool.Run(host(strings.NewReader(stdin), &out, &messages), command[1:])
	return out.String(), messages.String(), code
}

// needVersions skips where the tools are not those whose output is copied.
func needVersions(t *testing.T) {
	t.Helper()
	for tool, version := range map[string]string{"addr2line": " 2.40", "llvm-symbolizer": "version 14."} {
		if out, _ := exec.Command(fixture.Tool(t, tool), "--version").Output(); !strings.Contains(string(out), version) {
			t.Skipf("%s is not of%s", tool, version)
		}
	}
}

// same holds our stdout and exit code to those of the real tool, and returns the output.
func same(t *testing.T, stdin string, command ...string) string {
	t.Helper()
	peer := exec.Command(fixture.Tool(t, command[0]), command[1:]...)
	peer.Stdin = strings.NewReader(stdin)
	want, _ := peer.Output() // The exit code is compared below.
	got, messages, code := ours(stdin, command...)
	if code != peer.ProcessState.ExitCode() {
		t.Errorf("%q: exit %d, want %d: %s", command, code, peer.ProcessState.ExitCode(), messages)
	}
	sameText(t, fmt.Sprintf("%q", command), got, string(want))
	return got
}

func sameText(t *testing.T, what, got, want string) {
	t.Helper()
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	if from := max(0, at-150); got != want {
		t.Errorf("%s differs at byte %d:\n got %.400q\nwant %.400q", what, at, got[from:], want[from:])
	}
}

// addresses lists about this many addresses of each section that has the flag, a line each.
func addresses(t *testing.T, path string, flag elf.SectionFlag, count uint64) string {
	t.Helper()
	f, err := elf.Open(path)
	check(t, err)
	defer f.Close()
	var lines strings.Builder
	for _, s := range f.Sections {
		for addr := s.Addr; s.Flags&flag != 0 && addr < s.Addr+s.Size; addr += s.Size/count + 1 {
			fmt.Fprintf(&lines, "%#x\n", addr)
		}
	}
	return lines.String()
}

func code(t *testing.T, path string) string { return addresses(t, path, elf.SHF_EXECINSTR, 400) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// place copies a corpus file, and returns the path of the copy.
func place(t *testing.T, corpusName string, path ...string) string {
	t.Helper()
	whole := filepath.Join(path...)
	check(t, os.MkdirAll(filepath.Dir(whole), 0o777))
	check(t, os.WriteFile(whole, fixture.Bytes(t, corpusName), 0o777))
	return whole
}

func mustHold(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.600s", part, text)
		}
	}
}
