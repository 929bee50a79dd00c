package symbolicate_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func TestALaterFileCostsOnlyItsOwnModule(t *testing.T) {
	recording, recordingReads := fixture.Counted(fixture.File(t, withIDs))
	library, libraryReads := fixture.Counted(fixture.File(t, gccDebug))
	s := addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{}, recording, library)
	before := resolveOnly(t, s)
	recordingReads.Store(0)
	libraryReads.Store(0)
	after := resolveOnly(t, addAll(t, s, symbolicate.Source{}, fixture.File(t, "program/debug/gcc/demo.debug")))
	if recordingReads.Load()+libraryReads.Load() > 0 {
		t.Errorf("the profile was read %d times more, and the library's file %d", recordingReads.Load(), libraryReads.Load())
	}
	if drop.SelfOf(t, before, "demo::fib") != 0 || drop.SelfOf(t, after, "demo::fib") != 39 {
		t.Error("the earlier result changed, or the later one did not")
	}
}

func TestABadFileSaysWhatItWasAndCostsNoOther(t *testing.T) {
	for says, bad := range map[string]input.File{
		"looks like an ELF": input.Bytes("demo.debug", fixture.Bytes(t, "program/debug/gcc/demo.debug")[:5000]),
		"empty":             input.Bytes("demo.nm", nil),
		"git lfs pull":      input.Bytes("demo", []byte("version https://git-lfs.github.com/spec/v1\n")),
		"web page":          input.Bytes("demo.sym", []byte("<!doctype html><title>404</title>")),
		"zip archive":       input.Bytes("symbols.zip", []byte("PK\x03\x04 and no more")),
		"16 GiB":            {Name: "huge", Size: 16<<30 + 1, ReaderAt: fixture.File(t, gccDebug)},
	} {
		s := addAll(t, sessionOf(t, withIDs, gccDebug), symbolicate.Source{}, bad)
		if message := s.Files()[2].Message; !strings.Contains(message, says) {
			t.Errorf("%s: %q does not say %q", bad.Name, message, says)
		}
		if drop.SelfOf(t, resolveOnly(t, s), "crunch") != gccCrunch {
			t.Errorf("%s cost another file its names", bad.Name)
		}
	}
}

func TestLimitsOnFiles(t *testing.T) {
	s := symbolicate.NewSession(symbolicate.Options{})
	if err := s.Add(make([]symbolicate.Source, 200_001)...); !errors.Is(err, input.ErrLimit) || len(s.Files()) > 0 {
		t.Errorf("too many files give %v", err)
	}
	huge := fixture.File(t, "perf-gcc/perf.data")
	huge.Size = 4<<30 + 1
	if report := addAll(t, s, symbolicate.Source{}, huge).Files()[0]; report.Kind != symbolicate.KindFailed || !strings.Contains(report.Message, "4 GiB") {
		t.Errorf("a huge profile gives %+v", report)
	}
}

func TestEarlierOutputsInAFolderAreSkipped(t *testing.T) {
	result := resolveOnly(t, sessionOf(t, "b2g/synthetic.json"))
	s := addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{InFolder: true}, result.Source)
	for _, name := range []string{"syms", "firefox", "pprof", "speedscope", "folded"} {
		export, err := symbolicate.Export(result.Profile, name)
		var out bytes.Buffer
		if err := errors.Join(err, symbolicate.Write(&out, result.Profile, export, false)); err != nil {
			t.Fatal(err)
		}
		addAll(t, s, symbolicate.Source{InFolder: true}, input.Bytes(symbolicate.OutputName(result.Profile, export), out.Bytes()))
	}
	if got := s.Profiles(); len(got) != 1 {
		t.Errorf("the profiles are %q", got)
	}
}

func TestAZippedBundleIsReadInPlace(t *testing.T) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, file := range fixture.Files(t, "macho/fat/orbit.dSYM", "macho/synthetic-arm64.json") {
		member, _ := w.Create(file.Name)
		if _, err := io.Copy(member, file.Stream()); err != nil {
			t.Fatal(err)
		}
	}
	w.Close()
	result := resolveOnly(t, addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{}, input.Bytes("all.zip", packed.Bytes())))
	if report := drop.Report(t, result, "orbit"); report.Status != profile.Matched || drop.SelfOf(t, result, "settle") != 15 {
		t.Errorf("got %+v", report)
	}
}

// Each corpus file is taken for what it is, and source code and answers for nothing.
func TestNoFormatTakesAnothersFile(t *testing.T) {
	for _, report := range sessionOf(t, ".").Files() {
		name := strings.TrimSuffix(report.Name, ".gz")
		is := func(parts ...string) bool {
			for _, part := range parts {
				if strings.HasSuffix(name, part) || strings.HasSuffix(part, "/") && strings.Contains(name, part) {
					return true
				}
			}
			return false
		}
		var want symbolicate.FileKind
		switch {
		case is(".min.js", "plain.js", ".js.map"):
			want = symbolicate.KindSymbols
		case is(".cpp", ".h", ".rs", ".go", ".js", ".sh", ".mod", ".plist", "truth.json", "expected.tsv", "records.tsv", "buildids.txt", "sections.txt", "request.json"):
			want = symbolicate.KindUnknown
		case is(".debug", ".so", ".nm", ".nm-SC", ".nm-S", ".nm.txt", ".size.txt", ".go-nm", ".sym", ".pdb", ".exe", ".wasm", ".image", "maps.txt", "names.tsv", "words.tsv", "bin/"):
			want = symbolicate.KindSymbols
		case is(".data", "script.txt", "mmap.txt", ".pb", ".prof", ".heap", ".cog.json", ".bin", ".cpuprofile", ".syms", "samply-import/", "synthetic.json"):
			want = symbolicate.KindProfile
		default:
			continue
		}
		if report.Kind != want {
			t.Errorf("%s is taken as %s (%s %s)", name, report.Kind, report.Format, report.Message)
		}
	}
}

func TestUnreadArchiveIsNamed(t *testing.T) {
	s := addAll(t, symbolicate.NewSession(symbolicate.Options{}), symbolicate.Source{}, input.Bytes("x", []byte("\xed\xab\xee\xdb\x03\x00")))
	if message := s.Files()[0].Message; !strings.Contains(message, "RPM package") {
		t.Errorf("message = %q", message)
	}
}
