package symbolicate_test

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func packOf(t *testing.T, s *symbolicate.Session) (input.File, symbolicate.PackReport) {
	t.Helper()
	var data bytes.Buffer
	report, err := s.Pack(&data, symbolicate.PackOptions{Inputs: s.Profiles()})
	if err != nil || len(report.Differences) > 0 {
		t.Fatalf("Pack: %v, and these differ: %q", err, report.Differences)
	}
	return input.Bytes("p.zip", data.Bytes()), report
}

// unzipped returns a pack's files as they lie in a folder, the manifest last.
func unzipped(t *testing.T, pack input.File) (files []input.File) {
	t.Helper()
	archive, err := zip.NewReader(pack, pack.Size)
	if err != nil {
		t.Fatal(err)
	}
	for _, member := range slices.Backward(archive.File) {
		content, _ := member.Open()
		data, err := io.ReadAll(content)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, input.Bytes("p/"+member.Name, data))
	}
	return files
}

func folderSession(t *testing.T, files []input.File) *symbolicate.Session {
	t.Helper()
	s, sources := symbolicate.NewSession(symbolicate.Options{}), []symbolicate.Source(nil)
	for _, f := range files {
		sources = append(sources, symbolicate.Source{File: f, InFolder: true})
	}
	if err := s.Add(sources...); err != nil {
		t.Fatal(err)
	}
	return s
}

func checkSameAnswer(t *testing.T, got, want *symbolicate.Result) {
	t.Helper()
	for _, format := range []string{"firefox", "folded"} {
		if !bytes.Equal(drop.Export(t, got, format), drop.Export(t, want, format)) {
			t.Errorf("the %s export differs. The pack says\n%s\nand the originals\n%s", format, drop.Said(got), drop.Said(want))
		}
	}
	if !slices.EqualFunc(got.Modules, want.Modules, func(a, b profile.Module) bool { return a.Report.Status == b.Report.Status }) {
		t.Errorf("the statuses differ:\n%+v\n%+v", got.ModuleReports(), want.ModuleReports())
	}
}

func TestAPackOfEveryFormatGivesTheSameAnswer(t *testing.T) {
	for _, files := range everyDrop(t) {
		t.Run(files[0].Name, func(t *testing.T) {
			s := drop.Session(t, nil, files...)
			pack, _ := packOf(t, s)
			checkSameAnswer(t, resolveOnly(t, drop.Session(t, nil, pack)), resolveOnly(t, s))
		})
	}
}

var gccFiles = []string{"program/bin/gcc", "program/debug/gcc/demo.debug", "program/debug/gcc/libgeom.so.debug"}

func TestAPackHoldsExcerptsAndWorksUnzipped(t *testing.T) {
	s := sessionOf(t, append([]string{"perf-variants/gcc-dwarf.perf.data", "rust/v0/books.debug"}, gccFiles...)...)
	pack, report := packOf(t, s)
	for _, member := range report.Members[1:] {
		if member.Kind != "excerpt" || strings.Contains(member.From, "books") {
			t.Errorf("the pack has %+v", member)
		}
	}
	if len(report.WithMemory) != 1 {
		t.Errorf("the copies of stacks go unmentioned: %+v", report)
	}
	checkSameAnswer(t, resolveOnly(t, folderSession(t, unzipped(t, pack))), resolveOnly(t, s))
	again, _ := packOf(t, drop.Session(t, nil, pack))
	checkSameAnswer(t, resolveOnly(t, drop.Session(t, nil, again)), resolveOnly(t, s))
}

