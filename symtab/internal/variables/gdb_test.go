package variables_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/coretest"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

type variable struct {
	Name, Type, Value string
	Scalar            bool
}

type frame struct {
	Address, Function string
	Variables         []variable
}

func crashed(t testing.TB, r coretest.Recipe) (coretest.Core, []input.File) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + r.Source + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	if r.Text = string(text); r.CPU != "" && r.CPU != "x86_64" {
		r.Flags += " -no-pie" // In qemu's cores, gdb does not find where a program was loaded.
	}
	core := coretest.Make(t, r)
	files := core.Files(t)
	split, _ := filepath.Glob(filepath.Join(filepath.Dir(core.Program), "*.dwo"))
	for _, path := range split {
		files = append(files, fixture.Disk(t, path))
	}
	return core, files
}

func ourFrames(t testing.TB, files []input.File) []frame {
	t.Helper()
	var written bytes.Buffer
	var dump struct{ Threads []struct{ Frames []frame } }
	if err := crash.JSONExport.Write(&written, drop.Resolve(t, nil, files[0], files[1:]...).WithVariables().Profile); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(written.Bytes(), &dump); err != nil {
		t.Fatal(err)
	}
	return dump.Threads[0].Frames
}

func gdbFrames(t *testing.T, core coretest.Core) (frames []frame) {
	t.Helper()
	output := core.GDB(t, "set charset UTF-8", "source testdata/oracle.py")
	_, listed, _ := strings.Cut(output, "FRAMES ")
	if err := json.Unmarshal([]byte(listed), &frames); err != nil {
		t.Fatalf("%v in:\n%s", err, output)
	}
	return frames
}

// byPlace keys each variable by its frame's address, its call's position there, its name, and how many it is hidden by.
func byPlace(frames []frame) map[string]variable {
	all, seen := map[string]variable{}, map[string]int{}
	next := func(key string) string {
		seen[key]++
		return fmt.Sprintf("%s/%d", key, seen[key])
	}
	for _, f := range frames {
		call := next(f.Address)
		for _, v := range f.Variables {
			all[next(call+" "+v.Name)] = v
		}
	}
	return all
}

var unknowns = []string{"<optimized out>", "<not in the dump>", "<not supported>", "<synthetic pointer>", "<unavailable>", "<error"}

func isKnown(value string) bool {
	return !slices.ContainsFunc(unknowns, func(unknown string) bool { return strings.HasPrefix(value, unknown) })
}

// agrees reports whether gdb printed all that we did. A part that we do not know may be anything there.
func agrees(ours, theirs string) bool {
	for _, unknown := range unknowns[:3] {
		if before, after, found := strings.Cut(ours, unknown); found {
			rest, ok := strings.CutPrefix(theirs, before)
			for skip := 0; ok && skip <= len(rest); skip++ {
				if agrees(after, rest[skip:]) {
					return true
				}
			}
		}
	}
	return ours == theirs
}

// compare returns how many of our variables equal gdb's, how many scalars gdb prints, and how many of those we do.
func compare(t *testing.T, r coretest.Recipe) (equal, scalars, ourScalars int64) {
	core, files := crashed(t, r)
	theirs, ours := byPlace(gdbFrames(t, core)), byPlace(ourFrames(t, files))
	for place, v := range ours {
		switch want := theirs[place]; {
		case !isKnown(v.Value):
		case v.Name == "sized" && want.Type != "int [3]" && strings.HasPrefix(v.Value, "{0, 1, 4"):
			// gdb often misses the length of a variable-length array. These are the elements that the source assigns.
		case strings.HasPrefix(want.Value, "<error") && strings.HasSuffix(v.Value, ": <not in the dump>"):
			// Neither can follow a reference.
		case agrees(v.Value, want.Value) && v.Type == want.Type:
			equal++
		default:
			t.Errorf("%s is (%s) %s\n    but gdb has (%s) %s", place, v.Type, v.Value, want.Type, want.Value)
		}
	}
	for place, want := range theirs {
		if v, listed := ours[place]; want.Scalar && isKnown(want.Value) {
			if scalars++; listed && isKnown(v.Value) {
				ourScalars++
			} else {
				t.Logf("%s is %q, and %s in gdb", place, v.Value, want.Value)
			}
		}
	}
	return equal, scalars, ourScalars
}

// compareAll wants 90% of gdb's scalars in all, and 75% in each core. gdb also prints those
// in registers that a later call may have overwritten, and one small program can have several.
func compareAll(t *testing.T, recipes ...coretest.Recipe) {
	var allEqual, allScalars, allOurs atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d cores: %d variables equal gdb's; we print %d of its %d scalars", len(recipes), allEqual.Load(), allOurs.Load(), allScalars.Load())
		if 10*allOurs.Load() < 9*allScalars.Load() {
			t.Error("that is too few")
		}
	})
	for _, r := range recipes {
		t.Run(r.Name(), func(t *testing.T) {
			t.Parallel()
			equal, scalars, ours := compare(t, r)
			if scalars < 10 || 4*ours < 3*scalars {
				t.Errorf("we print only %d of gdb's %d scalars", ours, scalars)
			}
			allEqual.Add(equal)
			allScalars.Add(scalars)
			allOurs.Add(ours)
		})
	}
}

