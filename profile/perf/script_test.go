package perf_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/perf"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// chain prints frames in perf's columns, each given as "address rest".
func chain(frames ...string) string {
	var text strings.Builder
	for _, frame := range frames {
		address, rest, _ := strings.Cut(frame, " ")
		fmt.Fprintf(&text, "\t%16s %s\n", address, rest)
	}
	return text.String() + "\n"
}

// names spells the printed names and lines of a sample's innermost frame.
func names(p *profile.Profile, sample int) (names []string) {
	for site := range p.Chain(p.Stacks[p.Samples.Stack[sample]].Frame) {
		names = append(names, strings.TrimSuffix(fmt.Sprintf("%s %s:%d", p.FuncName(site.Func), p.Strings[site.File], site.Line), " :0"))
	}
	return names
}

func TestHeaders(t *testing.T) {
	for header, want := range map[string]string{
		"geom worker 10029  1027.396291:    2004008 cpu-clock: ":                       "geom worker 0/10029 [{cpu-clock nanoseconds}] 2004008",
		"pool 2 [x] 12/34 [001]  5.000000001: 7 cycles:ppp: ":                          "pool 2 [x] 12/34 [{cycles:ppp count}] 7",
		"kworker/0:1    34 [000] K     2026-01-02 03:04:05.000006     5.000001: cs:  ": "kworker/0:1 0/34 [{cs count}] 1",
		"1234 34 [000] 5.000001: sched:sched_switch: prev_comm=a prev_pid=1 ==> b":     "1234 0/34 [{sched:sched_switch count}] 1",
		"#worker 34 5.000001: 9 faults:     7ffd00000010 ":                             "#worker 0/34 [{faults count}] 9",
		"demo    2004008 ":          "demo 0/0 [{period count}] 2004008",
		"dd 12/34 cpu-clock: ":      "dd 12/34 [{cpu-clock count}] 1",
		"demo    34          3 cs:": "demo 0/34 [{cs count}] 3",
		"demo ":                     "demo 0/0 [] 1",
		"":                          " 0/0 [] 1",
	} {
		p := readScript(t, strings.Repeat(header+"\n"+chain("10 f (/bin/a)", "20 g (/bin/a)"), 2))
		expectStacks(t, p, "a+10 a+20^", "a+10 a+20^")
		thread := p.Threads[0]
		expect(t, header, fmt.Sprintf("%s %d/%d %v %d", thread.Name, thread.PID, thread.TID, p.Metrics[1:], p.Samples.Weights[len(p.Metrics)-1][0]), want)
	}
}

const mapsA = "a 1 1.000000: PERF_RECORD_MMAP2 1/1: [0x550000001000(0x1000) @ 0x3000 fe:00 1 0]: r-xp /bin/a\n"

func TestSamplesWithNoChain(t *testing.T) {
	for _, line := range []string{
		"               a     1 2.000000: 1 cs:      550000001010 f+0x1 (/bin/a)",
		"               a     7 2.000000: 1 cs:      550000001010 f (/bin/a (deleted)) insn: 48 8b",
		"               a     1 2.000000: 1 faults:     7f0000000000 table (/lib/b.so)     550000001010 f (/bin/a)        1a2b3c000",
		"               a     1 2.000000: 1 branches:      550000001010 f (/bin/a) =>     550000001800 g (/bin/a)",
		"               a     1 2.000000: sched:sched_wakeup: comm=b pid=2     550000001010 f",
		"a 1 2.000000: 1 cs: 550000001010 f (/bin/a)",
		"               a     9 2.000000: 1 cs:      7f0000000010 f (/bin/a+0x3010)",
	} {
		p := readScript(t, mapsA+line+"\n")
		expectStacks(t, p, "a+3010")
		expect(t, line, names(p, 0), "[f]")
	}
}

