package symbolicate

import (
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func addAll(t testing.TB, s *Session, like Source, files ...input.File) *Session {
	t.Helper()
	for _, like.File = range files {
		if err := s.Add(like); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// sessionOf adds corpus files and folders to a new session.
func sessionOf(t testing.TB, names ...string) *Session {
	t.Helper()
	return addAll(t, NewSession(Options{}), Source{}, fixture.Files(t, names...)...)
}

func resolveOnly(t testing.TB, s *Session) *Result {
	t.Helper()
	if len(s.Profiles()) != 1 {
		t.Fatalf("want one profile among %+v", s.Files())
	}
	result, err := s.Resolve(s.Profiles()[0])
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func reportOf(t testing.TB, result *Result, name string) profile.Report {
	t.Helper()
	for _, module := range result.Modules {
		if module.Name == name {
			return module.Report
		}
	}
	t.Fatalf("no module %s", name)
	return profile.Report{}
}

func rank(t testing.TB, result *Result, options TopOptions) Ranking {
	t.Helper()
	ranking, err := Top(result.Profile, options)
	if err != nil {
		t.Fatal(err)
	}
	return ranking
}

// selfOf sums the real functions whose names hold text.
func selfOf(t testing.TB, result *Result, text string) (self int64) {
	t.Helper()
	for _, row := range rank(t, result, TopOptions{NoInline: true}).Rows {
		if strings.Contains(row.Function, text) {
			self += row.Self
		}
	}
	return self
}
