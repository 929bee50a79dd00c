package crash_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const (
	tally    = "crash-text/programs/libtally.so.debug"
	ledger   = "crash-text/programs/ledger.debug"
	fault    = "merge_into:19;bucket_bump:11"
	inTally  = "tally_add:32;merge_checked:25;" + fault
	trapText = "orbit::fail(unsigned int)"
)

// The texts are synthetic. Their addresses and lines are those of the corpus's real cases.
func TestVariations(t *testing.T) {
	for _, c := range []struct{ name, symbols, text, want string }{
		{"a trap", tally, "[ 8.1] traps: ledger[55] general protection fault ip:7f5f07e8402f sp:7ffd91ca7428 error:0 in libtally.so[7f5f07e82000+3000]\n", fault},
		{"a trap with an offset", tally, "traps: ledger[55] trap invalid opcode ip:7f5f07e8402f sp:7ffd91ca7428 error:0 in libtally.so[302f,7f5f07e82000+3000]\n", fault},
		{"a jump to nowhere", tally, "ledger[55]: segfault at 0 ip 0000000000000000 sp 00007ffd91ca7428 error 14 in libtally.so[7f5f07e82000+3000]\n", "0x0"},
		{"gdb's own wrapping", tally, "#0  0x00007f3003e4c02f in ?? ()\n   from /lib/libtally.so\n#1  0x00007f3003e4c045 in ?? ()\n   from /lib/libtally.so\n" +
			"#2  0x00007f3003e4c055 in tally_add ()\n   from /lib/libtally.so\n#3  0x0000561a61e79282 in post (a=1,\n    b=2)\n    at l.c:42\n", "post:42;" + inTally},
		{"gdb from frame 1", tally, "#1  0x00007f3003e4c045 in ?? () from /lib/libtally.so\n#2  0x00007f3003e4c055 in tally_add () from /lib/libtally.so\n", "tally_add:32;merge_checked:25"},
		{"gdb on arm64", tally, "#1  0x0000ffff03e4c045 [PAC] in ?? () from /lib/libtally.so\n#2  0x0000ffff03e4c055 [PAC] in tally_add () from /lib/libtally.so\n", "tally_add:32;merge_checked:25"},
		{"lldb with another build", tally, "frame #0: 0x00007f06ffa1a02f libtally.so`___lldb_unnamed_symbol8 + 14\nframe #1: 0x00007f06ffa1a045 libtally.so`___lldb_unnamed_symbol9 + 4\n", "0x7f06ffa1a045;0x7f06ffa1a02f"},
		{"gdb 17's list", tally, "#0  0x00007f3003e4c02f in ?? () from /lib/libtally.so\n0x00007f3003e49000  0x00007f3003e4f000  Yes (*)     /lib/libtally.so\n", fault},
		{"gdb's list alone", tally, "#0  0x00007ffff7fbc02f in ?? () from /lib/libtally.so\n0x00007ffff7fba040  0x00007ffff7fbc05a  Yes (*)     /lib/libtally.so\n", fault},
		{"a name of another build", tally, "#0  0x00007f3003e4c02f in ?? () from /lib/libtally.so\n#1  0x00007f3003e4c255 in tally_add () from /lib/libtally.so\n", "tally_add;0x7f3003e4c02f"},
		{"eu-stack -a", tally, "TID 7:\n#0  0x00007f2348ba102f     - libtally.so\n#1  0x00007f2348ba1045 - 1 - libtally.so\n#2  0x00007f2348ba1055 - 1 tally_add - libtally.so\n", inTally},
		{"an older coredumpctl", tally, "Stack trace of thread 7:\n#0  0x00007fc2324df02f n/a (libtally.so)\n#1  0x00007fc2324df045 n/a (libtally.so)\n#2  0x00007fc2324df055 tally_add (libtally.so)\n", inTally},
		{"glog 0.7", tally, "*** SIGSEGV (@0x8) received by PID 6 (TID 0x7f) from PID 8; stack trace: ***\n    @     0x7ff9ef5db050 (/lib/libc.so.6+0x3c04f)\n" +
			"    @     0x7ff9ef7c702f (/lib/libtally.so+0x302e)\n    @     0x7ff9ef7c7045 (/lib/libtally.so+0x3044)\n", "merge_checked:25;" + fault + ";libc.so.6+0x3c050"},
		{"glog with its PC", tally, "PC: @     0x7ff9ef7c702f (unknown)\n*** SIGSEGV (@0x8) received by PID 6 (TID 0x7f) from PID 8; stack trace: ***\n" +
			"    @     0x7ff9ef7c702f (unknown)\n    @     0x7ff9ef7c7045 (unknown)\n    @     0x7ff9ef7c7055 tally_add\n", inTally},
		{"an oops on arm64", "crash-text/programs/tally_mod.ko", "[ 2.1] pc : tally_reset_slot+0x13/0x30 [tally_mod]\n[ 2.1] lr : tally_open_account+0x9/0x20 [tally_mod]\n" +
			"[ 2.1] Call trace:\n[ 2.1]  tally_reset_slot+0x13/0x30 [tally_mod]\n[ 2.1]  tally_open_account+0x9/0x20 [tally_mod]\n", ""},
		{"ESP-IDF's first entry, which is 3 too low", "crash-text/programs/zephyr.elf",
			"PC      : 0x08001514  PS      : 0x00060630\nBacktrace:0x08001511:0x20001f400x08001520:0x20001f60 |<-CORRUPTED\n", "merge_checked:25;" + fault},
		{"ESP-IDF on RISC-V", "crash-text/programs/zephyr.elf", "MEPC    : 0x08001514  RA      : 0x08001524  SP      : 0x20001f40\n", "merge_checked:25;" + fault},
		{"Zephyr on RISC-V", "crash-text/programs/zephyr.elf", "E:      ra: 08001524\nE:    mepc: 08001514\n", "merge_checked:25;" + fault},
		{"a generic text", tally, "crash!\n 1. libtally.so+0x302f\n 2. libtally.so + 0x3045 (worker)\n 3. /lib/libtally.so(+0x3055)\n", inTally},
		{"a generic text with a map", tally, "pcs: 0x7f36fb51502f, 0x7f36fb515045, 0x7f36fb515055\n" +
			"7f36fb512000-7f36fb513000 r--p 00000000 fe:00 7 /lib/libtally.so\n7f36fb513000-7f36fb516000 r-xp 00001000 fe:00 7 /lib/libtally.so\n", inTally},
		{"a signed offset", tally, "#0 0xffff9d00302f  (/lib/libtally.so+0x302f)\n#1 0x3bffff9d003044  (/lib/libtally.so+0x3b000000003044)\n", "merge_checked:25;" + fault},
		{"a signed address", tally, "#0 0xffff9d00302f  (/lib/libtally.so+0x302f)\n#1 0x3bffff9d003044  (<unknown module>)\n", "merge_checked:25;" + fault},
		{"Safari", "wasm/orbit.names.wasm", "<?>.wasm-function[4]@[wasm code]\nwasm-stub@[wasm code]\nrun@https://x.test/a.js:5:25\n", "run:5;wasm-stub;" + trapText},
		{"Safari 26", "wasm/orbit.names.wasm", "4@wasm-function[4]\n@https://x.test/a.js:5:25\n", "(anonymous):5;" + trapText},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := textCase{symbols: fixture.Files(t, c.symbols)}.resolve(t, c.text)
			if c.want == "" {
				// The oops of the corpus has the same two frames at its top.
				whole := caseNamed(t, "kernel-oops")
				p := whole.resolve(t, whole.text).Profile
				spelled := readtest.Spell(p, p.Samples.Stack[0])
				c.want = spelled[strings.Index(spelled, "tally_open_account"):]
			}
			readtest.Want(t, result, map[string]int64{c.want: 1})
		})
	}
}