func TestAnExcerptAnswersRightlyOrNotAtAll(t *testing.T) {
	debug := fixture.File(t, "program/debug/gcc/demo.debug")
	pack, _ := packOf(t, drop.Session(t, nil, input.Bytes("list", []byte("0x1d5d\n")), debug))
	whole := drop.Session(t, nil, debug).Builds()[0].Table()
	var addresses []uint64
	for address := range uint64(0x2000) {
		addresses = append(addresses, 0x1000+address)
	}
	want, _ := whole.Lookup(addresses)
	function := want[0x1d5d-0x1000]
	same := func(a, b symtab.Location) bool { return slices.Equal(a.Frames, b.Frames) }

	build := drop.Session(t, nil, pack).Builds()[0]
	got, _ := build.Table().Lookup(addresses)
	for i, address := range addresses {
		if isKept := address-function.Start < function.Size; isKept && !same(got[i], want[i]) || !isKept && got[i].Frames != nil {
			t.Fatalf("at %#x the excerpt says %+v, and the file %+v", address, got[i], want[i])
		}
	}
	if notes := strings.Join(build.Notes(), " "); !strings.Contains(notes, "not in this pack") {
		t.Errorf("notes = %q", notes)
	}

	both := drop.Session(t, nil, pack, debug)
	if got, _ := both.Builds()[0].Table().Lookup(addresses); !slices.EqualFunc(got, want, same) {
		t.Error("the excerpt hides answers of the whole file")
	}
	if indexes, _ := both.Indexes(); len(indexes) != 1 || !slices.Equal(indexes[0].Files, []string{debug.Name}) {
		t.Errorf("with the whole file, the indexes are %+v", indexes)
	}
	if indexes, warnings := drop.Session(t, nil, pack).Indexes(); len(indexes) != 0 || len(warnings) != 1 {
		t.Errorf("an excerpt is indexed: %+v, %q", indexes, warnings)
	}
	if _, err := symidx.Verify(unzipped(t, pack)[0]); err == nil {
		t.Error("an excerpt passes for an index")
	}
}

func TestAPackHidesNoWholeFileFromAnotherRecording(t *testing.T) {
	pack, _ := packOf(t, drop.Session(t, nil, input.Bytes("list", []byte("0x1d5d\n")), fixture.File(t, "program/debug/gcc/demo.debug")))
	recording, listing := fixture.File(t, "perf-gcc/perf.data"), fixture.File(t, "program/debug/gcc/demo.nm")
	alone := drop.Resolve(t, nil, recording, pack)
	if drop.Report(t, alone, "demo").Unnamed == 0 || !slices.ContainsFunc(alone.Needs(), func(n symbolicate.Need) bool { return n.Module.Name == "demo" }) {
		t.Errorf("the needs are %+v", alone.Needs())
	}
	if report := drop.Report(t, alone, "demo"); !report.NeedsDebugFile {
		t.Errorf("a module that is mostly unnamed passes for complete: %+v", report)
	}
	want := drop.Report(t, drop.Resolve(t, nil, recording, listing), "demo").Unnamed
	if got := drop.Report(t, drop.Resolve(t, nil, recording, pack, listing), "demo"); got.Unnamed != want || got.NeedsDebugFile {
		t.Errorf("with the listing alone %d samples are unnamed, and with the pack too: %+v", want, got)
	}
}

func TestAPacksChoicesHoldOnlyForItsOwnInputs(t *testing.T) {
	recording := fixture.File(t, "glibc-backtrace/gcc.txt")
	s := drop.Session(t, input.Settings{"arch": "x86_64"}, recording, input.Bytes("renamed", fixture.Bytes(t, "program/debug/gcc/demo.nm")))
	if err := s.Assign("demo", "renamed"); err != nil {
		t.Fatal(err)
	}
	pack, _ := packOf(t, s)
	checkSameAnswer(t, resolveOnly(t, drop.Session(t, nil, pack)), resolveOnly(t, s))
	if status := drop.Report(t, resolveOnly(t, s), "demo").Status; status != profile.Guessed {
		t.Errorf("demo is %s", status)
	}
	checkSameAnswer(t, drop.Resolve(t, nil, recording, pack), drop.Resolve(t, nil, recording))
}

func TestALaterPackIsRefused(t *testing.T) {
	files := unzipped(t, fixture.File(t, "../frozen/v1.pack.zip"))
	files[len(files)-1] = input.Bytes("p/symdrop-pack.json", []byte(`{"version":2,"files":[]}`))
	s := folderSession(t, files)
	if said := s.Files()[0].Message; len(s.Profiles())+len(s.Builds()) != 0 || !strings.Contains(said, "pack version 2, and this symdrop reads up to version 1: update") {
		t.Errorf("the files are %+v", s.Files())
	}
}
