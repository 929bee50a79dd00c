package bundle_test

import (
	"io"
	"path"
	"slices"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/bundle"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/formats"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// unrecorded returns a bundle whose recorder saw no question, so that its excerpts can answer none.
func unrecorded(t *testing.T) *bundle.Bundle {
	files := fixture.Files(t, "perf-gcc/perf.data", "program/debug/gcc/demo.debug", "rust/v0/books.debug")
	all := catalog.New(formats.All, nil, catalog.Observer{})
	for _, f := range files {
		if err := all.Add(catalog.Source{File: f}); err != nil {
			t.Fatal(err)
		}
	}
	p := drop.Resolve(t, nil, files[0], files[1:]...).Profile
	in := bundle.Input{File: all.File(files[0].Name), Recorded: p, Result: p, Inspected: p, Locators: []*locate.Locator{locate.New(all.Snapshot(), nil)}}
	return bundle.New(new(pack.Recorder), []bundle.Input{in})
}

func TestAFileWhoseExcerptDiffersGoesInWhole(t *testing.T) {
	b := unrecorded(t)
	differences, err := b.Settle(func(files []input.File, inputs []string) ([]*profile.Profile, error) {
		result, err := drop.Session(t, nil, files...).Resolve(inputs[0])
		return []*profile.Profile{result.Profile}, err
	}, nil)
	members, writeErr := b.Write(io.Discard)
	if err != nil || writeErr != nil || len(differences) > 0 || len(members) != 2 || members[1].Kind != "whole" {
		t.Errorf("the pack has %+v, and these differ: %q, %v, %v", members, differences, err, writeErr)
	}
}

func TestADifferenceThatNothingMendsIsReported(t *testing.T) {
	differences, err := unrecorded(t).Settle(func(files []input.File, _ []string) ([]*profile.Profile, error) {
		return []*profile.Profile{drop.Resolve(t, nil, files[1]).Profile}, nil
	}, nil)
	if err != nil || !slices.ContainsFunc(differences, func(text string) bool { return path.Base(text) == "perf.data: demo" }) {
		t.Errorf("these differ: %q, %v", differences, err)
	}
}
