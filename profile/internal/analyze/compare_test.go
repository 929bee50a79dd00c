package analyze

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// profileOfStacks gives each frame of each stack a function of its own, as if their linkage names differed.
func profileOfStacks(stacks map[string]int64) *profile.Profile {
	p := &profile.Profile{
		Strings: []string{""}, Modules: make([]profile.Module, 1), Funcs: make([]profile.Func, 1), Sites: make([]profile.Site, 1),
		Frames: make([]profile.Frame, 1), Stacks: make([]profile.Stack, 1), Threads: make([]profile.Thread, 1),
		Metrics: []profile.Metric{{Name: "samples", Unit: "count"}}, Samples: profile.Samples{Weights: make([][]int64, 1)},
	}
	for _, stack := range slices.Sorted(maps.Keys(stacks)) {
		var parent profile.StackID
		for frame := range strings.SplitSeq(stack, ";") {
			frame, place, _ := strings.Cut(frame, "@")
			file, number, _ := strings.Cut(place, ":")
			line, _ := strconv.ParseUint(number, 10, 32)
			module, name, _ := strings.Cut(frame, "!")
			row := len(p.Stacks)
			text := func(s string) profile.StringID {
				p.Strings = append(p.Strings, s)
				return profile.StringID(slices.Index(p.Strings, s))
			}
			bare, note, _ := strings.Cut(name, " [")
			function := profile.Func{Module: profile.ModuleID(row), Name: text(bare)}
			kind, home, _ := strings.Cut(strings.TrimSuffix(note, "]"), " ")
			if kind == "in" {
				function.Linkage = text(name)
			}
			if !strings.HasPrefix(home, "0x") {
				function.File = text(home)
			}
			p.Modules, p.Funcs = append(p.Modules, profile.Module{Name: module}), append(p.Funcs, function)
			p.Sites = append(p.Sites, profile.Site{Func: profile.FuncID(row), File: text(file), Line: uint32(line)})
			p.Frames = append(p.Frames, profile.Frame{Site: profile.SiteID(row)})
			p.Stacks, parent = append(p.Stacks, profile.Stack{Parent: parent, Frame: profile.FrameID(row)}), profile.StackID(row)
		}
		p.Samples.Stack, p.Samples.Thread = append(p.Samples.Stack, parent), append(p.Samples.Thread, 0)
		p.Samples.Weights[0] = append(p.Samples.Weights[0], stacks[stack])
	}
	return p
}

func sharedTable[T any](t *testing.T, name string) (table T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(fixture.Root(t), "testdata", name))
	if err == nil {
		err = json.Unmarshal(data, &table)
	}
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestPairingPassesTheCasesThatTheViewerPasses(t *testing.T) {
	table := sharedTable[struct {
		Cases []struct {
			Name          string
			Normalize     bool
			Before, After map[string]int64
			Rows          [][]any
		}
		Clones, OwnNames map[string]string
	}](t, "pairing.json")
	if len(table.Cases) == 0 || len(table.Clones) == 0 || len(table.OwnNames) == 0 {
		t.Fatal("the table has no cases")
	}
	for _, one := range table.Cases {
		compared, err := Compare(profileOfStacks(one.Before), profileOfStacks(one.After), CompareOptions{Normalize: one.Normalize})
		var rows [][]any
		for _, row := range compared.Rows {
			if row.Home != "" {
				row.Function += " [in " + row.Home + "]"
			}
			rows = append(rows, []any{row.Function, row.SelfDelta, row.TotalDelta})
		}
		if fmt.Sprint(rows) != fmt.Sprint(one.Rows) {
			t.Errorf("%s: got %v, %v, want %v", one.Name, rows, err, one.Rows)
		}
	}
	for name, want := range table.Clones {
		if got := withoutCloneSuffix(name); got != want {
			t.Errorf("%s is paired as %s, want %s", name, got, want)
		}
	}
	for name, want := range table.OwnNames {
		plain, _ := withoutLambdas(name)
		if got, _ := ownName(plain); got != want {
			t.Errorf("the own name of %s is %s, want %s", name, got, want)
		}
	}
}

func TestNoisePassesTheCasesThatTheViewerPasses(t *testing.T) {
	table := sharedTable[struct {
		Cases []struct {
			Name, Metric  string
			Metrics       [][2]string
			Normalize     bool
			Before, After map[string][]int64
			Noise         float64
			Real          bool
		}
	}](t, "noise.json")
	if len(table.Cases) == 0 {
		t.Fatal("the table has no cases")
	}
	for _, one := range table.Cases {
		side := func(weights map[string][]int64) *profile.Profile {
			p := profileOfStacks(map[string]int64{"app!f": 0, "app!g": 0})
			p.Metrics, p.Samples.Weights = nil, nil
			for i, metric := range one.Metrics {
				p.Metrics = append(p.Metrics, profile.Metric{Name: metric[0], Unit: metric[1]})
				p.Samples.Weights = append(p.Samples.Weights, []int64{weights["f"][i], append(weights["g"], 0, 0, 0)[i]})
			}
			return p
		}
		options := CompareOptions{TopOptions{Metric: one.Metric}, one.Normalize}
		compared, err := Compare(side(one.Before), side(one.After), options)
		if err != nil {
			t.Fatal(err)
		}
		row := compared.Rows[slices.IndexFunc(compared.Rows, func(row Change) bool { return row.Function == "f" })]
		if math.Abs(row.SelfNoise-one.Noise) > one.Noise/1000 || row.TotalNoise != row.SelfNoise || math.Abs(row.SelfDelta) > row.SelfNoise != one.Real {
			t.Errorf("%s: got %+v", one.Name, row)
		}
		// A gate that allows no growth fails on just the real increases.
		gate, err := CheckRegression(side(one.Before), side(one.After), func(name string) bool { return name == "f" }, 0, options)
		if err != nil || gate.Failed != (one.Real && row.SelfDelta > 0) {
			t.Errorf("%s: the gate gives %+v, %v", one.Name, gate, err)
		}
	}
}