func TestVariablesEqualGDBs(t *testing.T) {
	compareAll(t,
		coretest.Recipe{Source: "kinds.c", Flags: "-O2"},
		coretest.Recipe{Source: "kinds.c", Flags: "-O0 -gdwarf-4", CPU: "arm"},
		coretest.Recipe{Source: "kinds.cpp", Flags: "-O2", CPU: "arm64", Clang: true})
}

// Without libc, its callers are found by a scan and most of their registers are unknown.
func TestVariablesAboveAnAbsentLibc(t *testing.T) {
	for _, flags := range []string{"-O0", "-O2"} {
		core := coretest.Make(t, coretest.Recipe{Source: "crash.c", Argument: "callback", Flags: flags})
		theirs, printed := byPlace(gdbFrames(t, core)), 0
		for place, v := range byPlace(ourFrames(t, core.Files(t)[:2])) {
			if !isKnown(v.Value) || v.Name == "varying" { // gdb misses the length of that array.
				continue
			}
			if printed++; !agrees(v.Value, theirs[place].Value) {
				t.Errorf("%s: %s is %s, but gdb has %s", flags, place, v.Value, theirs[place].Value)
			}
		}
		if printed == 0 {
			t.Errorf("%s: no variable is known", flags)
		}
	}
}

func TestAReportHoldsVariablesOnlyOnRequest(t *testing.T) {
	_, files := crashed(t, coretest.Recipe{Source: "kinds.c"})
	plain := drop.Resolve(t, nil, files[0], files[1:]...)
	for asked, result := range map[bool]*symbolicate.Result{true: plain.WithVariables(), false: plain} {
		var page bytes.Buffer
		if err := report.ExportWith([]byte(`<!doctype html><meta name="generator" content="symdrop report"><!--symdrop:data-->`)).Write(&page, result.Profile); err != nil {
			t.Fatal(err)
		}
		reopened := drop.Resolve(t, nil, input.Bytes("report.html", page.Bytes()))
		got, want := drop.Export(t, reopened.WithVariables(), "json"), drop.Export(t, result, "json")
		if !bytes.Equal(got, want) || bytes.Contains(got, []byte("-5000000000")) != asked {
			t.Errorf("asked is %v:\ngot  %.600s\nwant %.600s", asked, got, want)
		}
	}
}

// dwz moves the types that two programs share into a third file.
func TestVariablesThroughDWZ(t *testing.T) {
	core, files := crashed(t, coretest.Recipe{Source: "kinds.c", Flags: "-O2"})
	want, folder := ourFrames(t, files), filepath.Dir(core.Program)
	tabletest.Run(t, folder, "cp", "program", "twin")
	tabletest.Run(t, folder, "dwz", "-m", "common.dwz", "program", "twin")
	files = core.Files(t)
	if reflect.DeepEqual(ourFrames(t, files), want) {
		t.Fatal("the variables do not depend on the shared file")
	}
	if got := ourFrames(t, append(files, fixture.Disk(t, filepath.Join(folder, "common.dwz")))); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestLongVariablesEqualGDBs(t *testing.T) {
	fixture.Long(t)
	var recipes []coretest.Recipe
	for _, source := range []string{"kinds.c", "kinds.cpp"} {
		for _, cpu := range []string{"x86_64", "x86", "arm64", "arm"} {
			for _, flags := range []string{"-O0", "-O2"} {
				recipes = append(recipes, coretest.Recipe{Source: source, CPU: cpu, Flags: flags}, coretest.Recipe{Source: source, CPU: cpu, Flags: flags, Clang: true})
			}
		}
	}
	for _, flags := range []string{"-O2 -gdwarf-4", "-O2 -gdwarf-4 -gsplit-dwarf", "-O2 -gsplit-dwarf", "-O2 -flto -gz -static"} {
		recipes = append(recipes, coretest.Recipe{Source: "kinds.c", Flags: flags})
	}
	// lld puts constants below the code. clang's split DWARF 5 is left out, since gdb 13 misreads its location lists.
	for _, flags := range []string{"-O2 -gdwarf-4", "-O2 -gdwarf-4 -gsplit-dwarf", "-O0 -fuse-ld=lld"} {
		recipes = append(recipes, coretest.Recipe{Source: "kinds.c", Flags: flags, Clang: true})
	}
	compareAll(t, recipes...)
}
