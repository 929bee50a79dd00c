package crash_test

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

type jsonCrash struct {
	Reason, Address string
	Threads         []struct {
		Name    string
		Crashed bool
		Frames  []struct {
			Address, Module, Function, File, Found string
			Line                                   uint32
			Inlined, Guessed                       bool
		}
	}
}

func asJSON(t *testing.T, report input.File, symbols ...input.File) (crash jsonCrash) {
	t.Helper()
	if err := json.Unmarshal(drop.Export(t, drop.Resolve(t, nil, report, symbols...), "json"), &crash); err != nil {
		t.Fatal(err)
	}
	return crash
}

func TestJSONHasAFrameForEachCall(t *testing.T) {
	crash := asJSON(t, fixture.File(t, "glibc-backtrace/gcc.txt"), fixture.Files(t, "program/debug/gcc/demo.debug", "program/debug/gcc/libgeom.so.debug")...)
	frames, text := crash.Threads[0].Frames, string(fixture.Bytes(t, "glibc-backtrace/gcc.txt"))
	for _, want := range truthOf(t, "glibc-backtrace/gcc.truth.json") {
		var address string
		_, text, _ = strings.Cut(text, "[")
		address, text, _ = strings.Cut(text, "]")
		if frames[0].Address != address {
			t.Errorf("the frame at %s is %+v", address, frames[0])
		}
		if strings.HasPrefix(want.Module, "/lib/") {
			frames = frames[1:]
			continue
		}
		for i, call := range want.Chain {
			got := frames[i]
			// The text has no build IDs, so each file is matched by its name alone.
			if got.Address != address || got.Module != path.Base(want.Module) || got.Line != call.Line ||
				got.Inlined != (i < len(want.Chain)-1) || got.Found != "text" || !got.Guessed || got.Function == "" {
				t.Errorf("got %+v, want %+v at %s", got, call, address)
			}
		}
		frames = frames[len(want.Chain):]
	}
	if len(frames) > 0 {
		t.Errorf("%d frames too many", len(frames))
	}
}

func TestReasonOfCrashText(t *testing.T) {
	const frames = "./app(+0x1189)[0x55d0c8a01189]\n./app(+0x1200)[0x55d0c8a01200]\n"
	for heading, want := range map[string][2]string{
		"":                          {},
		"the design is signal 99":   {},
		"SIGNATURE of SIGUSR1 lost": {},
		"==7==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008 (pc 0x55 bp 0x7f T0)": {"SIGSEGV", "0x8"},
		"==7==ERROR: AddressSanitizer: attempting double-free on 0x602000000010 in thread T0:":      {"attempting double-free"},
		"WARNING: ThreadSanitizer: data race (pid=9)":                                               {"data race"},
		"a.c:3:5: runtime error: division by zero":                                                  {"division by zero"},
		"signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0":                                 {"SIGSEGV", "0x0"},
		"signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------":                               {"SIGABRT"},
		"*** SIGSEGV (@0x8) received by PID 6076":                                                   {"SIGSEGV", "0x8"},
		"[signal SIGSEGV: segmentation violation code=0x1 addr=0x10 pc=0x49e16b]":                   {"SIGSEGV", "0x10"},
		"yesterday: SIGBUS at address 0x1\ntoday: SIGILL":                                           {"SIGILL"},
		"Caught signal 11, backtrace:":                                                              {"SIGSEGV"},
		"BUG: kernel NULL pointer dereference, address: 0000000000000008":                           {"kernel NULL pointer dereference", "0x8"},
	} {
		for form, text := range fixture.Saved(heading + "\n" + frames) {
			if got := asJSON(t, input.Bytes("crash.txt", text)); got.Reason != want[0] || got.Address != want[1] {
				t.Errorf("%q, saved %s: got %q at %q, want %q", heading, form, got.Reason, got.Address, want)
			}
		}
	}
	if got := asJSON(t, fixture.File(t, "asan/report.txt")); got.Reason != "heap-use-after-free" || got.Address != "0x603000000044" {
		t.Errorf("got %q at %q", got.Reason, got.Address)
	}
}

