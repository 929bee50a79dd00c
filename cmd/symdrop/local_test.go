//go:build linux

package main

import (
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// The build IDs in perf-gcc/perf.data.
const (
	kernelID = "34dadca40afd420a31bb69f690351985154d4c66"
	demoID   = "0925b4629282c75b2c4073e69c35dd682e38625a"
	geomID   = "9470b5d20a0e21e1a8200ed5e3520cf9ad6c19e7"
)

const kernelSymbols = "ffffffff81000000 T _text\nffffffff81000000 T _stext\nffffffff8175cb90 T alloc_pages_mpol\n" +
	"ffffffff8175cd00 d data\nffffffff823fbb20 T _etext\n"

// No test may depend on what perf has cached for the user who runs it.
func init() { os.Setenv("PERF_BUILDID_DIR", os.DevNull) }

// A fakeMachine is a synthetic /proc, /sys, /tmp and perf cache.
type fakeMachine struct {
	*testing.T
	root string
}

// newMachine returns the machine on which the corpus was recorded, an hour after it booted.
func newMachine(t *testing.T) fakeMachine {
	m := fakeMachine{t, t.TempDir()}
	systemRoot = m.root
	t.Cleanup(func() { systemRoot = "/" })
	t.Setenv("PERF_BUILDID_DIR", filepath.Join(m.root, "cache"))
	m.write("proc/sys/kernel/hostname", "demo-host\n")
	m.write("proc/stat", fmt.Sprintf("cpu 0\nbtime %d\n", time.Now().Add(-time.Hour).Unix()))
	m.write("proc/kallsyms", kernelSymbols)
	m.write("sys/kernel/notes", "\x04\x00\x00\x00\x01\x00\x00\x00\x03\x00\x00\x00Xen\x00x\x00\x00\x00"+noteOf(kernelID))
	return m
}

func noteOf(id string) string {
	raw, _ := hex.DecodeString(id)
	return "\x04\x00\x00\x00\x14\x00\x00\x00\x03\x00\x00\x00GNU\x00" + string(raw)
}

func (m fakeMachine) must(err error) {
	if m.Helper(); err != nil {
		m.Fatal(err)
	}
}

func (m fakeMachine) write(name, content string) string {
	path := filepath.Join(m.root, name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o777))
	m.must(os.WriteFile(path, []byte(content), 0o666))
	return path
}

