package crash_test

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// A textCase is a folder of the corpus's crash-text. The command's tests hold each to its answers.
type textCase struct {
	name, text string
	symbols    []input.File
}

func caseNamed(t testing.TB, name string) textCase {
	t.Helper()
	var c struct{ Args []string }
	fixture.JSON(t, "crash-text/"+name+"/case.json", &c)
	found := textCase{name: name, text: string(fixture.Bytes(t, "crash-text/"+name+"/input.txt"))}
	for _, arg := range c.Args[1:] {
		found.symbols = append(found.symbols, fixture.File(t, path.Join("crash-text", name, arg)))
	}
	return found
}

func allCases(t testing.TB) (cases []textCase) {
	t.Helper()
	entries, err := os.ReadDir(fixture.Path(t, "crash-text"))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "programs" {
			cases = append(cases, caseNamed(t, entry.Name()))
		}
	}
	return cases
}

func (c textCase) resolve(t testing.TB, text string) *symbolicate.Result {
	t.Helper()
	return drop.Resolve(t, nil, input.Bytes("pasted.txt", []byte(text)), c.symbols...)
}

func eachLine(change func(line string) string) func(string) string {
	return func(text string) string {
		var changed strings.Builder
		for line := range strings.Lines(text) {
			changed.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
		}
		return changed.String()
	}
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

var pastings = map[string]func(string) string{
	"bare CR":         strings.NewReplacer("\n", "\r").Replace,
	"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
	"no-break spaces": strings.NewReplacer(" ", "\u00a0").Replace,
	"colours":         eachLine(func(line string) string { return "\x1b[1;31m" + line + "\x1b[0m\x1b[K" }),
	"quoted":          eachLine(func(line string) string { return "> " + line }),
	"syslog":          eachLine(func(line string) string { return "Mar 10 09:14:27 host app[41]: " + line }),
	"container":       eachLine(func(line string) string { return "2026-03-10T09:14:27.1Z stderr F " + line }),
	"code fence":      func(text string) string { return "Any idea?\n```" + strings.TrimSpace(text) + "```\n" },
	"#012": func(text string) string {
		return "Mar 10 09:14:27 host app[41]: " + strings.NewReplacer("\n", "#012", "\t", "#011").Replace(text) + "\n"
	},
	"JSON field": func(text string) string {
		return `{"level":"fatal","stack":` + strings.ReplaceAll(quoteJSON(text), "/", `\/`) + `,"pid":41}` + "\n"
	},
	"JSON records": eachLine(func(line string) string {
		return `{"log":` + quoteJSON(line+"\n") + `,"stream":"stderr","time":"2026-03-10T09:14:27Z"}`
	}),
}

func TestEveryFormSurvivesPasting(t *testing.T) {
	for _, c := range allCases(t) {
		// The first are pasted already, and the last has large symbols.
		if strings.HasPrefix(c.name, "paste-") || strings.HasPrefix(c.name, "glibc-") || c.name == "rust-panic" {
			continue
		}
		t.Run(c.name, func(t *testing.T) { checkPastings(t, c, pastings) })
	}
}

func checkPastings(t *testing.T, c textCase, pastings map[string]func(string) string) {
	t.Helper()
	want := readtest.Stacks(c.resolve(t, c.text).Profile)
	for name, paste := range pastings {
		t.Run(name, func(t *testing.T) {
			result := c.resolve(t, paste(c.text))
			text := string(drop.Export(t, result, "text"))
			if got := readtest.Stacks(result.Profile); !maps.Equal(got, want) {
				t.Errorf("got\n%v, want\n%v in\n%.1500s", got, want, text)
			}
			for line := range strings.Lines(text) {
				if strings.HasPrefix(name, "JSON") && !json.Valid([]byte(line)) {
					t.Errorf("this is no longer JSON: %s", line)
				}
			}
		})
	}
}

// wrapAt breaks lines at spaces, as a mail program does.
func wrapAt(width int) func(string) string {
	return eachLine(func(line string) (wrapped string) {
		for len(line) > width {
			at := strings.LastIndexByte(line[:width], ' ')
			if at <= 0 || strings.TrimSpace(line[:at]) == "" {
				if at = width + strings.IndexByte(line[width:], ' '); at < width {
					break
				}
			}
			wrapped, line = wrapped+line[:at]+"\n", line[at+1:]
		}
		return wrapped + line
	})
}

func glibcCase(t *testing.T) textCase {
	c := caseNamed(t, "paste-nbsp")
	c.text = strings.NewReplacer("\u00a0\u00a0", "", "\u00a0", " ").Replace(c.text)
	return c
}

func sanitizerCase(t *testing.T) textCase {
	symbols := fixture.Files(t, asanDebug, "program/debug/asan/libgeom.so.debug")
	return textCase{"sanitizer", string(fixture.Bytes(t, "asan/report.txt")), symbols}
}

func TestFramesJoinedBySpaces(t *testing.T) {
	joined := map[string]func(string) string{"spaces": func(text string) string { return "app: " + strings.Join(strings.Fields(text), " ") + "\n" }}
	checkPastings(t, glibcCase(t), pastings)
	checkPastings(t, glibcCase(t), joined)
	checkPastings(t, sanitizerCase(t), pastings)
	checkPastings(t, sanitizerCase(t), joined)
	for _, name := range []string{"android-all-00", "gdb-bt-only", "glog", "boost", "eu-stack-modules", "lldb-bt-only", "valgrind"} {
		t.Run(name, func(t *testing.T) { checkPastings(t, caseNamed(t, name), joined) })
	}
}

func TestWrappedFrames(t *testing.T) {
	for _, c := range []textCase{glibcCase(t), sanitizerCase(t), caseNamed(t, "android-all-00"), caseNamed(t, "gdb-bt-only"), caseNamed(t, "valgrind")} {
		t.Run(c.name, func(t *testing.T) {
			checkPastings(t, c, map[string]func(string) string{
				"at 60":         wrapAt(60),
				"at 72":         wrapAt(72),
				"at 72, quoted": func(text string) string { return pastings["quoted"](wrapAt(72)(text)) },
			})
		})
	}
	const broken = "./demo(+0x1d12) [0x55b4e293fd12]\n./demo(+0x1d\n\n5e) [0x55b4e293fd5e]\n"
	if said := drop.Said(readtest.Text(t, broken)); !strings.Contains(said, "line 2 looks like part of a frame") {
		t.Errorf("it says %q", said)
	}
}

// Each run has its own load addresses, which must not be mixed up.
func TestSeveralCrashesInOneLog(t *testing.T) {
	otherRun := strings.NewReplacer("0x7f", "0x7e", "0x00007f", "0x00007e", "00007f", "00007e", "[7f", "[7e", "0x55", "0x56", "0x0000561", "0x0000571")
	for _, name := range []string{"glog", "abseil", "gdb-bt-only", "segfault-old-ld", "go-panic", "glibc-json-line", "paste-quoted", "eu-stack-modules", "kernel-oops"} {
		c := caseNamed(t, name)
		result := c.resolve(t, c.text+"restarted\n"+otherRun.Replace(c.text))
		got := map[string]int{}
		for _, stack := range result.Samples.Stack {
			own := strings.Split(readtest.Spell(result.Profile, stack), ";")
			// Frames that nothing names differ by their addresses.
			for i, frame := range own {
				if strings.Contains(frame, "0x") {
					own[i] = "?"
				}
			}
			got[strings.Join(own, ";")]++
		}
		if len(got) != 1 || len(result.Samples.Stack) != 2 || result.Crash.Crashed != 0 {
			t.Errorf("%s: the stacks are %v, and number %d crashed", name, got, result.Crash.Crashed)
		}
	}
}

// The frames are as gdb 13 and lldb 14 print those of a C library with debug information.
var debuggerTexts = map[string]string{
	"gdb": `Program received signal SIGABRT, Aborted.
Thread 1 (Thread 0x7ffff7dd1740 (LWP 2988) "a thread with a very long name"):
#0  __pthread_kill_implementation (threadid=<optimized out>, signo=signo@entry=6, no_tid=no_tid@entry=0) at ./nptl/pthread_kill.c:44
#1  0x00007ffff7e0ffb2 in __GI_raise (sig=sig@entry=6) at ../sysdeps/posix/raise.c:26
#2  0x00005555555550b6 in std::vector<int, std::allocator<int> >::at (this=0x7fffffffe658, n=3) at /usr/include/c++/12/bits/stl_vector.h:1145
#3  0x00007ffff7dfb24a in __libc_start_call_main (main=main@entry=0x5555555550c0, argc=argc@entry=2, argv=argv@entry=0x7fffffffe658) at ../sysdeps/nptl/libc_start_call_main.h:58
#4  0x0000555555555181 in ?? ()
`,
	"lldb": strings.ReplaceAll(`* thread #1, name = 'a thread with a very long name', stop reason = signal SIGABRT
  * frame #0: 0x00007f4c24a1a60c libc.so.6~__pthread_kill_implementation(threadid=<unavailable>, signo=6, no_tid=<unavailable>) at pthread_kill.c:44:76
    frame #1: 0x00007f4c249cbfb2 libc.so.6~__GI_raise(sig=6) at raise.c:26:13
    frame #2: 0x0000563344fe2585 app~___lldb_unnamed_symbol31 + 629
    frame #3: 0x00007f4c249b724a libc.so.6~__libc_start_call_main(main=(app~___lldb_unnamed_symbol23), argc=2, argv=0x00007ffd6d97cb28) at libc_start_call_main.h:58:16
    frame #4: 0x0000563344fe2181 app~___lldb_unnamed_symbol24 + 33
`, "~", "`"),
}

// checkSameJSON compares all that is read: the reason, the threads, and each frame's module and line.
func checkSameJSON(t *testing.T, clean, pasted string) {
	t.Helper()
	c := textCase{}
	if got, want := drop.Export(t, c.resolve(t, pasted), "json"), drop.Export(t, c.resolve(t, clean), "json"); string(got) != string(want) {
		t.Errorf("got\n%s, want\n%s in\n%s", got, want, pasted)
	}
}

func TestWrappedArgumentsOfADebugger(t *testing.T) {
	for _, text := range debuggerTexts {
		for width := 60; width <= 80; width++ {
			checkSameJSON(t, text, wrapAt(width)(text))
			checkSameJSON(t, text, pastings["quoted"](wrapAt(width)(text)))
		}
	}
}

func TestLinesAroundFramesJoinedBySpaces(t *testing.T) {
	const mappings = `process 2988
Mapped address spaces:

          Start Addr           End Addr       Size     Offset  Perms  objfile
      0x555555554000     0x555555555000     0x1000        0x0  r--p   /srv/app
      0x555555555000     0x555555556000     0x1000     0x1000  r-xp   /srv/app
      0x7ffff7dd1000     0x7ffff7dd4000     0x3000        0x0  rw-p
      0x7ffff7dfa000     0x7ffff7f4f000   0x155000    0x26000  r-xp   /usr/lib/libc.so.6
`
	for _, text := range []string{debuggerTexts["gdb"], debuggerTexts["gdb"] + mappings, debuggerTexts["lldb"], caseNamed(t, "go-panic").text} {
		checkSameJSON(t, text, strings.ReplaceAll(text, "\n", " "))
		checkSameJSON(t, text, strings.Join(strings.Fields(text), " "))
	}
}

func TestAPlaceInSourceIsNoModule(t *testing.T) {
	for _, m := range readtest.Text(t, "libapp.so+0x1200\nlibapp.so+0x1300\n/src/p.go:5 +0x25\n").Modules {
		if strings.Contains(m.Path, "p.go") {
			t.Errorf("%s is taken for a module", m.Path)
		}
	}
}
