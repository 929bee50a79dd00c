package symbolicate_test

import (
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func addAll(t testing.TB, s *symbolicate.Session, like symbolicate.Source, files ...input.File) *symbolicate.Session {
	t.Helper()
	for _, like.File = range files {
		if err := s.Add(like); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// sessionOf adds corpus files and folders to a new session.
func sessionOf(t testing.TB, names ...string) *symbolicate.Session {
	t.Helper()
	return addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{}, fixture.Files(t, names...)...)
}

func resolveOnly(t testing.TB, s *symbolicate.Session) *symbolicate.Result {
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
