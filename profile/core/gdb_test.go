package core_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/coretest"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// A call is one function of a stack. Only those that have a line are named.
type call struct {
	pc       uint64
	function string
	line     string
}

// listFrames prints each thread's frames, but not the tail calls that gdb infers, nor what it finds outside all code.
const listFrames = `python
for thread in gdb.selected_inferior().threads():
  thread.switch(); frame = gdb.newest_frame()
  while frame:
    at = frame.find_sal()
    if frame.level() and frame.type() != gdb.SIGTRAMP_FRAME and not (frame.name() or gdb.solib_name(frame.pc())) and frame.newer().type() != gdb.SIGTRAMP_FRAME or frame.level() and not frame.pc():
      break
    if frame.type() != gdb.TAILCALL_FRAME:
      print("frame", thread.ptid[1], frame.pc(), at.symtab and at.symtab.filename.split("/")[-1] + ":" + str(at.line), frame.name(), sep="\t")
    frame = frame.older()`

func framesByGDB(t *testing.T, c coretest.Core) map[int64][]call {
	threads := map[int64][]call{}
	for line := range strings.Lines(c.GDB(t, "set backtrace past-main", "set backtrace past-entry", "set backtrace limit 100", listFrames)) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); fields[0] == "frame" {
			id, _ := strconv.ParseInt(fields[1], 10, 64)
			pc, _ := strconv.ParseUint(fields[2], 10, 64)
			found := call{pc: pc}
			if fields[3] != "None" {
				found.function, found.line = bare(fields[4]), fields[3]
			}
			threads[id] = append(threads[id], found)
		}
	}
	return threads
}

// bare leaves out of a C++ name what tools spell differently: its scopes, arguments and return type.
func bare(name string) string {
	brackets := regexp.MustCompile(`<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]| const$|\.abi0$|\.cold$`)
	for brackets.MatchString(name) {
		name = strings.TrimSpace(brackets.ReplaceAllString(name, ""))
	}
	return name[strings.LastIndexAny(name, ": ")+1:]
}

func processAddress(p *profile.Profile, frame profile.Frame) uint64 {
	if frame.Kind == profile.ProcessAddress {
		return frame.Address
	}
	module := p.Modules[frame.Module]
	return frame.Address - module.Offset + module.Start
}

// callsOf returns a sample's calls, innermost first, and how each was found.
func callsOf(p *profile.Profile, sample int) (calls []call, found []profile.Found) {
	for stack := p.Samples.Stack[sample]; stack != 0; stack = p.Stacks[stack].Parent {
		frame := p.Frames[p.Stacks[stack].Frame]
		for site := range p.Chain(p.Stacks[stack].Frame) {
			c := call{pc: processAddress(p, frame)}
			if site.Line != 0 {
				c.function, c.line = bare(p.FuncName(site.Func)), fmt.Sprintf("%s:%d", path.Base(p.Strings[site.File]), site.Line)
			}
			if frame.Kind != profile.NoAddress {
				calls, found = append(calls, c), append(found, frame.Found)
			}
		}
	}
	return calls, found
}

func spell(calls []call) string {
	var text strings.Builder
	for _, c := range calls {
		fmt.Fprintf(&text, "  %#x %s %s\n", c.pc, c.function, c.line)
	}
	return text.String()
}

func named(calls []call) []call {
	return slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.line == "" })
}

// compareWithGDB holds every frame to gdb's. Then it takes the system's libraries away, and the program's own frames must stay.
func compareWithGDB(t *testing.T, recipe coretest.Recipe) {
	c := coretest.Make(t, recipe)
	files, want := c.Files(t), framesByGDB(t, c)
	whole, alone := drop.Resolve(t, nil, files[0], files[1:]...), drop.Resolve(t, nil, files[0], files[1])
	if len(want) == 0 || len(whole.Threads) != len(want) {
		t.Fatalf("there are %d threads, and gdb has %d", len(whole.Threads), len(want))
	}
	for sample, thread := range whole.Threads {
		expected := want[thread.TID]
		got, _ := callsOf(whole.Profile, sample)
		agrees := slices.Equal(got, expected)
		if recipe.CPU == "arm" {
			// Much of Debian's libc for ARM has no unwind tables. There gdb guesses from prologues, and often stops early.
			own, known := named(got), named(expected)
			agrees = got[0] == expected[0] && len(own) >= max(len(known), 1) && slices.Equal(own[:len(known)], known) &&
				slices.Contains([]string{"main", "worker", "faulty_worker"}, own[len(own)-1].function)
		}
		if !agrees {
			t.Errorf("thread %d has\n%sand in gdb\n%s", thread.TID, spell(got), spell(expected))
		}
		if own, _ := callsOf(alone.Profile, sample); !slices.Equal(named(own), named(got)) {
			t.Errorf("without libraries, thread %d has\n%sand with them\n%s", thread.TID, spell(own), spell(got))
		}
	}
}

