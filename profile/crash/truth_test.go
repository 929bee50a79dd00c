package crash_test

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

type truthFrame struct {
	Module, Runtime string
	AsIs            bool   `json:"used_as_is"`
	Lookup          string `json:"lookup_vaddr"`
	Chain           []struct {
		Function, File string
		Line           uint32
	} `json:"inline_chain_innermost_first"`
}

func truthOf(t *testing.T, name string) []truthFrame {
	var truth struct{ Frames []truthFrame }
	fixture.JSON(t, name, &truth)
	return truth.Frames
}

func framesOf(p *profile.Profile) (frames []profile.FrameID) {
	for _, stack := range p.Samples.Stack {
		for ; stack != 0; stack = p.Stacks[stack].Parent {
			frames = append(frames, p.Stacks[stack].Frame)
		}
	}
	return frames
}

// checkTruth compares every frame outside the system's libraries, in the profile and in the text.
func checkTruth(t *testing.T, report input.File, truth []truthFrame, symbols ...input.File) {
	t.Helper()
	result := drop.Resolve(t, nil, report, symbols...)
	frames, text := framesOf(result.Profile), string(drop.Export(t, result, ""))
	if len(frames) < len(truth) {
		t.Fatalf("%s has %d frames, want %d", report.Name, len(frames), len(truth))
	}
	for i, want := range truth {
		sites := slices.Collect(result.Chain(frames[i]))
		if strings.HasPrefix(want.Module, "/lib/") {
			continue
		}
		if len(sites) != len(want.Chain) {
			t.Fatalf("%s, frame %d: got %d calls, want %v", report.Name, i, len(sites), want.Chain)
		}
		for depth, call := range want.Chain {
			site := sites[depth]
			name := result.FuncName(site.Func)
			if call.Function != name || site.Line != call.Line ||
				call.Line != 0 && path.Base(result.Strings[site.File]) != path.Base(call.File) {
				t.Errorf("%s, frame %d: got %s on line %d, want %v", report.Name, i, name, site.Line, call)
			}
			var found bool
			if _, text, found = strings.Cut(text, name); !found {
				t.Fatalf("%s, frame %d: the text lacks %s", report.Name, i, name)
			}
		}
	}
}

func TestRecordedReports(t *testing.T) {
	for _, c := range [][3]string{
		{"glibc-backtrace/gcc.txt", "glibc-backtrace/gcc.truth.json", "gcc"},
		{"glibc-backtrace/lld.txt", "glibc-backtrace/lld.truth.json", "lld"},
		{"asan/report.txt", "asan/truth.json", "asan"},
	} {
		debug := fixture.Files(t, "program/debug/"+c[2]+"/demo.debug", "program/debug/"+c[2]+"/libgeom.so.debug")
		checkTruth(t, fixture.File(t, c[0]), truthOf(t, c[1]), debug...)
		checkTruth(t, fixture.File(t, c[0]), truthOf(t, c[1]), append(debug, fixture.Files(t, "program/bin/"+c[2])...)...)
	}
}

func TestWasmTrap(t *testing.T) {
	checkTruth(t, fixture.File(t, "wasm/trap.txt"), truthOf(t, "wasm/truth.json"), fixture.File(t, "wasm/orbit.debug.wasm"))
}

// appleReports returns a synthetic report in both forms. Each frame of the truth is in a thread
// of its own, and a return address lies under a frame in a system library.
func appleReports(truth []truthFrame, arch, uuid string, base, signature uint64) (text, ips string, listed []truthFrame) {
	var threads []string
	for i, f := range truth {
		pc, _ := input.Hex(f.Runtime)
		text += fmt.Sprintf("\nThread %d:\n", i)
		frames, printed, number := "", pc, 0
		if !f.AsIs {
			text += "0   libsystem_c.dylib             \t0x0000000180001008 abort + 8\n"
			frames, printed, number = `{"imageOffset":4104,"imageIndex":1},`, pc|signature, 1
			listed = append(listed, truthFrame{Module: "/lib/"})
		}
		text += fmt.Sprintf("%d   orbit                         \t0x%016x %#x + %d\n", number, printed, base, pc-base)
		threads = append(threads, fmt.Sprintf(`{"id":%d,"frames":[%s{"imageOffset":%d,"imageIndex":0}]}`, i, frames, pc-base))
		listed = append(listed, f)
	}
	text += fmt.Sprintf("\nBinary Images:\n  %#x - %#x +com.example.orbit (1.0) <%s> /Applications/My App/orbit\n", base, base+0x3fff, uuid)
	ips = fmt.Sprintf(`{"bug_type":"309"}`+"\n"+`{"procName":"orbit","threads":[%s],"usedImages":[{"base":%d,"size":16384,"uuid":%q,"name":"orbit"},`+
		`{"base":6442450944,"size":8192,"name":"libsystem_c.dylib"}],"cpuType":%q}`, strings.Join(threads, ",\n"), base, uuid, arch)
	return "Code Type: " + arch + " (Native)\n" + text, ips, listed
}