func (m fakeMachine) age(path string, by time.Duration) {
	m.must(os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
}

func cacheEntry(id string) string { return "cache/.build-id/" + id[:2] + "/" + id[2:] }

// expectNames runs top, and checks that it prints the name if and only if there is no refusal.
func expectNames(t *testing.T, name, refusal string, args ...string) {
	t.Helper()
	top := symdrop(t, "", append([]string{"top", "-v", "-n", "0"}, args...)...).expect(t, 0, refusal)
	if strings.Contains(top.stdout, name) != (refusal == "") {
		t.Errorf("%s, with the refusal %q:\n%s%s", name, refusal, top.stdout, top.stderr)
	}
}

func TestKallsymsIsUsedOnlyForTheSameKernelAndBoot(t *testing.T) {
	for refusal, change := range map[string][2]string{
		"":                     {"tmp/nothing", ""},
		"another build ID":     {"sys/kernel/notes", noteOf(demoID)},
		"does not tell its":    {"sys/kernel/notes", noteOf(kernelID)[:30]},
		"is from demo-host":    {"proc/sys/kernel/hostname", "twin\n"},
		"older than this boot": {"proc/stat", fmt.Sprintf("cpu 0\nbtime %d\n", time.Now().Add(time.Hour).Unix())},
		"of another boot":      {"proc/kallsyms", strings.ReplaceAll(kernelSymbols, "ffffffff8", "ffffffff9")},
		"kptr_restrict":        {"proc/kallsyms", "0000000000000000 T _text\n0000000000000000 T alloc_pages_mpol\n"},
	} {
		m := newMachine(t)
		m.write(change[0], change[1])
		recording := place(t, "perf-gcc/perf.data", m.root, "perf.data")
		expectNames(t, "alloc_pages_mpol", refusal, recording)
		if refusal == "" {
			expectNames(t, "alloc_pages_mpol", "[kernel.kallsyms]: missing", "--no-system", recording)
		}
	}
}

func TestOnlyKernelModulesThatStayedAreNamed(t *testing.T) {
	m := newMachine(t)
	m.write("proc/kallsyms", kernelSymbols+"ffffffffc0001000 t stayed\t[nf_nat]\nffffffffc0009000 t moved\t[xfs]\n"+
		"ffffffffc0003000 t rebuilt\t[kvm]\nffffffffc0004000 t bpf_prog_new\t[bpf]\n")
	m.write("proc/modules", "nf_nat 4096 0 - Live 0xffffffffc0001000\nxfs 4096 0 - Live 0xffffffffc0009000\nkvm 4096 0 - Live 0xffffffffc0003000 (O)\n")
	m.write("sys/module/kvm/notes/.note.gnu.build-id", noteOf(demoID))
	p := &profile.Profile{Modules: []profile.Module{{}, {Name: kernelName, ID: symtab.ID{Code: kernelID}}, {ID: symtab.ID{Code: geomID}}}}
	space := profile.Space{Mappings: []profile.Mapping{
		{Mapping: symtab.Mapping{Path: kernelName + "_text", Offset: 0xffffffff81000000}, Module: 1},
		{Mapping: symtab.Mapping{Path: "/lib/modules/6.1/nf-nat.ko.xz", Start: 0xffffffffc0001000}},
		{Mapping: symtab.Mapping{Path: "[xfs]", Start: 0xffffffffc0002000}},
		{Mapping: symtab.Mapping{Path: "[kvm]", Start: 0xffffffffc0003000}, Module: 2},
	}}
	local := localFiles{passedOver: map[string][]string{}}
	text, _ := io.ReadAll(local.kernelSymbols(recording{Profile: p, saved: time.Now()}, space)[0].Stream())
	if want := kernelSymbols + "ffffffffc0001000 t stayed\t[nf_nat]\n"; string(text) != want {
		t.Errorf("kept:\n%s", text)
	}
}

func TestPerfsCacheInEveryLayout(t *testing.T) {
	for _, kernelCopy := range []string{cacheEntry(kernelID), cacheEntry(kernelID) + "/kallsyms", "cache/[kernel.kcore]/" + kernelID + "/2024/kallsyms"} {
		m := newMachine(t)
		m.write("proc/kallsyms", "")
		m.write(kernelCopy, strings.ReplaceAll(kernelSymbols, "ffffffff8", "ffffffff9"))
		place(t, "program/bin/gcc/demo", m.root, cacheEntry(demoID)+"/elf")
		place(t, "program/debug/gcc/demo.debug", m.root, cacheEntry(demoID)+"/debug")
		place(t, "program/debug/gcc/libgeom.so.debug", m.root, cacheEntry(geomID))
		symdrop(t, "", "top", "-n", "0", "@perf-gcc/perf.data").expect(t, 0, "alloc_pages_mpol", "geom::potential", "demo::")
	}
}

func TestTheVDSOTakesAFileByItsIDAlone(t *testing.T) {
	m := newMachine(t)
	// libgeom stands in for the vDSO, whose code differs from kernel to kernel.
	script := strings.ReplaceAll(string(fixture.Bytes(t, "perf-variants/lld-bidmmap.script-mmap.txt")), "/opt/demo/lld/libgeom.so", "[vdso]")
	recording := m.write("perf.txt", script)
	symdrop(t, "", "top", "-v", recording, place(t, "traps/guessed/solver.debug", m.root, "[vdso]")).expect(t, 0, "[vdso]: missing")
	for line := range strings.Lines(string(fixture.Bytes(t, "perf-lld/buildids.txt"))) {
		if id, path, _ := strings.Cut(line, " "); strings.Contains(path, "libgeom") {
			place(t, "program/debug/lld/libgeom.so.debug", m.root, cacheEntry(id)+"/vdso")
		}
	}
	symdrop(t, "", "top", "-v", recording).expect(t, 0, "[vdso]: matched")
}

func TestAJITMapIsUsedOnlyIfTheRecordedProcessWroteIt(t *testing.T) {
	const stale = "outside the recording's time"
	running := func(m fakeMachine, minutesAfterBoot int) {
		m.write("proc/13308/stat", fmt.Sprintf("13308 (a) b) S%s %d 0\n", strings.Repeat(" 0", 18), minutesAfterBoot*6000))
	}
	for name, c := range map[string]struct {
		refusal string
		change  func(m fakeMachine, jitMap, recording string)
	}{
		"written during the run":  {"", func(fakeMachine, string, string) {}},
		"of an earlier process":   {stale, func(m fakeMachine, jitMap, _ string) { m.age(jitMap, time.Minute) }},
		"of a later process":      {stale, func(m fakeMachine, _, recording string) { m.age(recording, time.Minute) }},
		"of one that still runs":  {"", func(m fakeMachine, _, recording string) { m.age(recording, time.Minute); running(m, 30) }},
		"of a later one that run": {stale, func(m fakeMachine, _, recording string) { m.age(recording, 40*time.Minute); running(m, 30) }},
		"left before one started": {stale, func(m fakeMachine, jitMap, _ string) { m.age(jitMap, 40*time.Minute); running(m, 30) }},
		"on another machine":      {"is from demo-host", func(m fakeMachine, _, _ string) { m.write("proc/sys/kernel/hostname", "twin") }},
		"a pipe": {"no plain file", func(m fakeMachine, jitMap, _ string) {
			m.must(os.Remove(jitMap))
			m.must(syscall.Mkfifo(jitMap, 0o666))
		}},
		"of another user": {"another user", func(m fakeMachine, jitMap, _ string) {
			if os.Chown(jitMap, 12345, 12345) != nil {
				m.Skip("only root can give a file away")
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			// The recording is given another name for node, so that the one of this machine is not read.
			data := strings.ReplaceAll(string(fixture.Bytes(t, "node-jit/perf.data")), "/usr/bin/node", "/not/any/node")
			jitMap, recording := place(t, "node-jit/perf-13308.map", m.root, "tmp/perf-13308.map"), m.write("perf.data", data)
			c.change(fakeMachine{t, m.root}, jitMap, recording)
			expectNames(t, "JS:*fill", c.refusal, recording)
			if c.refusal == "" {
				pack := filepath.Join(m.root, "p.zip")
				symdrop(t, "", "pack", "-o", pack, recording).expect(t, 0)
				expectNames(t, "JS:*fill", "", "--no-system", pack)
			}
		})
	}
}

func TestAJITDumpIsFoundThroughItsMapping(t *testing.T) {
	const recordedPath = "/opt/demo2/jit/jit-4774.dump"
	m := newMachine(t)
	m.write("proc/sys/kernel/hostname", "")
	// A path in perf.data cannot grow, so it leads to the folder through the working directory.
	data := strings.ReplaceAll(string(fixture.Bytes(t, "traps/jit-reuse/perf.data")), recordedPath, "/proc/self/cwd/jit-4774.dump")
	place(t, "traps/jit-reuse/jit.dump", m.root, "jit-4774.dump")
	t.Chdir(m.root)
	symdrop(t, "", "top", "-v", m.write("perf.data", data)).expect(t, 0, "third", "jit-4774.dump: matched")
}

func TestARecordedPathWithNoIDIsATestedGuess(t *testing.T) {
	m := newMachine(t)
	binary := place(t, "traps/guessed/solver.debug", m.root, "bin/solver")
	recording := m.write("perf.txt", strings.ReplaceAll(string(fixture.Bytes(t, "traps/guessed/profile.txt")), "/opt/demo2/solver/solver", binary))
	expectNames(t, "relax_grid [guessed]", "", recording)
	expectNames(t, "relax_grid", "solver: missing", "--no-system", recording)

	for _, name := range []string{"export.pb.gz", "export.json"} {
		export := filepath.Join(m.root, name)
		symdrop(t, "", "--no-system", recording, "-o", export).expect(t, 0)
		expectNames(t, "relax_grid", name+" is an export", export)
	}

	m.age(recording, time.Minute)
	expectNames(t, "relax_grid", "it is newer than perf.txt", recording)

	m.age(place(t, "cores/tiny-arm64", m.root, "bin/solver"), time.Hour)
	symdrop(t, "", "top", recording).expect(t, 0, "solver: mismatch")

	m.must(os.Remove(binary))
	m.must(syscall.Mkfifo(binary, 0o666))
	expectNames(t, "relax_grid", "solver: missing", recording)
}
