package edge

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

const samplyProfile = "samply-import/samply-gcc.json.gz"

// wantSamplyTotals checks folded stacks against what perf reports for the same recording.
func (a answer) wantSamplyTotals() answer {
	a.t.Helper()
	total, potential := 0, 0
	for line := range strings.Lines(a.want(200, "").Body.String()) {
		samples, _ := strconv.Atoi(strings.TrimSpace(line[strings.LastIndex(line, " ")+1:]))
		if total += samples; strings.Contains(line, "geom::potential") {
			potential += samples
		}
	}
	if total != 574 || potential != 195 {
		a.t.Errorf("%d samples, %d in geom::potential; want 574 and 195", total, potential)
	}
	return a
}

func (a answer) wantModules(part string) {
	a.t.Helper()
	if got := a.Header().Get("Symdrop-Modules"); !strings.Contains(got, part) {
		a.t.Errorf("Symdrop-Modules = %q, want %q in it", got, part)
	}
}

func TestProfileFindsItsSymbols(t *testing.T) {
	debugFiles := []string{"program/debug/gcc/demo.debug", "program/debug/gcc/libgeom.so.debug"}
	profile := corpus(t, samplyProfile)
	newServer(t, Config{}, debugFiles...).post("?format=folded", profile).wantSamplyTotals().wantModules("matched=2, guessed=0")
	newServer(t, Config{Symbols: sources(t, debugFiles...)}).post("?format=folded", profile).wantSamplyTotals()
	body, contentType := form(t, fixture.Files(t, append(debugFiles, samplyProfile)...)...)
	newServer(t, Config{}).post("?format=folded", body, "Content-Type", contentType).wantSamplyTotals()
}

func TestProfileMarksAGuess(t *testing.T) {
	a := newServer(t, Config{}, "program/debug/gcc/demo.nm", "program/debug/gcc/libgeom.so.nm").post("?format=folded", corpus(t, samplyProfile))
	a.wantSamplyTotals().wantModules("matched=0, guessed=2")
	if warnings := a.Header().Values("Symdrop-Warning"); !slices.ContainsFunc(warnings, func(w string) bool { return strings.HasPrefix(w, `"demo: guessed.`) }) {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestBacktraceWithoutIDs(t *testing.T) {
	s := newServer(t, Config{}, "program/debug/gcc/demo.debug", "program/debug/lld/demo.debug")
	trace := corpus(t, "glibc-backtrace/lld.txt")
	s.post("", trace).want(200, "demo").header("Content-Type", "text/plain; charset=utf-8").wantModules("matched=0, guessed=0")
	s.post("?strict", trace).want(422, "missing")
	s.post("?symbols=demo="+demoID, trace).want(200, "main.cpp:55")
	s.post("?symbols=demo=5fc2271c7d9574d576a3ac3acf627efe00000000", trace).want(200, "main.cpp:55")
	s.post("?symbols=demo=abcd", trace).want(404, "no index with the id abcd")
	body, contentType := form(t, fixture.Files(t, "glibc-backtrace/lld.txt", "program/bin/lld/demo")...)
	s.post("", body, "Content-Type", contentType).want(200, "main.cpp:55")
}

func TestProfileTakesAMetric(t *testing.T) {
	s := newServer(t, Config{Symbols: sources(t, "avm/synthetic-edge.names.tsv")})
	s.post("?format=folded&metric=live", corpus(t, "avm/synthetic-edge.samples64.bin")).want(200, ";Point 1")
}

func TestProfileRefusals(t *testing.T) {
	s := newServer(t, Config{})
	s.post("?format=xml", backtrace).want(400, `no format "xml"`)
	s.post("?format=html", backtrace).want(501, "no viewer")
	s.post("?set=base", backtrace).want(400, "NAME=VALUE")
	s.post("", "hello").want(400, "no profile")
	s.post("", corpus(t, "program/debug/gcc/demo.nm")).want(400, "holds no profile")
	s.post("?fromat=folded", backtrace).want(400, `no parameter "fromat"`)
	s.post("?set=base=1", backtrace).want(400, `no setting "base"`)
	s.post("?metric=live", backtrace).want(400, `no metric "live"`)
	trace := input.Bytes("trace.txt", []byte(backtrace))
	for count, want := range map[int]string{2: "holds 2", maxParts + 1: "limit of 256 files"} {
		body, contentType := form(t, slices.Repeat([]input.File{trace}, count)...)
		s.post("", body, "Content-Type", contentType).want(400, want)
	}
}

func FuzzProfileRequest(f *testing.F) {
	const contentType = "multipart/form-data; boundary=b"
	part := func(name, text string) string {
		return "--b\r\nContent-Disposition: form-data; name=file; filename=" + name + "\r\n\r\n" + text + "\r\n"
	}
	f.Add("demo="+demoID, part("trace.txt", backtrace)+part("demo.nm", "0000000000002c10 T main\n")+"--b--\r\n")
	s := newServer(f, Config{MaxBody: 1 << 18}, "breakpad")
	f.Fuzz(func(t *testing.T, symbols, body string) {
		s.t, s.store.asked = t, nil
		if a := s.post("?symbols="+url.QueryEscape(symbols), body, "Content-Type", contentType); a.Code >= 500 {
			t.Errorf("%d %s", a.Code, a.Body)
		}
		s.checkNamesArePlain()
	})
}

func TestCrashAsJSON(t *testing.T) {
	s := newServer(t, Config{}, "program/debug/lld/demo.debug")
	s.post("?format=json&symbols=demo="+demoID, corpus(t, "glibc-backtrace/lld.txt")).
		want(200, `main.cpp","line":63,"inlined":true,"found":"text"`).header("Content-Type", "application/json")
	s.post("?format=json", corpus(t, samplyProfile)).want(400, "cannot be written as json")
}