const arm64UUID = "4c4c4485-5555-3144-a193-77282444290c"

func TestAppleReports(t *testing.T) {
	for _, c := range []struct {
		truth, arch, uuid string
		base, signature   uint64
	}{
		{"macho/truth-arm64.json", "ARM-64", arm64UUID, 0x104a58000, 0},
		{"macho/truth-arm64.json", "ARM-64", arm64UUID, 0x104a58000, 0x3b2d0080 << 32},
		{"macho/truth-x86_64.json", "X86-64", "4C4C44FC55553144A19584D55F8100A4", 0x10e7c3000, 0},
	} {
		text, ips, truth := appleReports(truthOf(t, c.truth), c.arch, c.uuid, c.base, c.signature)
		dSYM := fixture.File(t, "macho/fat/orbit.dSYM/Contents/Resources/DWARF/orbit")
		checkTruth(t, input.Bytes("orbit.crash", []byte(text)), truth, dSYM)
		checkTruth(t, input.Bytes("orbit.ips", []byte(ips)), truth, dSYM)
	}
}

func TestTombstone(t *testing.T) {
	ids := map[string]string{"libcomet.so": "55ffc04c7aafd8f4b257ef703ea1e79957321987", "liborbit.so": "a8bd9b635b1307a7d7a93fd13fc7be1f4ec252fb"}
	truth := truthOf(t, "b2g/truth.json")
	for _, prefix := range []string{"    ", "10-12 03:18:21.127  2051  2051 F DEBUG   :       "} {
		text := prefix + "ABI: 'arm'\n" + prefix + "backtrace:\n"
		for i, f := range truth {
			// Android's unwinder steps back itself, so it prints an address inside the call.
			address, _ := input.Hex(f.Lookup)
			text += fmt.Sprintf("%s#%02d pc %08x  %s (BuildId: %s)\n", prefix, i, address, f.Module, ids[path.Base(f.Module)])
		}
		checkTruth(t, input.Bytes("tombstone_00", []byte(text)), truth, fixture.Files(t, "b2g/symbols/liborbit.so", "b2g/symbols/libcomet.so")...)
	}
}

func TestOtherProjectsReports(t *testing.T) {
	for _, c := range []struct {
		name, thread             string
		threads, frames, modules int
	}{
		{"apple-macos.crash", "Thread 0", 55, 13, 272},
		{"apple-macos.ips", "Thread 0 Crashed: com.apple.main-thread", 3, 15, 8},
		{"android-tombstone-arm64.txt", "xcrash.sample", 1, 75, 7},
	} {
		f := fixture.Foreign(t, "public/"+c.name)
		result := drop.Resolve(t, nil, f)
		thread := slices.IndexFunc(result.Threads, func(thread profile.Thread) bool { return thread.Name == c.thread })
		frames := len(result.AppendSites(nil, result.Samples.Stack[slices.Index(result.Samples.Thread, int32(thread))]))
		withID := slices.DeleteFunc(slices.Clone(result.Modules), func(m profile.Module) bool { return m.ID.IsZero() })
		if len(result.Threads) != c.threads || frames != c.frames || len(result.Modules)-1 != c.modules || len(withID) != c.modules {
			t.Errorf("%s: %d threads, %d frames, %d modules, %d with ids", c.name, len(result.Threads), frames, len(result.Modules)-1, len(withID))
		}
		if text, _ := io.ReadAll(f.Stream()); string(drop.Export(t, result, "text")) != string(text) {
			t.Errorf("%s changes although there are no symbols", c.name)
		}
	}
}
