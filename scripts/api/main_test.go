package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// recordOf returns the record of a synthetic module with one public and one internal package.
func recordOf(t *testing.T, public, internal string) string {
	t.Helper()
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":                  {Data: []byte("module example.com/m\ngo 1.26\n")},
		"public/p.go":             {Data: []byte("package public\n" + public)},
		"internal/stage/stage.go": {Data: []byte("package stage\n" + internal)},
	})
	if err != nil {
		t.Fatal(err)
	}
	source, err := record(dir)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestOnlyIncompatibleChangesAreReported(t *testing.T) {
	const released = `
type Kind int
const First Kind = 1
type Options struct{ Depth int }
type Row struct{ Options; Name string; Kind Kind; hidden int }
func (*Row) Total() int { return 0 }
func Top(Options) []Row { return nil }`
	const facade = `import "example.com/m/internal/stage"
type (Kind = stage.Kind; Options = stage.Options; Row = stage.Row)
const First = stage.First
func Top(Options) []Row { return nil }`
	edit := func(from, to string) string { return strings.Replace(released, from, to, 1) }
	older := recordOf(t, released, "func Gone() {}")

	for name, c := range map[string]struct{ public, internal, want string }{
		"an internal function is gone": {released, "", ""},
		"additions":                    {edit("hidden int", "More bool") + "\nfunc Map[T any](T) {}", "", ""},
		"types move behind aliases":    {facade, released, ""},
		"a moved type loses a field":   {facade, edit("Name string;", ""), "Name: removed"},
		"a moved type loses a method":  {facade, edit("Total", "total"), "Total: removed"},
		"a function is gone":           {edit("Top", "top"), "", "Public_Top: removed"},
		"a parameter is added":         {edit("Top(Options", "Top(Options, int"), "", "Public_Top: changed"},
		"a constant changes":           {edit("= 1", "= 2"), "", "Public_First: value changed"},
		"a field is not promoted":      {edit("Options; Name", "Options Options; Name"), "", "Depth: removed"},
		"a struct is not comparable":   {edit("hidden int", "hidden []int"), "", "old is comparable, new is not"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := incompatibleChanges(older, recordOf(t, c.public, c.internal))
			if err != nil || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
