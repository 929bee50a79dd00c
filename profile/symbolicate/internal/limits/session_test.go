package limits

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
)

// use puts a file to every use that reads it, and returns all that the user is told.
func use(t *testing.T, f input.File) string {
	t.Helper()
	var said strings.Builder
	session := sessionOf(t, f)
	for _, report := range session.Files() {
		inspection, err := session.Inspect(report.Name)
		fmt.Fprintln(&said, report.Format, report.Message, inspection.Warnings, err)
	}
	for _, build := range session.Builds() {
		bounds, _ := build.Table().Boundaries() // Damage is among the notes.
		_, _ = build.Table().Lookup(bounds)
		fmt.Fprintln(&said, build.Notes())
	}
	if strings.Contains(said.String(), "stopped the reader") {
		t.Errorf("a reader panicked: %s", &said)
	}
	return said.String()
}

// refused checks that the user is told of the limit, before more than mostRead bytes of f are read.
func refused(t *testing.T, f input.File, limit string, mostRead int64) {
	t.Helper()
	read := &meter{ReaderAt: f.ReaderAt}
	f.ReaderAt = read
	bare := strings.NewReplacer(",", "").Replace
	if said := use(t, f); !strings.Contains(bare(said), "over the limit of "+bare(limit)) {
		t.Errorf("nothing names the limit of %s: %.600s", limit, said)
	}
	if read.bytes.Load() > mostRead {
		t.Errorf("it read %d MiB before refusing, want at most %d", read.bytes.Load()/miB, mostRead/miB)
	}
}

// refusedEach checks that each stream, were it to run for gigabytes, is refused under a cap.
// The keys are the files' names.
func refusedEach(t *testing.T, streams map[string]stream, limit string, memory uint64, mostRead int64) {
	t.Helper()
	for name, s := range streams {
		capped(t, name, memory, func(t *testing.T) { refused(t, s.file(name, 4*giB), limit, mostRead) })
	}
}

// functionsOf returns the names of the functions that a symbol file answers with.
func functionsOf(t *testing.T, f input.File) string {
	t.Helper()
	var names strings.Builder
	for _, build := range sessionOf(t, f).Builds() {
		bounds, boundsErr := build.Table().Boundaries()
		locations, err := build.Table().Lookup(bounds)
		if err = errors.Join(boundsErr, err); err != nil {
			t.Error(err)
		}
		fmt.Fprintln(&names, locations)
	}
	return names.String()
}

func sessionOf(t *testing.T, f input.File) *symbolicate.Session {
	t.Helper()
	session := symbolicate.NewSession(symbolicate.Options{})
	if err := session.Add(symbolicate.Source{File: f}); err != nil {
		t.Fatal(err)
	}
	return session
}
