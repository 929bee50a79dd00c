package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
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
			module, name, _ := strings.Cut(frame, "!")
			row := len(p.Stacks)
			text := func(s string) profile.StringID {
				p.Strings = append(p.Strings, s)
				return profile.StringID(len(p.Strings) - 1)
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
			p.Sites = append(p.Sites, profile.Site{Func: profile.FuncID(row)})
			p.Frames = append(p.Frames, profile.Frame{Site: profile.SiteID(row)})
			p.Stacks, parent = append(p.Stacks, profile.Stack{Parent: parent, Frame: profile.FrameID(row)}), profile.StackID(row)
		}
		p.Samples.Stack, p.Samples.Thread = append(p.Samples.Stack, parent), append(p.Samples.Thread, 0)
		p.Samples.Weights[0] = append(p.Samples.Weights[0], stacks[stack])
	}
	return p
}

func TestPairingPassesTheCasesThatTheViewerPasses(t *testing.T) {
	table := decoded[struct {
		Cases []struct {
			Name          string
			Normalize     bool
			Before, After map[string]int64
			Rows          [][]any
		}
		Clones map[string]string
	}](t, contentOf(t, filepath.Join(fixture.Root(t), "testdata/pairing.json")))
	if len(table.Cases) == 0 || len(table.Clones) == 0 {
		t.Fatal("the table has no cases")
	}
	for _, one := range table.Cases {
		compared := func(json bool) string {
			var printed strings.Builder
			c := topCommand{json: json, normalize: one.Normalize}
			if err := c.compare(&printed, profileOfStacks(one.Before), profileOfStacks(one.After)); err != nil {
				t.Fatal(err)
			}
			return printed.String()
		}
		// Only the text says which namesake a row is. It has a total and headings above its rows.
		lines := strings.Split(compared(false), "\n")[2:]
		var rows [][]any
		for i, row := range decoded[comparison](t, compared(true)).Rows {
			if _, home, found := strings.Cut(lines[i], " [in "); found {
				row.Function += " [in " + home
			}
			rows = append(rows, []any{row.Function, row.SelfDelta, row.TotalDelta})
		}
		if fmt.Sprint(rows) != fmt.Sprint(one.Rows) {
			t.Errorf("%s: got %v, want %v", one.Name, rows, one.Rows)
		}
	}
	for name, want := range table.Clones {
		if got := cloneSuffix.ReplaceAllString(name, ""); got != want {
			t.Errorf("%s is paired as %s, want %s", name, got, want)
		}
	}
}
