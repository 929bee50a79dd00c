// Package tabletest holds the checks that the tests of several symbol formats share.
package tabletest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// An Opened is an object with its table, and the notes that the table has made so far.
type Opened struct {
	*symtab.Object
	symtab.Table
	Notes []string
}

// Find implements symtab.Companions, of which there are none.
func (*Opened) Find(string, symtab.ID) []*symtab.Object { return nil }

// Note implements symtab.Companions.
func (o *Opened) Note(message string) { o.Notes = append(o.Notes, message) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Sniffs reports whether format takes f.
func Sniffs(format symtab.Format, f input.File) bool {
	head, _ := f.Head() // Formats are shown what came before any damage.
	return format.Sniff(head)
}

// OpenAll opens every object of a file that must be sound.
func OpenAll(t testing.TB, format symtab.Format, f input.File) []*Opened {
	t.Helper()
	if !Sniffs(format, f) {
		t.Fatalf("%s is not taken for a %s", f.Name, format.Name)
	}
	objects, err := format.Read(f)
	check(t, err)
	var all []*Opened
	for _, object := range objects {
		o := &Opened{Object: object}
		o.File = f
		o.Table, err = object.Open(o)
		check(t, err)
		all = append(all, o)
	}
	return all
}

// Open opens a file that must have one object.
func Open(t testing.TB, format symtab.Format, f input.File) *Opened {
	t.Helper()
	all := OpenAll(t, format, f)
	if len(all) != 1 {
		t.Fatalf("%s has %d objects, want 1", f.Name, len(all))
	}
	return all[0]
}

// Equal fails the test unless got is want.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// Mentions fails the test unless the text of value, such as an error or some notes, holds part.
func Mentions(t testing.TB, value any, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(value), part) {
		t.Errorf("%q does not mention %q", fmt.Sprint(value), part)
	}
}

// Symbols lists a table's symbols as "START+SIZE KIND NAME", in hex.
func Symbols(t testing.TB, table symtab.Table) []string {
	t.Helper()
	index, err := table.Symbols()
	check(t, err)
	var lines []string
	for s := range index.All() {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%x+%x %s %s", s.Start, s.Size, s.Kind, s.Name)))
	}
	return lines
}

// Lookup looks up addresses that must meet no damage.
func Lookup(t testing.TB, table symtab.Table, addrs ...uint64) []symtab.Location {
	t.Helper()
	locations, err := table.Lookup(addrs)
	check(t, err)
	return locations
}

// Chain gives the frames at an address as "INNER FILE:LINE < OUTER FILE:LINE".
func Chain(t testing.TB, table symtab.Table, addr uint64) string {
	t.Helper()
	var parts []string
	for _, frame := range Lookup(t, table, addr)[0].Frames {
		parts = append(parts, spell(frame.DisplayName(), frame.File, frame.Line))
	}
	return strings.Join(parts, " < ")
}

func spell(function, file string, line uint32) string {
	if file == "" && line == 0 {
		return function
	}
	return fmt.Sprintf("%s %s:%d", function, file, line)
}

// Range returns the addresses from start up to end.
func Range(start, end uint64) []uint64 {
	var addrs []uint64
	for addr := start; addr < end; addr++ {
		addrs = append(addrs, addr)
	}
	return addrs
}

// CheckBoundaries checks that between start and end the answer changes, and only at the table's boundaries.
func CheckBoundaries(t testing.TB, table symtab.Table, start, end uint64) {
	t.Helper()
	bounds, err := table.Boundaries()
	check(t, err)
	changes, locations := 0, Lookup(t, table, Range(start, end)...)
	for i := 1; i < len(locations); i++ {
		if reflect.DeepEqual(locations[i-1], locations[i]) {
			continue
		}
		changes++
		if _, found := slices.BinarySearch(bounds, start+uint64(i)); !found {
			t.Fatalf("%#x is no boundary, but %+v follows %+v", start+uint64(i), locations[i], locations[i-1])
		}
	}
	if changes == 0 {
		t.Fatalf("the answer never changes from %#x to %#x", start, end)
	}
}
