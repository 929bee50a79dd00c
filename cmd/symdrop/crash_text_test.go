package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

// TestCrashTextCases runs each case.json of the corpus's crash-text folder. Its README explains the fields.
func TestCrashTextCases(t *testing.T) {
	cases, _ := filepath.Glob(filepath.Join(fixture.Path(t, "crash-text"), "*", "case.json"))
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range cases {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			c := decoded[struct {
				Args      []string `json:"args"`
				InOrder   []string `json:"in_order"`
				FoldedHas []string `json:"folded_has"`
				Refuse    bool     `json:"refuse"`
			}](t, contentOf(t, path))
			for i, arg := range c.Args {
				c.Args[i] = filepath.Join(filepath.Dir(path), arg)
			}
			as := func(format string, args ...string) outcome {
				return symdrop(t, "", append([]string{"--no-system", "--format", format}, args...)...)
			}
			text := as("text", c.Args...).expect(t, 0).stdout
			rest := text
			for _, place := range c.InOrder {
				at := regexp.MustCompile(regexp.QuoteMeta(place) + `\b`).FindStringIndex(rest)
				if at == nil {
					t.Fatalf("%s is missing or out of order in\n%s", place, text)
				}
				rest = rest[at[1]:]
			}
			for _, stack := range c.FoldedHas {
				if folded := as("folded", c.Args...).stdout; !strings.Contains(folded, stack) {
					t.Errorf("%s is not in\n%s", stack, folded)
				}
			}
			if c.Refuse {
				refusal := as("text", append(c.Args, "--strict")...).expect(t, exitCheck)
				if text != contentOf(t, c.Args[0]) || !regexp.MustCompile(`/proc/PID/maps|has id`).MatchString(refusal.stderr) {
					t.Errorf("it prints\n%s\nand says\n%s", text, refusal.stderr)
				}
			}
			// Addresses that shared a line were resolved on new lines, which a second run does not know for its own.
			if !strings.Contains(text, "\n    0x08") {
				again := filepath.Join(t.TempDir(), "again.txt")
				if err := os.WriteFile(again, []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
				if second := as("text", append([]string{again}, c.Args[1:]...)...).stdout; second != text {
					t.Errorf("resolving\n%s\nagain gives\n%s", text, second)
				}
			}
		})
	}
}
