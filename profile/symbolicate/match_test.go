package symbolicate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// The counts in these tests are those of perf-gcc/truth.json and perf-lld/truth.json.
const (
	withIDs    = "samply-import/samply-gcc.json.gz"
	withoutIDs = "perf-gcc/perf-script-mmap.txt"
	gccCrunch  = 126
	lldCrunch  = 117

	gccDebug, lldDebug = "program/debug/gcc/libgeom.so.debug", "program/debug/lld/libgeom.so.debug"
	gccNM, lldNM       = "program/debug/gcc/libgeom.so.nm", "program/debug/lld/libgeom.so.nm"
	gccBinary          = "program/bin/gcc/libgeom.so"
)

func TestMatching(t *testing.T) {
	for _, c := range []struct {
		name   string
		files  []string
		status profile.Status
		used   []string
		crunch int64
	}{
		{"no file", []string{withIDs}, profile.Missing, nil, 0},
		{"by id", []string{withIDs, gccDebug}, profile.Matched, []string{gccDebug}, gccCrunch},
		{"the id picks among builds", []string{withIDs, "program/debug"}, profile.Matched, []string{gccDebug}, gccCrunch},
		{"a listing has no id", []string{withIDs, gccNM}, profile.Guessed, []string{gccNM}, gccCrunch},
		{"two listings of one build", []string{withIDs, gccNM, gccNM + "-SC"}, profile.Guessed, []string{gccNM, gccNM + "-SC"}, gccCrunch},
		{"listings of two builds", []string{withIDs, gccNM, lldNM}, profile.Ambiguous, nil, 0},
		{"another id", []string{withIDs, lldDebug}, profile.Mismatch, nil, 0},
		{"the wrong build's listing falls with it", []string{withIDs, "program/debug/lld"}, profile.Mismatch, nil, 0},
		{"the right build's listing does not", []string{withIDs, lldDebug, gccNM}, profile.Guessed, []string{gccNM}, gccCrunch},
		{"a stripped binary names no local function", []string{withIDs, gccBinary}, profile.Matched, []string{gccBinary}, 0},
		{"the binary refutes a listing", []string{withIDs, gccBinary, lldNM}, profile.Matched, []string{gccBinary}, 0},
		{"the binary picks a listing", []string{withIDs, gccBinary, lldNM, gccNM}, profile.Guessed, []string{gccNM, gccBinary}, gccCrunch},
		{"the recording has no id", []string{withoutIDs, gccDebug}, profile.Guessed, []string{gccDebug}, gccCrunch},
		{"two builds and no id", []string{withoutIDs, gccDebug, lldDebug}, profile.Ambiguous, nil, 0},
		{"the binary picks the debug file", []string{withoutIDs, gccBinary, gccDebug, lldDebug}, profile.Guessed, []string{gccDebug, gccBinary}, gccCrunch},
		{"two binaries", []string{withoutIDs, gccBinary, "program/bin/lld/libgeom.so", gccDebug}, profile.Ambiguous, nil, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := resolveOnly(t, sessionOf(t, c.files...))
			report := drop.Report(t, result, "libgeom.so")
			if report.Status != c.status || !slices.Equal(report.Files, c.used) {
				t.Errorf("got %+v", report)
			}
			if got := drop.SelfOf(t, result, "crunch"); got != c.crunch {
				t.Errorf("crunch has %d samples, want %d", got, c.crunch)
			}
		})
	}
}

func TestAMismatchShowsBothIDs(t *testing.T) {
	report := drop.Report(t, resolveOnly(t, sessionOf(t, withIDs, "program/debug/lld/demo.debug")), "demo")
	for _, folder := range []string{"perf-gcc", "perf-lld"} {
		for line := range strings.Lines(string(fixture.Bytes(t, folder+"/buildids.txt"))) {
			if id, path, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasSuffix(path, "/demo") && !strings.Contains(report.Hint, id) {
				t.Errorf("%s is not in %q", id, report.Hint)
			}
		}
	}
	if report.Samples == 0 || report.Unnamed != report.Samples || len(report.Rejected) != 1 {
		t.Errorf("got %+v", report)
	}
}

