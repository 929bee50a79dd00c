// Package readtest holds the checks that every reader of profiles must pass.
package readtest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// Stacks returns the weight, in the default metric, of each stack of a resolved profile. A stack is
// spelled root first, with semicolons between its functions and any line after a colon.
func Stacks(p *profile.Profile) map[string]int64 {
	stacks := map[string]int64{}
	for sample, weight := range p.Samples.Weights[p.DefaultMetric] {
		stacks[Spell(p, p.Samples.Stack[sample])] += weight
	}
	maps.DeleteFunc(stacks, func(_ string, weight int64) bool { return weight == 0 })
	return stacks
}

// Spell returns one stack as Stacks spells it.
func Spell(p *profile.Profile, stack profile.StackID) string {
	var names []string
	for _, site := range p.AppendSites(nil, stack) {
		name := p.FuncName(site.Func)
		if site.Line != 0 {
			name += fmt.Sprint(":", site.Line)
		}
		names = append(names, name)
	}
	return strings.Join(names, ";")
}

// Text resolves a profile that a test spells out, with no symbols.
func Text(t testing.TB, text string) *symbolicate.Result {
	t.Helper()
	return drop.Resolve(t, nil, input.Bytes("profile", []byte(text)))
}

// Want fails the test unless the profile has exactly these stacks.
func Want(t testing.TB, result *symbolicate.Result, want map[string]int64) {
	t.Helper()
	if got := Stacks(result.Profile); !maps.Equal(got, want) {
		t.Errorf("the stacks are\n%#v, want\n%#v", got, want)
	}
}

// Saved checks that a text gives the same stacks, with no warning, however it was saved.
func Saved(t *testing.T, text string) {
	t.Helper()
	want := Stacks(Text(t, text).Profile)
	for name, data := range fixture.Saved(text) {
		t.Run(name, func(t *testing.T) {
			result := Text(t, string(data))
			if Want(t, result, want); len(result.Warnings) > 0 {
				t.Errorf("warnings: %q", result.Warnings)
			}
		})
	}
}

// Cuts checks that data, cut at any byte, gives an error or a warning, in words of our own. whole, which may be nil,
// tells the cuts that leave a file as good as any other.
func Cuts(t *testing.T, format profile.Format, data []byte, whole func(cut []byte) bool) {
	t.Helper()
	for length := range data {
		p, err := format.Read(input.Bytes("cut", data[:length]), nil)
		if err == nil && len(p.Warnings) == 0 && (whole == nil || !whole(data[:length])) {
			t.Fatalf("cut to %d of %d bytes, it is read without a word", length, len(data))
		}
		checkWords(t, p, err)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // A buffer takes all.
	_ = w.Close()
	const tries = 40
	for length := 3; length < packed.Len(); length += 1 + packed.Len()/tries {
		p, err := format.Read(input.Bytes("cut.gz", packed.Bytes()[:length]), nil)
		checkWords(t, p, err)
	}
}

// checkWords fails the test at a message that leaves the explaining to one of Go's own errors.
func checkWords(t *testing.T, p *profile.Profile, err error) {
	t.Helper()
	said := fmt.Sprint(err)
	if err == nil {
		said = strings.Join(p.Warnings, "\n")
	}
	for _, raw := range []string{"EOF", "bufio", "strconv"} {
		if strings.Contains(said, raw) {
			t.Fatalf("it says %q", said)
		}
	}
}

// AtLineEnd is the whole of Cuts for a format that has no end mark.
func AtLineEnd(cut []byte) bool { return len(cut) > 0 && cut[len(cut)-1] == '\n' }

// Refuses checks that a text is refused for the limit that the message spells.
func Refuses(t *testing.T, format profile.Format, text, limit string) {
	t.Helper()
	_, err := format.Read(input.Bytes("large", []byte(text)), nil)
	if !errors.Is(err, input.ErrLimit) || !strings.Contains(err.Error(), limit) {
		t.Errorf("got %v, want a refusal that names %s", err, limit)
	}
}

// Fuzz reads any bytes as a format, outside the session that would hide a panic, and writes what
// the session makes of them as each export.
func Fuzz(f *testing.F, format profile.Format, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := input.Bytes("fuzzed", data)
		head, _ := file.Head()
		recognised := format.Sniff(head)
		if _, err := format.Read(file, nil); err != nil {
			if strings.Contains(err.Error(), "does not exist") || strings.Contains(err.Error(), "columns of") {
				t.Fatalf("the reader broke the model: %v", err)
			}
			return
		}
		if !recognised {
			return
		}
		if result, err := drop.Session(t, nil, file).Resolve(file.Name); err == nil {
			exportAll(t, result.Profile)
		}
	})
}

func exportAll(t *testing.T, p *profile.Profile) {
	negative := slices.ContainsFunc(p.Samples.Weights[p.DefaultMetric], func(weight int64) bool { return weight < 0 })
	for _, export := range symbolicate.Exports(p) {
		if export.Name == "html" || export.Name == "speedscope" && negative {
			continue
		}
		if err := export.Write(io.Discard, p); err != nil {
			t.Fatalf("%s: %v", export.Name, err)
		}
	}
}
