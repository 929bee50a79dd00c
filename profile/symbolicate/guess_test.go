package symbolicate_test

import (
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestAGuessIsCheckedAgainstRecordedNames(t *testing.T) {
	const backtrace = "#0 0x7f0000001010 in a::parse(int) (/lib/libfoo.so.1+0x1010)\n"
	for function, want := range map[string]profile.Status{"_ZN1a5parseEi": profile.Guessed, "print": profile.Mismatch} {
		listing := input.Bytes("libfoo.so.1.2.3.nm", []byte("00001000 00000020 t "+function+"\n"))
		s := addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{}, input.Bytes("log", []byte(backtrace)), listing)
		report := drop.Report(t, resolveOnly(t, s), "libfoo.so.1")
		if report.Status != want || strings.Contains(report.Hint, "1 of 1 addresses") != (want == profile.Mismatch) {
			t.Errorf("%s: %+v", function, report)
		}
	}
	for _, file := range []string{gccDebug, gccNM, gccNM + "-SC"} {
		if report := drop.Report(t, resolveOnly(t, sessionOf(t, withoutIDs, file)), "libgeom.so"); report.Status != profile.Guessed {
			t.Errorf("%s is refused: %+v", file, report)
		}
	}
}