func compareAll(t *testing.T, recipes []coretest.Recipe) {
	for _, recipe := range recipes {
		t.Run(recipe.Name(), func(t *testing.T) {
			t.Parallel()
			compareWithGDB(t, recipe)
		})
	}
}

func TestFramesEqualGDBs(t *testing.T) {
	compareAll(t, []coretest.Recipe{
		{Source: "crash.c", Argument: "threads", Flags: "-O2"},
		{Source: "crash.c", Argument: "abort", Flags: "-O0"},
		{Source: "crash.c", Argument: "handler", Flags: "-O2", CPU: "arm64"},
	})
}

func TestLongFramesEqualGDBs(t *testing.T) {
	fixture.Long(t)
	var recipes []coretest.Recipe
	for _, cpu := range []string{"x86_64", "x86", "arm64", "arm"} {
		for i, way := range []string{"fault", "abort", "assert", "null", "strlen", "callback", "handler", "altstack", "threads"} {
			recipes = append(recipes, coretest.Recipe{Source: "crash.c", Argument: way, CPU: cpu, Flags: []string{"-O0", "-O2"}[i%2], Clang: i%4 >= 2})
		}
		recipes = append(recipes,
			coretest.Recipe{Source: "crash.c", Argument: "abort", CPU: cpu, Flags: "-O0 -static"},
			coretest.Recipe{Source: "crash.c", Argument: "handler", CPU: cpu, Flags: "-O2 -no-pie"})
	}
	compareAll(t, append(recipes,
		coretest.Recipe{Source: "crash.c", Argument: "vdso", Flags: "-O2 -fuse-ld=lld"},
		coretest.Recipe{Source: "crash.c", Argument: "threads", Flags: "-O2 -static-pie"},
		coretest.Recipe{Source: "crash.c", Argument: "threads", Flags: "-O0", Gcore: true},
		coretest.Recipe{Source: "panic.go"},
		coretest.Recipe{Source: "panic.go", CPU: "arm64"},
		coretest.Recipe{Source: "throw.cpp", Flags: "-O2"},
		coretest.Recipe{Source: "throw.cpp", Flags: "-O0", Clang: true},
		coretest.Recipe{Source: "throw.cpp", Flags: "-O2", CPU: "arm64"},
	))
}

// gdb cannot strip signatures without the mask that qemu leaves out, so the source is the reference.
func TestSignedReturnAddressesAreStripped(t *testing.T) {
	files := coretest.Make(t, coretest.Recipe{Source: "crash.c", Argument: "abort", Flags: "-O2 -mbranch-protection=standard", CPU: "arm64"}).Files(t)
	calls, found := callsOf(drop.Resolve(t, nil, files[0], files[1:]...).Profile, 0)
	mentions(t, spell(named(calls)), `^.* give_up crash.c:22\n.* run crash.c:90\n.* main crash.c:100\n$`)
	if slices.Max(found) != profile.FoundByCFI {
		t.Errorf("the frames were found as %v", found)
	}
}

func TestLongGoWithoutRulesIsWalkedByFramePointers(t *testing.T) {
	fixture.Long(t)
	files := coretest.Make(t, coretest.Recipe{Source: "panic.go", Flags: "-ldflags=-w"}).Files(t)
	calls, _ := callsOf(drop.Resolve(t, nil, files[0], files[1]).Profile, 0)
	mentions(t, spell(calls), `runtime.gopanic .*\n.* main.length panic.go:9\n(.* main.length panic.go:11\n){3}.* main.main panic.go:17\n.* runtime.main .*\n.* runtime.goexit .*\n$`)
}
