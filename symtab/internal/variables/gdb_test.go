package variables_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/coretest"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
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

var unknowns = []string{"<optimized out>", "<not in the dump>", "<not supported>", "<synthetic pointer>", "<error"}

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

func compareWithGDB(t *testing.T, r coretest.Recipe) {
	t.Run(r.Name(), func(t *testing.T) {
		t.Parallel()
		core, files := crashed(t, r)
		theirs, ours := byPlace(gdbFrames(t, core)), byPlace(ourFrames(t, files))
		printed, scalars, ourScalars := 0, 0, 0
		for place, v := range ours {
			if want := theirs[place]; isKnown(v.Value) {
				if v.Name == "sized" {
					want = variable{Type: "int [3]", Value: "{0, 1, 4}"} // As in the source. In optimized code, gdb misses the length.
				}
				if printed++; !agrees(v.Value, want.Value) || v.Type != want.Type {
					t.Errorf("%s is (%s) %s\n    but gdb has (%s) %s", place, v.Type, v.Value, want.Type, want.Value)
				}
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
		t.Logf("printed %d variables, and %d of gdb's %d scalars", printed, ourScalars, scalars)
		if scalars < 10 || 10*ourScalars < 9*scalars {
			t.Error("that is too few")
		}
	})
}

func TestVariablesEqualGDBs(t *testing.T) {
	compareWithGDB(t, coretest.Recipe{Source: "kinds.c", Flags: "-O2"})
	compareWithGDB(t, coretest.Recipe{Source: "kinds.c", Flags: "-O0 -gdwarf-4", CPU: "arm"})
	compareWithGDB(t, coretest.Recipe{Source: "kinds.cpp", Flags: "-O0", Clang: true, CPU: "x86"})
}

func TestLongVariablesEqualGDBs(t *testing.T) {
	fixture.Long(t)
	for _, source := range []string{"kinds.c", "kinds.cpp"} {
		for _, clang := range []bool{false, true} {
			for _, cpu := range []string{"x86_64", "x86", "arm64", "arm"} {
				compareWithGDB(t, coretest.Recipe{Source: source, Clang: clang, CPU: cpu, Flags: "-O0"})
				compareWithGDB(t, coretest.Recipe{Source: source, Clang: clang, CPU: cpu, Flags: "-O2"})
			}
		}
	}
	// gdb 13 misreads the location lists of clang's split DWARF 5.
	compareWithGDB(t, coretest.Recipe{Source: "kinds.c", Flags: "-O2 -gsplit-dwarf"})
	for _, flags := range []string{"-O2 -gdwarf-4", "-O2 -gdwarf-4 -gsplit-dwarf"} {
		compareWithGDB(t, coretest.Recipe{Source: "kinds.c", Flags: flags})
		compareWithGDB(t, coretest.Recipe{Source: "kinds.c", Flags: flags, Clang: true})
	}
	compareWithGDB(t, coretest.Recipe{Source: "kinds.c", Flags: "-O2 -flto -gz -static"})
}
