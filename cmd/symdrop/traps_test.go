package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

// A trap is a case.json, whose fields the README of its folder explains.
type trap struct {
	Args         []string
	Total        *int64
	Rows         []trapRow
	AtMost       map[string]int64 `json:"at_most"`
	Stderr       string
	SameStacksAs []string `json:"same_stacks_as"`
}

type trapRow struct {
	Function string
	Also     []string
	Self     int64
	Guessed  bool
}

func (r trapRow) names() []string {
	return slices.Sorted(slices.Values(append([]string{r.Function}, r.Also...)))
}

func TestTraps(t *testing.T) {
	root := fixture.Path(t, "traps")
	folders, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range slices.DeleteFunc(folders, func(entry os.DirEntry) bool { return !entry.IsDir() }) {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Chdir(filepath.Join(root, folder.Name()))
			decoded[trap](t, contentOf(t, "case.json")).check(t)
		})
	}
}

func (c trap) check(t *testing.T) {
	top := symdrop(t, "", append([]string{"top", "--json", "-n", "0", "--no-system"}, c.Args...)...).expect(t, 0)
	table := decoded[struct {
		Total int64
		Rows  []trapRow
	}](t, top.stdout)
	if c.Total != nil && table.Total != *c.Total {
		t.Errorf("the total is %d, want %d", table.Total, *c.Total)
	}
	for name, limit := range c.AtMost {
		var self int64
		for _, row := range table.Rows {
			if slices.Contains(row.names(), name) {
				self += row.Self
			}
		}
		if self > limit {
			t.Errorf("%s has %d samples, want at most %d", name, self, limit)
		}
	}
	for _, want := range c.Rows {
		at := slices.IndexFunc(table.Rows, func(row trapRow) bool {
			return slices.Equal(row.names(), want.names()) && row.Self == want.Self && (row.Guessed || !want.Guessed)
		})
		if at < 0 {
			t.Fatalf("no row is %+v among %+v", want, table.Rows)
		}
		table.Rows = slices.Delete(table.Rows, at, at+1)
	}
	if !regexp.MustCompile("(?i)" + c.Stderr).MatchString(top.stderr) {
		t.Errorf("no warning matches %s in:\n%s", c.Stderr, top.stderr)
	}
	if c.SameStacksAs != nil {
		folded := func(args []string) string {
			return symdrop(t, "", append([]string{"--format", "folded", "-o", "-", "--no-system"}, args...)...).expect(t, 0).stdout
		}
		if got, want := folded(c.Args), folded(c.SameStacksAs); got != want || got == "" {
			t.Errorf("the stacks are\n%s\nwant\n%s", got, want)
		}
	}
}
