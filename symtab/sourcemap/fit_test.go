package sourcemap_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// The two minifiers' outputs stand for two builds of one program, under one name.
func TestFilesOfAnotherBuildAreRefused(t *testing.T) {
	for _, pair := range [][2]string{{"terser", "esbuild"}, {"esbuild", "terser"}} {
		own, other := pair[0], pair[1]
		built := func(by, suffix string) input.File {
			data := fixture.Bytes(t, "sourcemap/"+by+".min.js"+suffix)
			return input.Bytes(own+".min.js"+suffix, bytes.ReplaceAll(data, []byte(by+".min.js"), []byte(own+".min.js")))
		}
		for _, kind := range []string{"txt", "safari.txt", "cpuprofile"} {
			recording := fixture.File(t, "sourcemap/"+own+".min."+kind)
			for _, c := range []struct {
				script, sourceMap string
				want              profile.Status
			}{{own, own, profile.Matched}, {own, other, profile.Mismatch}, {other, other, profile.Mismatch}} {
				report := drop.Report(t, drop.Resolve(t, nil, recording, built(c.script, ""), built(c.sourceMap, ".map")), own+".min.js")
				if report.Status != c.want || c.want == profile.Mismatch && !strings.Contains(report.Hint, "another build") {
					t.Errorf("%s with %s's script and %s's map: %+v", recording.Name, c.script, c.sourceMap, report)
				}
			}
		}
	}
}

func TestOtherNamesAtTheRightPlacesAreOnlyADoubt(t *testing.T) {
	renamed := regexp.MustCompile(`at [^(\n]+ \(`).ReplaceAll(fixture.Bytes(t, "sourcemap/esbuild.min.txt"), []byte("at renamed ("))
	files := fixture.Files(t, "sourcemap/esbuild.min.js", "sourcemap/esbuild.min.js.map")
	report := drop.Report(t, drop.Resolve(t, nil, input.Bytes("trace.txt", renamed), files...), "esbuild.min.js")
	if report.Status != profile.Guessed || !strings.Contains(strings.Join(report.Notes, ""), "other functions") {
		t.Errorf("%+v", report)
	}
}