func TestChainsHoldOffsetsOrAddresses(t *testing.T) {
	const header = "a 1 2.000000: 1 cs: \n"
	const fixed = "a 1 1.000000: PERF_RECORD_MMAP2 1/1: [0x401000(0x800000) @ 0x1000 fe:00 1 0]: r-xp /bin/a\n"
	for text, want := range map[string]string{
		mapsA + header + chain("3010 f (/bin/a)"):                           "a+3010",
		mapsA + header + chain("550000001010 f (/bin/a)"):                   "a+3010",
		header + chain("550000001010 f (/bin/a)"):                           "a@550000001010",
		fixed + header + chain("500000 f (/bin/a)", "2000 g (/bin/a)"):      "a+500000 a+2000^",
		fixed + header + chain("500000 f (/bin/a)", "c00000 g (/bin/a)"):    "a+100000 a+800000^",
		header + chain("500000 f (/bin/a)", "7f0000001000 g (/lib/b.so)"):   "a@500000 b.so@7f0000001000^",
		header + chain("c0100000 k ([kernel.kallsyms])", "10 f (/bin/a)"):   "[kernel.kallsyms]@c0100000 a+10",
		header + chain("7f0000001000 JS:f (x) (/tmp/perf-1.map)"):           "[anonymous code]@7f0000001000",
		header + chain("fffffffffffffe00 [unknown] ([unknown])", "10 (/a)"): "a+10",
	} {
		expectStacks(t, readScript(t, text), want)
	}
	expectWarning(t, readScript(t, header+chain("500000 f (/bin/a)")), "taken as addresses")
}

func TestMissingColumnsAreNamed(t *testing.T) {
	expectWarning(t, readScript(t, "               a     1 2.000000: sched:sched_wakeup: comm=b pid=2\n"), "-F +ip")
	expectWarning(t, readScript(t, mapsA+"a 1 2.000000: 1 cs: \n"+chain("3010")), "-F +dso")
	expect(t, "no chains", readScript(t, "   2000000      550000001010 f+0x18 (/bin/a)\n").Warnings, "[]")
}

func TestPrintedNamesAreKept(t *testing.T) {
	const header = "a 1 2.000000: 1 cs: \n"
	for text, want := range map[string]string{
		chain("10 f(int (*)(int)) const+0x1a (/my (old) dir/a)"):                          "[f(int (*)(int)) const]",
		chain("10 _ZN1a1fEv+0x1 (/bin/a)"):                                                "[a::f()]",
		chain("10 [unknown] (/bin/a)"):                                                    "[]",
		chain("10 in+0x1 (inlined)", "10 out+0x1 (/bin/a)", "10 out+0x1 (/bin/a)"):        "[in out]",
		chain("10 in+0x1\n  a.h:3 (inlined)", "10 out+0x1 (/bin/a)\n  a.c:9"):             "[in a.h:3 out a.c:9]",
		chain("10 f (/bin/a)\n  a[10]", "ffffffff81000010 k ([kernel.kallsyms])\n  ??:0"): "[f]",
	} {
		p := readScript(t, header+text)
		expect(t, text, []any{names(p, 0), p.Warnings}, "["+want+" []]")
	}
}

func TestTaskRecords(t *testing.T) {
	sample := func(tid string) string {
		return "a " + tid + " 2.000000: 1 cs:      550000001010 [unknown] ([unknown])\n"
	}
	p := readScript(t, mapsA+
		"a 1 1.000000: PERF_RECORD_FORK(2:2):(1:1)\n"+sample("2")+
		"b 2 1.000000: PERF_RECORD_COMM exec: b:c:2/2\n"+sample("2")+sample("1")+
		"a 1 1.000000: PERF_RECORD_LOST lost 12\n"+
		"Warning: some message of perf's\n"+
		"a 1 3.000000: 1 cs: \n\n")
	expectStacks(t, p, "a+3010", "@550000001010", "a+3010", "")
	expectWarning(t, p, "lost 12 records")
	expectWarning(t, p, `skipped 1 line in no form that perf script prints, line 8: "Warning`)
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	for _, name := range []string{"perf-variants/gcc-dwarf.script-mmap.txt", "perf-lld/perf-script-flat-mmap.txt"} {
		text := string(fixture.Bytes(t, name))
		want, saved := readScript(t, text), fixture.Saved(text)
		saved["spaces"] = []byte(strings.ReplaceAll(text, "\t", "        "))
		saved["no last line end"] = []byte(strings.TrimSpace(text))
		saved["upper-case hex"] = []byte(regexp.MustCompile(`0x[0-9a-f]+| [0-9a-f]{3,} `).ReplaceAllStringFunc(text, strings.ToUpper))
		for change, data := range saved {
			t.Run(change, func(t *testing.T) { expectStacks(t, read(t, perf.ScriptFormat, data), stacks(want)...) })
		}
	}
}