func TestReasonOfOtherProjectsReports(t *testing.T) {
	for name, want := range map[string][2]string{
		"apple-macos.crash": {"SIGSEGV", "0x88"}, "apple-macos.ips": {"EXC_CRASH (SIGABRT)"}, "android-tombstone-arm64.txt": {"SIGSEGV", "0x0"},
	} {
		if got := asJSON(t, fixture.Foreign(t, "public/"+name)); got.Reason != want[0] || got.Address != want[1] {
			t.Errorf("%s: got %q at %q, want %q", name, got.Reason, got.Address, want)
		}
	}
}

func TestTheCrashedThreadComesFirst(t *testing.T) {
	const frame = ":\n0   orbit  \t0x0000000104a58358 0x104a58000 + 856\n\n"
	text := "Exception Type:  EXC_BAD_ACCESS (SIGSEGV)\nException Subtype: KERN_INVALID_ADDRESS at 0x0000000000000045\n\n" +
		"Thread 0" + frame + "Thread 1" + frame + "Thread 2 Crashed" + frame + "Thread 3" + frame
	crash := asJSON(t, input.Bytes("synthetic.crash", []byte(text)))
	var names []string
	for i, thread := range crash.Threads {
		if names = append(names, thread.Name); thread.Crashed != (i == 0) {
			t.Errorf("%s: crashed is %v", thread.Name, thread.Crashed)
		}
	}
	if !slices.Equal(names, []string{"Thread 2 Crashed", "Thread 0", "Thread 1", "Thread 3"}) || crash.Reason != "EXC_BAD_ACCESS (SIGSEGV)" || crash.Address != "0x45" {
		t.Errorf("got %q, with %s at %s", names, crash.Reason, crash.Address)
	}
}

func TestTheLineAboveAStackIsNoThreadsNameInJSON(t *testing.T) {
	const native = "\n./app(+0x1189)[0x55d0c8a01189]\n./app(+0x1200)[0x55d0c8a01200]\n"
	const panicked = "\nstack backtrace:\n   0:     0x562cd47baf2d - <unknown>\n   1:     0x562cd47ace2a - <unknown>\n"
	for _, c := range []struct{ heading, frames, inJSON, inViews string }{
		{"", native, "", "backtrace"},
		{"==5748== Invalid write of size 4", native, "", "==5748== Invalid write of size 4"},
		{"freed by thread T1 here:", native, "freed by thread T1 here", "freed by thread T1 here"},
		{"thread 'worker' panicked at a.rs:1:2:", panicked, "worker", "worker"},
	} {
		report := input.Bytes("synthetic.txt", []byte(c.heading+c.frames))
		inJSON, inViews := asJSON(t, report).Threads[0].Name, drop.Resolve(t, nil, report).Threads[0].Name
		if inJSON != c.inJSON || inViews != c.inViews {
			t.Errorf("under %q, JSON has %q and the profile %q", c.heading, inJSON, inViews)
		}
	}
}

func TestAScriptsErrorIsTheReason(t *testing.T) {
	const frames = "\n    at f (/srv/app.min.js:1:456)\n    at /srv/app.min.js:1:384\n"
	for heading, want := range map[string]string{
		"throw new Error(\"bad \"+e)\n^\n\nError: bad 9":   "Error: bad 9",
		"09:14:27 Uncaught TypeError: x is null":           "TypeError: x is null",
		"RangeError [ERR_OUT_OF_RANGE]: too big\nIt was 9": "RangeError [ERR_OUT_OF_RANGE]: too big",
		"Error: the child got SIGKILL":                     "Error: the child got SIGKILL",
		"no Errors so far":                                 "",
	} {
		if got := asJSON(t, input.Bytes("synthetic.txt", []byte(heading+frames))); got.Reason != want || !got.Threads[0].Crashed {
			t.Errorf("under %q: got %+v", heading, got)
		}
	}
}
