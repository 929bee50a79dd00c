package gecko_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// Libraries may overlap, so any that holds an address will do.
func TestFindingALibraryAgreesWithALinearScan(t *testing.T) {
	fixture.Property(t, func(r *rapid.T) {
		addr := rapid.IntRange(1, 60).Draw(r, "address")
		var libs, holders []string
		for i := range rapid.IntRange(0, 8).Draw(r, "libraries") {
			start := rapid.IntRange(1, 40).Draw(r, "start")
			end, name := start+rapid.IntRange(1, 20).Draw(r, "size"), fmt.Sprint("lib", i)
			libs = append(libs, fmt.Sprintf(`{"name":%q,"start":%d,"end":%d}`, name, start, end))
			if start <= addr && addr < end {
				holders = append(holders, name)
			}
		}
		p := readtest.Text(t, fmt.Sprintf(`{"libs":[%s],"meta":{"version":2},"threads":[{"samples":[{"frames":[{"location":"%#x"}]}]}]}`,
			strings.Join(libs, ","), addr))
		got := p.Modules[p.Frames[p.Stacks[p.Samples.Stack[0]].Frame].Module].Name
		if !slices.Contains(holders, got) && (got != "" || len(holders) > 0) {
			r.Fatalf("%d is put in %q, and lies in %q", addr, got, holders)
		}
	})
}
