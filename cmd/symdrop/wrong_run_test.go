//go:build linux

package main

import (
	"debug/elf"
	"encoding/hex"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// weightOf returns the weight of the samples that top finds in a function, and for the base if there is one.
func weightOf(t *testing.T, function string, args ...string) (total, base int64) {
	t.Helper()
	top := symdrop(t, "", append([]string{"top", "--json", "-n", "0", "--metric", "samples"}, args...)...).expect(t, 0)
	for _, row := range decoded[symbolicate.Comparison](t, top.stdout).Rows {
		if strings.Contains(row.Function, function) {
			total, base = total+row.Total, base+row.BaseTotal
		}
	}
	return total, base
}

// Two copies of a recording differ only in their age, so the machine's files fit the addresses of both.
func TestTheFilesOfOneRunNameNoOther(t *testing.T) {
	for function, corpusName := range map[string]string{"alloc_pages_mpol": "perf-gcc/perf.data", "JS:*fill": "node-jit/perf.data"} {
		m := newMachine(t)
		place(t, "node-jit/perf-13308.map", m.root, "tmp/perf-13308.map")
		data := strings.ReplaceAll(string(fixture.Bytes(t, corpusName)), "/usr/bin/node", "/not/any/node")
		fresh, twin, old := m.write("fresh.data", data), m.write("twin.data", data), m.write("old.data", data)
		m.age(old, 2*time.Hour)
		once, _ := weightOf(t, function, fresh)
		if once == 0 {
			t.Fatalf("%s has no samples", function)
		}
		pack := func(name string, files ...string) string {
			zip := filepath.Join(m.root, name)
			symdrop(t, "", append([]string{"pack", "-o", zip}, files...)...).expect(t, 0)
			return zip
		}
		ofFresh := pack("fresh.zip", fresh)
		for _, c := range []struct {
			times int64
			files []string
		}{
			{1, []string{fresh, old}},
			{2, []string{fresh, old, twin}},
			{1, []string{ofFresh, old}},
			{2, []string{ofFresh, twin}},
			{1, []string{pack("mixed.zip", old, fresh)}},
			{2, []string{pack("twins.zip", fresh, old, twin)}},
			{1, []string{pack("again.zip", ofFresh, old)}},
		} {
			if got, _ := weightOf(t, function, append(c.files, "--merge")...); got != c.times*once {
				t.Errorf("%s weighs %v in %q, and %v in one recording", function, got, c.files, once)
			}
		}
		if got, base := weightOf(t, function, ofFresh, "--base", old); got != once || base != 0 {
			t.Errorf("%s weighs %v, and %v in a base of another run", function, got, base)
		}
	}
}

func TestARefusedFileDoesNotShapeTheStacks(t *testing.T) {
	m := newMachine(t)
	// Changing the path in the table of build IDs leaves the module with none.
	data := string(fixture.Bytes(t, "perf-variants/gcc-dwarf.perf.data"))
	id, _ := hex.DecodeString(demoID)
	at := strings.LastIndex(data, string(id))
	at += strings.Index(data[at:], "gcc/demo")
	recording := m.write("perf.data", data[:at]+"X"+data[at+1:])
	// This synthetic build has unwind rules that fit the recording, and other code.
	binary := string(fixture.Bytes(t, "program/bin/gcc/demo"))
	parsed, err := elf.NewFile(strings.NewReader(binary))
	m.must(err)
	code := parsed.Section(".text")
	wrong := m.write("demo", binary[:code.Offset]+strings.Repeat("\x90", int(code.Size))+binary[code.Offset+code.Size:])
	fold := func(files ...string) outcome {
		return symdrop(t, "", append([]string{"--no-system", "--format", "folded", recording, "@program/bin/gcc/libgeom.so"}, files...)...)
	}
	fold("@program/bin/gcc/demo").expect(t, 0, "was chosen by its name")
	want := fold().expect(t, 0, "needs demo").stdout
	if got := fold(wrong).expect(t, 0, "demo: mismatch", "follow no call").stdout; got != want {
		t.Errorf("with a wrong build the stacks are\n%.1500s\nand with none\n%.1500s", got, want)
	}
	checkPack(t, []string{"--no-system", recording, wrong}, "--format folded")
}

func TestCrashTextMustBearOutTheFileAtItsPath(t *testing.T) {
	const unproven = "do not show that the"
	m := newMachine(t)
	binary := place(t, "program/bin/gcc/demo", m.root, "bin/demo")
	place(t, "program/debug/gcc/demo.debug", m.root, "bin/demo.debug")
	text := strings.ReplaceAll(string(fixture.Bytes(t, "glibc-backtrace/gcc.txt")), "/opt/demo/gcc/demo", binary)
	expectNames(t, "demo::check", "", m.write("same.txt", text))
	// These synthetic texts are of a build in which code has moved by a few bytes.
	expectNames(t, "demo::check", unproven, m.write("one.txt", strings.NewReplacer("260)", "262)", "260]", "262]").Replace(text)))
	moved := m.write("moved.txt", strings.NewReplacer("260", "262", "d5e", "d5c", "441", "43f").Replace(text))
	expectNames(t, "demo::check", "3 of 4 return addresses follow no call", moved, binary, binary+".debug")

	first, _, _ := strings.Cut(text, "\n")
	short := m.write("short.txt", first+"\n")
	expectNames(t, "[guessed]", unproven, short)
	expectNames(t, "[guessed]", "", short, binary, binary+".debug")
}
