package tabletest

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// A Truth is one of the corpus's files of answers from reference tools.
type Truth struct {
	Samples int64
	// Each row is a count and then a function, or a file's base name and a line.
	ByFunction [][2]any `json:"self_by_outer_function"`
	ByLine     [][2]any `json:"self_by_innermost_line"`
	Frames     []struct {
		Module  string
		Address string  `json:"lookup_vaddr"`
		Chain   []Place `json:"inline_chain_innermost_first"`
	}
}

// A Place is one frame of an answer.
type Place struct {
	Function, File string
	Line           uint32
}

// ReadTruth reads a truth file of the corpus.
func ReadTruth(t testing.TB, name string) (truth Truth) {
	t.Helper()
	fixture.JSON(t, name, &truth)
	return truth
}

// Places returns a location's frames in the form of a truth file.
func Places(location symtab.Location) []Place {
	var places []Place
	for _, frame := range location.Frames {
		places = append(places, Place{frame.DisplayName(), frame.File, frame.Line})
	}
	return places
}

// CheckFrames compares the table with the truth's frames in one module, and returns how many there were.
// base is what the truth's addresses hold and the table's do not. spell, if given, evens out
// the differences of spelling between the reference tool and the format.
func (truth Truth) CheckFrames(t testing.TB, table symtab.Table, module string, base uint64, spell func(Place) Place) (count int) {
	t.Helper()
	even := func(places []Place) (evened []Place) {
		for _, place := range places {
			if place == (Place{}) {
				continue // How a truth file says that nothing is known.
			}
			if place.File = path.Clean(place.File); spell != nil {
				place = spell(place)
			}
			evened = append(evened, place)
		}
		return evened
	}
	for _, frame := range truth.Frames {
		if addr, ok := input.Hex(frame.Address); ok && strings.HasSuffix(frame.Module, module) {
			Equal(t, frame.Address, even(Places(Lookup(t, table, addr-base)[0])), even(frame.Chain))
			count++
		}
	}
	if count == 0 {
		t.Fatalf("the truth has no frame in %s", module)
	}
	return count
}

// Resolve symbolicates the first of these corpus files with the others.
func Resolve(t testing.TB, names ...string) *profile.Profile {
	t.Helper()
	session := symbolicate.NewSession(symbolicate.Options{})
	for i, f := range fixture.Files(t, names...) {
		check(t, session.Add(symbolicate.Source{File: f, SymbolsOnly: i > 0, InFolder: i > 0}))
	}
	result, err := session.Resolve(names[0])
	check(t, err)
	return result.Profile
}

// Report returns the report on the module with this name.
func Report(t testing.TB, p *profile.Profile, module string) profile.Report {
	t.Helper()
	for _, m := range p.Modules {
		if m.Name == module {
			return m.Report
		}
	}
	t.Fatalf("the profile has no module %s", module)
	return profile.Report{}
}

// SelfByFunction gives the samples that end in each real function.
func SelfByFunction(t testing.TB, p *profile.Profile) map[string]int64 {
	t.Helper()
	return selfBy(t, p, symbolicate.TopOptions{NoInline: true}, func(row symbolicate.Row) string { return row.Function })
}

// SelfByLine gives the samples that end on each line, as "geom.cpp:19".
func SelfByLine(t testing.TB, p *profile.Profile) map[string]int64 {
	t.Helper()
	return selfBy(t, p, symbolicate.TopOptions{By: "line"}, func(row symbolicate.Row) string {
		return fmt.Sprintf("%s:%d", row.File[strings.LastIndexAny(row.File, `/\`)+1:], row.Line)
	})
}

func selfBy(t testing.TB, p *profile.Profile, options symbolicate.TopOptions, key func(symbolicate.Row) string) map[string]int64 {
	t.Helper()
	ranking, err := symbolicate.Top(p, options)
	check(t, err)
	counts := map[string]int64{}
	for _, row := range ranking.Rows {
		counts[key(row)] += row.Self
	}
	return counts
}

// CheckCounts compares counts with a truth's rows.
func CheckCounts(t testing.TB, counts map[string]int64, rows [][2]any) {
	t.Helper()
	if len(rows) == 0 {
		t.Fatal("the truth has no rows")
	}
	for _, row := range rows {
		Equal(t, fmt.Sprint("samples in ", row[1]), fmt.Sprint(counts[fmt.Sprint(row[1])]), fmt.Sprint(row[0]))
	}
}

// WithoutABI drops the suffix that a Go program's symbols have and its function table lacks.
func WithoutABI(place Place) Place {
	place.Function = strings.TrimSuffix(place.Function, ".abi0")
	return place
}