// The log is synthetic.
func TestKernelTracesAreToldApart(t *testing.T) {
	const log = `INFO: task a:12 blocked for more than 120 seconds.
Call Trace:
 [<ffffffff81010000>] schedule+0x351/0xa20
 [<ffffffff81020000>] ? stale+0x1/0xa20
 [<ffffffff81030000>] worker.isra.0+0x5d/0xe0 [my_mod]
Call Trace:
 <IRQ>
 tick+0x351/0xa20
 </IRQ>
RIP: 0010:halt+0xb/0x10
RSP: 0018:ffffb3a2c0b47d98 EFLAGS: 00010202
 idle+0x5/0x10
Allocated by task 5:
 kmalloc+0x1/0x20
 open+0x1/0x20 [m]
PC is at leaf+0x4/0x20 [m]
LR is at middle+0x8/0x20
[<bf000004>] (leaf [m]) from [<c0100008>] (middle+0x8/0x20)
[<c0100008>] (middle) from [<bf100008>] (root+0x8/0x20 [m])
`
	readtest.Want(t, readtest.Text(t, log), map[string]int64{"worker.isra.0;schedule": 1, "idle;halt;tick": 1, "open;kmalloc": 1, "root;middle;leaf": 1})
}

func TestWhatCrashed(t *testing.T) {
	for name, want := range map[string]string{
		"gdb-threads":      "SIGSEGV in 30600 of 2",
		"gdb-bt-only":      "SIGSEGV in 0 of 1",
		"lldb-image-list":  "SIGSEGV at 0x8 in 1 of 2",
		"coredumpctl":      "SIGSEGV in 31685 of 2",
		"valgrind":         "SIGSEGV at 0x8 in 0 of 2",
		"glog":             "SIGSEGV at 0x8 in 0 of 1",
		"boost":            "SIGSEGV in 0 of 1",
		"rust-panic":       "panic in 5911 of 1",
		"go-panic":         "SIGSEGV at 0x0 in 1 of 1",
		"jvm-hs-err":       "SIGSEGV at 0x8 in 6530 of 1",
		"kernel-oops":      "kernel NULL pointer dereference at 0x8 in 1342 of 1",
		"segfault-new-ld":  "SIGSEGV at 0x8 in 5558 of 1",
		"zephyr-fault":     "MPU FAULT at 0x4 in 0 of 1",
		"glibc-syslog-012": "SIGSEGV in 0 of 1",
	} {
		p := readtest.Text(t, caseNamed(t, name).text).Profile
		got := p.Crash.Reason
		if p.Crash.HasAddress {
			got += fmt.Sprintf(" at %#x", p.Crash.Address)
		}
		if got += fmt.Sprintf(" in %d of %d", p.Threads[p.Samples.Thread[p.Crash.Crashed]].TID, len(p.Samples.Stack)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
		for _, f := range p.Frames[1:] {
			if f.Found != profile.FoundInText {
				t.Errorf("%s: a frame was found by %q", name, f.Found)
			}
		}
	}
	if p := readtest.Text(t, "goroutine 1 [sleep]:\nmain.main()\n\t/a/main.go:5 +0x1d\n").Profile; p.Crash.Crashed != -1 {
		t.Errorf("in a dump of goroutines, number %d crashed", p.Crash.Crashed)
	}
}

func TestInferencesAreTold(t *testing.T) {
	c := caseNamed(t, "gdb-mappings")
	frames, _, _ := strings.Cut(c.text, "(gdb) info proc")
	// The addresses are those of the mappings that were cut off.
	for _, address := range []string{"inferred to be 0x7f36fb512000", "inferred to be 0x564631eec000"} {
		if said := drop.Said(c.resolve(t, frames)); !strings.Contains(said, address) {
			t.Errorf("%q is not in %q", address, said)
		}
	}
	if said := drop.Said(readtest.Text(t, "libtally.so+0x302f\nlibtally.so+0x3045\n")); !strings.Contains(said, "generic reading") {
		t.Errorf("it says %q", said)
	}
}

// Both programs start the same way, and nothing else in the text tells which one ran.
func TestTwoProgramsThatFitAreBothRefused(t *testing.T) {
	const listing = "00001000 00000100 T %s\n000011c0 00000022 T _start\n00003000 00000400 T work\n"
	const text = "#0  0x0000561a61e79282 in ?? ()\n#1  0x00007f3003c83305 in __libc_start_main () from /lib/libc.so.6\n#2  0x0000561a61e771e1 in ?? ()\n"
	first, second := input.Bytes("a.nm", fmt.Appendf(nil, listing, "one")), input.Bytes("b.nm", fmt.Appendf(nil, listing, "two"))
	readtest.Want(t, textCase{symbols: []input.File{first}}.resolve(t, text), map[string]int64{"_start;__libc_start_main;work": 1})
	readtest.Want(t, textCase{symbols: []input.File{first, second}}.resolve(t, text), map[string]int64{"0x561a61e771e1;__libc_start_main;0x561a61e79282": 1})
}

func TestSummaryLine(t *testing.T) {
	c := sanitizerCase(t)
	_, summary, _ := strings.Cut(string(drop.Export(t, c.resolve(t, c.text), "text")), "SUMMARY:")
	// The sanitizer's own summary of a second run, with symbols, names this place.
	if summary, _, _ = strings.Cut(summary, "\n"); !strings.Contains(summary, "=> int demo::peek<int>(int const*) at src/main.cpp:67") {
		t.Errorf("got %q", summary)
	}
}

func TestASliceCanBeChosen(t *testing.T) {
	text := input.Bytes("-", []byte("3   orbit    0x0000000104a58358 orbit + 856\n"))
	universal := fixture.File(t, "macho/fat/orbit.dSYM/Contents/Resources/DWARF/orbit")
	if said := drop.Said(drop.Resolve(t, nil, text, universal)); !strings.Contains(said, "--set arch=") {
		t.Errorf("it says %q", said)
	}
	readtest.Want(t, drop.Resolve(t, input.Settings{"arch": "arm64"}, text, universal), map[string]int64{"orbit::step(unsigned int):36": 1})
}

// The map is synthetic.
func TestEmscriptenSymbolMap(t *testing.T) {
	symbols := input.Bytes("orbit.js.symbols", []byte("0:a\n1:b\n2:c\n3:d\n4:fail\\28int\\2c\\20int\\29\n5:middle\n6:outer\n"))
	v8, _, _ := strings.Cut(string(fixture.Bytes(t, "wasm/trap.txt")), "    at Object")
	const safari = "<?>.wasm-function[4]@[wasm code]\n<?>.wasm-function[5]@[wasm code]\n<?>.wasm-function[6]@[wasm code]\n"
	for _, text := range []string{v8, safari} {
		for _, files := range [][]input.File{{symbols}, {symbols, fixture.File(t, "wasm/orbit.wasm")}} {
			readtest.Want(t, textCase{symbols: files}.resolve(t, text), map[string]int64{"outer;middle;fail(int, int)": 1})
		}
	}
}

func TestAPanicWithNoAddressesSaysHowToGetThem(t *testing.T) {
	const text = "thread 'main' panicked at a.rs:1:2:\nno\nnote: run with `RUST_BACKTRACE=1` environment variable to display a backtrace\n"
	if _, err := drop.Session(t, nil, input.Bytes("-", []byte(text))).Resolve("-"); err == nil || !strings.Contains(err.Error(), "RUST_BACKTRACE=full") {
		t.Errorf("the error is %v", err)
	}
}

func TestASavedReportInfersLoadAddressesLater(t *testing.T) {
	export := report.ExportWith([]byte("<!doctype html>\n" + `<meta name="generator" content="symdrop report"><!--symdrop:data-->`))
	for _, name := range []string{"glog", "gdb-sharedlibrary", "lldb-bt-only", "segfault-old-lld", "segfault-new-lld", "kernel-oops"} {
		c := caseNamed(t, name)
		var saved strings.Builder
		if err := export.Write(&saved, readtest.Text(t, c.text).Profile); err != nil {
			t.Fatal(err)
		}
		later := drop.Resolve(t, nil, input.Bytes("saved.html", []byte(saved.String())), c.symbols...)
		if got, want := drop.Export(t, later, "text"), drop.Export(t, c.resolve(t, c.text), "text"); string(got) != string(want) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestMarksReadBack(t *testing.T) {
	const text = "./app(+0x1005)[0x555555555005] in f(int, int) at a.c:3 [or: g(int, char) | h] [guessed]\n"
	p := readtest.Text(t, text).Profile
	site := p.Sites[p.Frames[1].Site]
	if f := p.Funcs[site.Func]; p.Strings[f.Name] != "f(int, int)" || site.Line != 3 || p.Strings[f.Also] != "g(int, char)\nh" || f.Flags != profile.GuessedName {
		t.Errorf("got %+v on line %d, with %q", f, site.Line, p.Strings)
	}
	c := caseNamed(t, "coredumpctl")
	withIDs := string(drop.Export(t, c.resolve(t, c.text), "text"))
	guessed := strings.ReplaceAll(withIDs, "tally.c:25", "tally.c:25 [guessed]")
	if got := string(drop.Export(t, c.resolve(t, guessed), "text")); got != withIDs || guessed == withIDs {
		t.Errorf("a guess that an id confirms becomes\n%s", got)
	}
}
