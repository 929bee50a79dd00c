package perf_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/unwind"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const rawRecording = "perf-variants/gcc-dwarf.perf.data"

// unwoundByPerf returns perf's own stacks, in which callers are already lowered by one.
func unwoundByPerf(t *testing.T) []string {
	text := string(fixture.Bytes(t, "perf-variants/gcc-dwarf.script-mmap.txt"))
	// perf prints no module for this frame, which has no outer one.
	return stacks(readScript(t, strings.ReplaceAll(text, "+0x84 (inlined)\n", "+0x84 (inlined)\n\t27304 (/lib/libc.so.6)\n")))
}

func lowered(p *profile.Profile) []string {
	all := stacks(p)
	for i := range all {
		all[i] = regexp.MustCompile(`[0-9a-f]+\^`).ReplaceAllStringFunc(all[i], func(address string) string {
			value, _ := strconv.ParseUint(strings.TrimSuffix(address, "^"), 16, 64)
			return strconv.FormatUint(value-1, 16)
		})
	}
	return all
}

func TestUnwindsAsPerfDoes(t *testing.T) {
	files := fixture.Files(t, "program/bin/gcc")
	for _, path := range []string{"/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/lib/x86_64-linux-gnu/libstdc++.so.6.0.30"} {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Skipf("the recording needs %s", path)
		}
		files = append(files, input.Bytes(path, data))
	}
	result := drop.Resolve(t, nil, fixture.File(t, rawRecording), files...)
	for _, module := range result.Modules {
		if module.Report.Status == profile.Mismatch {
			t.Skipf("the recording was made with another %s", module.Name)
		}
	}
	want := unwoundByPerf(t)
	for i, got := range lowered(result.Profile) {
		if got != want[i] {
			t.Fatalf("sample %d is\n%s\nwant\n%s", i, got, want[i])
		}
	}
	expect(t, "samples and warnings", []any{result.Total(0), result.Warnings}, "[113 []]")
}

func TestStackStopsAtTheBinaryThatItNeeds(t *testing.T) {
	result := drop.Resolve(t, nil, fixture.File(t, rawRecording), fixture.Files(t, "program/bin/gcc")...)
	want, system := unwoundByPerf(t), regexp.MustCompile(`((libc\.so\.6|libstdc\+\+\.so\.6\.0\.30)\+\w+).*`)
	for i, got := range lowered(result.Profile) {
		expect(t, "stack", got, system.ReplaceAllString(want[i], "$1 [callers unknown: needs $2]"))
	}
	expectWarning(t, result.Profile, "part of libc.so.6")
}

// rawStacks has samples of generated code, whose frame pointer leads to /bin/a.
func rawStacks() *recording {
	r := newRecording()
	r.fields, r.userRegisters = usualFields|1<<12|1<<13, 1<<6|1<<7|1<<8
	r.add(80, 0, 6, uint32(8), "x86_64")
	r.mmap(0, 1, 0x1000, 0x1000, 0, "/bin/a")
	r.mmap(0, 1, 0x5000, 0x1000, 0, "//anon")
	for _, c := range []struct{ abi, framePointer, caller int }{{2, 0x8008, 0x1020}, {2, 0x8010, 0x1020}, {2, 0x8008, 0x9999}, {1, 0x8008, 0x1020}} {
		r.add(9, inUser, 1, 0x5010, int32(1), int32(1), 1, 1, 0, c.abi, c.framePointer, 0x8000, 0x5010, 32, 0, 0, c.caller, 0x1020, 24)
	}
	return r
}

func TestEveryEarlyStopIsMarked(t *testing.T) {
	p := readData(t, rawStacks().pipe())
	const leaf = "[anonymous code]@5010 "
	expectStacks(t, p, leaf+"[callers not unwound]", leaf+"[callers not unwound]", leaf+"[callers not unwound]", leaf+"[callers not unwound]")
	p, err := unwind.Stacks(p, func(profile.Module) symtab.Table { return nil })
	if err != nil {
		t.Fatal(err)
	}
	expectStacks(t, p, leaf+"a+20^ [callers unknown: needs a]", leaf+"[callers unknown: beyond the recorded stack]",
		leaf+"[callers unknown: unwinding failed]", leaf+"[callers not unwound]")
	expectWarning(t, p, "1 of 4 stacks stop early: only x86-64")
}

// The dynamic linker's entry point is assembly with no unwind rules, as this program's is.
func TestAStackThatEndsAtTheEntryPointAsksForNoFile(t *testing.T) {
	program := filepath.Join(t.TempDir(), "a")
	link := exec.Command(fixture.Tool(t, "clang"), "--target=x86_64-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-static",
		"-Wl,-z,separate-code", "-x", "assembler", "-", "-o", program)
	fixture.Tool(t, "ld.lld")
	link.Stdin = strings.NewReader(".globl _start\n.type _start,@function\n_start: .fill 16,1,0x90\n.size _start,16\n")
	if out, err := link.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r := newRecording()
	r.fields, r.userRegisters = usualFields|1<<12|1<<13, 1<<6|1<<7|1<<8
	r.add(80, 0, 6, uint32(8), "x86_64")
	r.mmap(0, 1, 0x1000, 0x1000, 0x1000, "/bin/a")
	r.add(9, inUser, 1, 0x1004, int32(1), int32(1), 1, 1, 0, 2, 0, 0x8000, 0x1004, 16, 1, 0, 16)
	recording := input.Bytes("perf.data", r.pipe())
	expectWarning(t, drop.Resolve(t, nil, recording).Profile, "add the binary itself")
	result := drop.Resolve(t, nil, recording, fixture.Disk(t, program))
	expect(t, "stacks and warnings", []any{string(drop.Export(t, result, "folded")), result.Warnings}, "[_start 1\n []]")
}
