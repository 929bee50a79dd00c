package perf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// logStyles give what logs put before line n. They are synthetic.
var logStyles = map[string]func(n int) string{
	"GitHub Actions": func(n int) string { return fmt.Sprintf("2026-03-04T10:15:07.%07dZ ", n) },
	"gh run view":    func(n int) string { return fmt.Sprintf("build\tRun perf\t2026-03-04T10:15:07.%07dZ ", n) },
	"Compose":        func(int) string { return "web-1  | " },
	"Compose colour": func(int) string { return "\x1b[36mweb-1  | \x1b[0m" },
	"BuildKit":       func(n int) string { return fmt.Sprintf("#12 %d.%03d ", n/7, n%1000) },
	"syslog":         func(n int) string { return fmt.Sprintf("Mar %2d 10:15:07 host perf[412]: ", 9+n/50) },
	"kubectl":        func(int) string { return "[pod/web-7d4b9/app] " },
	"uptime":         func(n int) string { return fmt.Sprintf("[%5d.%06d] ", n, n) },
	"cat -n":         func(n int) string { return fmt.Sprintf("%6d\t", n) },
	"grep -n":        func(n int) string { return fmt.Sprintf("%d:", n) },
	"quote":          func(int) string { return "> " },
	"indent":         func(int) string { return "    " },
}

func TestPrefixedTextReadsAsCleanText(t *testing.T) {
	texts := map[string]string{}
	for _, name := range []string{"traps/stamped/clean.txt", "traps/events-text/profile.txt", "perf-variants/gcc-dwarf.script-mmap.txt"} {
		texts[name] = string(fixture.Bytes(t, name))
	}
	texts["tabs as spaces"] = strings.ReplaceAll(texts["traps/stamped/clean.txt"], "\t", "        ")
	summary := func(p *profile.Profile) string {
		return fmt.Sprint(stacks(p), p.Threads, p.Metrics, p.Samples, p.Strings, p.Warnings)
	}
	for name, clean := range texts {
		want := summary(readScript(t, clean))
		for style, prefix := range logStyles {
			t.Run(name+"/"+style, func(t *testing.T) {
				var text strings.Builder
				for n, line := range slices.Collect(strings.Lines(clean)) {
					// Some logs trim what is left of an empty line.
					if line = prefix(n+1) + line; n%2 == 0 {
						line = strings.TrimRight(line, " \n") + "\n"
					}
					text.WriteString(line)
				}
				if got := summary(readScript(t, text.String())); got != want {
					t.Errorf("got\n%.300s\nwant\n%.300s", got, want)
				}
			})
		}
	}
}

func TestTheRestOfALogIsCounted(t *testing.T) {
	p := readScript(t, strings.Repeat("2026-03-04T10:15:06.0000000Z Setting up the job\n", 100)+string(fixture.Bytes(t, "traps/stamped/profile.txt")))
	expect(t, "samples", p.Total(0), "341")
	expectWarning(t, p, `skipped 100 lines in no form that perf script prints; the first is line 1: "Setting up the job"`)
}

func TestUntimedLinesThatAreNoSamplesAreCounted(t *testing.T) {
	sample := "demo \n" + chain("10 f (/bin/a)")
	expectWarning(t, readScript(t, sample+"other \n\n"+sample), `skipped 1 line in no form that perf script prints, line 4: "other"`)
}
