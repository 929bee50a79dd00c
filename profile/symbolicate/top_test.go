package symbolicate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestTopEqualsCountingEachSample(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		b := build.New(build.Count)
		thread := b.Thread(profile.Thread{})
		self, total := map[string]int64{}, map[string]int64{}
		for range rapid.IntRange(0, 30).Draw(t, "samples") {
			names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 0, 8).Draw(t, "stack")
			weight := rapid.Int64Range(1, 1<<40).Draw(t, "weight")
			var frames []profile.FrameID
			for _, name := range names {
				frames = append(frames, b.NamedFrame(name, 0))
			}
			b.Sample(b.LeafFirst(frames), thread, weight)
			if len(names) == 0 {
				names = []string{"(no stack)"}
			}
			self[names[0]] += weight
			for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
				total[name] += weight
			}
		}
		ranking, err := Top(b.P, TopOptions{})
		if err != nil || len(ranking.Rows) != len(total) {
			t.Fatalf("%d rows for %d names: %v", len(ranking.Rows), len(total), err)
		}
		for i, row := range ranking.Rows {
			if row.Self != self[row.Function] || row.Total != total[row.Function] || i > 0 && row.Self > ranking.Rows[i-1].Self {
				t.Fatalf("row %d is %+v", i, row)
			}
		}
	})
}

func TestQueriesUseProcessAddresses(t *testing.T) {
	result := resolveOnly(t, sessionOf(t, "perf-lld/perf-script-mmap.txt", lldDebug))
	// The recording maps the library's code at 0x7f4e0e976000, one page above its base.
	const base = 0x7f4e0e975000
	var want Symbol
	for line := range strings.Lines(string(fixture.Bytes(t, lldNM+"-SC"))) {
		if strings.Contains(line, "geom::potential") {
			var start, size uint64
			if _, err := fmt.Sscanf(line, "%x %x", &start, &size); err != nil {
				t.Fatal(err)
			}
			want = Symbol{Start: Address(base + start), End: Address(base + start + size)}
		}
	}
	got := slices.Collect(result.Symbols(Query{Module: "libgeom.so", Kinds: []string{"public"}, Text: "POTENTIAL"}))
	if len(got) != 1 || got[0].Start != want.Start || got[0].End != want.End {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	if inRange := slices.Collect(result.Symbols(Query{Kinds: []string{"public", "private"}, From: uint64(want.End) - 1, To: uint64(want.End)})); !slices.Equal(inRange, got) {
		t.Errorf("by range: %+v", inRange)
	}
	places, err := result.At(uint64(want.Start) + 2)
	if err != nil || len(places) != 1 || places[0].Offset != 2 || !strings.HasPrefix(places[0].Frames[len(places[0].Frames)-1].Function, "geom::potential") {
		t.Errorf("got %+v, %v", places, err)
	}
	if places, _ := result.At(0x10); len(places) > 0 {
		t.Errorf("an address in no module gives %+v", places)
	}
}