func renamed(t *testing.T, corpusName, name string) input.File {
	return input.Bytes(name, fixture.Bytes(t, corpusName))
}

func TestAnIDMatchesUnderAnyName(t *testing.T) {
	s := addAll(t, sessionOf(t, withIDs), symbolicate.Source{}, renamed(t, gccDebug, "download (3)"))
	if got := drop.SelfOf(t, resolveOnly(t, s), "crunch"); got != gccCrunch {
		t.Errorf("crunch has %d samples", got)
	}
}

func TestFilesOfOneNameDoNotDisplaceEachOther(t *testing.T) {
	s := addAll(t, sessionOf(t, withIDs), symbolicate.Source{}, renamed(t, gccDebug, "libgeom.so.debug"), renamed(t, lldDebug, "libgeom.so.debug"))
	if got := drop.SelfOf(t, resolveOnly(t, s), "crunch"); got != gccCrunch || s.Files()[2].Name != "libgeom.so.debug (2)" {
		t.Errorf("crunch has %d samples from %+v", got, s.Files())
	}
}

func TestAssigning(t *testing.T) {
	s := addAll(t, sessionOf(t, withIDs), symbolicate.Source{}, renamed(t, gccNM, "listing.txt"), renamed(t, lldDebug, "other"))
	for _, c := range []struct {
		file   string
		status profile.Status
	}{{"listing.txt", profile.Guessed}, {"other", profile.Mismatch}} {
		if err := s.Assign("libgeom.so", c.file); err != nil {
			t.Fatal(err)
		}
		if report := drop.Report(t, resolveOnly(t, s), "libgeom.so"); report.Status != c.status {
			t.Errorf("with %s: %+v", c.file, report)
		}
	}
	if s.Assign("libgeom.so", withIDs) == nil {
		t.Error("a profile was assigned as symbols")
	}
}

func TestFoundFilesAreUsedOnlyByID(t *testing.T) {
	offer := symbolicate.Options{Find: func(profile.Module, symtab.Detail) []input.File { return fixture.Files(t, lldDebug, gccDebug, gccNM) }}
	for _, c := range []struct {
		given []string
		used  []string
	}{
		{[]string{withIDs}, []string{gccDebug}},
		{[]string{withoutIDs}, nil},
		{[]string{withoutIDs, gccBinary}, []string{gccDebug, gccBinary}},
		{[]string{withIDs, gccNM + "-SC"}, []string{gccNM + "-SC"}},
	} {
		s := addAll(t, symbolicate.NewSession(offer), symbolicate.Source{}, fixture.Files(t, c.given...)...)
		if report := drop.Report(t, resolveOnly(t, s), "libgeom.so"); !slices.Equal(report.Files, c.used) {
			t.Errorf("given %v: %+v", c.given, report)
		}
	}
}

func TestOffsetsBecomeAddressesWithoutTheBinary(t *testing.T) {
	for _, recording := range []string{
		"perf-lld/perf-script-mmap.txt", "perf-lld/perf-script.txt", "samply-import/samply-lld.json.gz", "samply-import/samply-lld-nobinary.json.gz",
	} {
		for _, symbols := range [][]string{
			{lldDebug, "program/debug/lld/demo.debug"}, {lldNM, "program/debug/lld/demo.nm"}, {"breakpad"},
		} {
			result := resolveOnly(t, sessionOf(t, append(symbols, recording)...))
			if crunch, fill := drop.SelfOf(t, result, "crunch"), drop.SelfOf(t, result, "fill<unsigned long>"); crunch != lldCrunch || fill != 106 {
				t.Errorf("%s with %v: crunch %d, fill %d", recording, symbols, crunch, fill)
			}
			notes := strings.Join(drop.Report(t, result, "libgeom.so").Notes, " ")
			if strings.HasPrefix(recording, "samply") && !strings.Contains(notes, "repaired") {
				t.Errorf("%s with %v: the repair is silent: %q", recording, symbols, notes)
			}
		}
	}
}