func TestTextCutIsFlagged(t *testing.T) {
	text := mapsA + strings.Repeat("a 1 2.000000: 1 cs: \n"+chain("3010 f(int)+0x1 (/bin/a)", "3020 g (/bin/a)"), 2)
	for size := 1; size < len(text); size++ {
		if strings.HasSuffix(text[:size], "\n\n") || strings.HasSuffix(text[:size], ": \n") {
			continue // Nothing tells this from a shorter recording.
		}
		if p, err := perf.ScriptFormat.Read(input.Bytes("cut", []byte(text[:size])), nil); err == nil && len(p.Warnings) == 0 {
			t.Errorf("cut after %q, it is taken as whole", text[max(0, size-20):size])
		}
	}
}

func TestDamagedHeaderKeepsSamplesApart(t *testing.T) {
	p := readScript(t, "a 1 2.000000: 1 cs: \n"+chain("10 f (/bin/a)")+"a 1 2.0#0: 1 cs: \n"+chain("20 g (/bin/a)"))
	expectStacks(t, p, "a+10", "a+20")
	expectWarning(t, p, "line 4")
}

func TestLimits(t *testing.T) {
	const header = "a 1 2.000000: 1 cs: \n"
	for name, text := range map[string]string{
		"stack":  header + strings.Repeat("\t10 f (/a)\n", 65_537),
		"inline": header + strings.Repeat("\t10 f (inlined)\n", 1026),
		"line":   header + strings.Repeat("x", 17<<20),
	} {
		if _, err := perf.ScriptFormat.Read(input.Bytes(name, []byte(text)), nil); !errors.Is(err, input.ErrLimit) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestFirefoxRecording(t *testing.T) {
	p := drop.Resolve(t, nil, fixture.Foreign(t, "public/perf-script-firefox.txt"))
	expect(t, "samples, and those of the default event", []any{len(p.Samples.Stack), p.Total(0)}, "[73 72]")
	expect(t, "first frame", names(p.Profile, 0), "[native_irq_return_iret]")
}

func TestOnlyPerfFilesAreTaken(t *testing.T) {
	files := fixture.Files(t, ".")
	for _, text := range []string{
		"            bash-123   [000] d...  5.000001: sched_switch: prev_comm=bash\n",
		"           PID: 1234 (app)\n           UID: 997 (app)\n        Signal: 11 (SEGV)\n",
		"[    5.000001] usb 1-1: new device\n",
		"     7f0000001000\n     7f0000002000\n",
		"func f() {\n\tadd(1)\n\tface (x)\n}\n",
		"                 U free\n0000000000001000 T main\n",
		"0000000000001000 0000000000000020 T main\n0000000000001020 0000000000000008 t add\n",
		"ffffffff81000000 0000000000000020 T start\n",
	} {
		files = append(files, input.Bytes(text, []byte(text)))
	}
	for _, f := range files {
		head, _ := f.Head()
		isScript := (strings.Contains(f.Name, "script") || strings.Contains(f.Name, "traps/") && !strings.Contains(f.Name, "jemalloc")) && strings.Contains(f.Name, ".txt")
		if perf.ScriptFormat.Sniff(head) != isScript || perf.DataFormat.Sniff(head) != (strings.Contains(f.Name, "perf.data") && !strings.HasSuffix(f.Name, ".tar.bz2")) {
			t.Errorf("%q is told wrongly", f.Name)
		}
	}
}
