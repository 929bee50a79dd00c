package symbolicate_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/symbolicate"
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
		ranking, err := symbolicate.Top(b.P, symbolicate.TopOptions{})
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
