// Package tally sorts and weighs samples for the exports.
package tally

import (
	"cmp"
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// ByThread lists, for each thread and in order of time, the samples that weigh something
// in the default metric.
func ByThread(p *profile.Profile) [][]int32 {
	threads := make([][]int32, len(p.Threads))
	for sample, weight := range p.Samples.Weights[p.DefaultMetric] {
		if weight != 0 {
			thread := p.Samples.Thread[sample]
			threads[thread] = append(threads[thread], int32(sample))
		}
	}
	if times := p.Samples.Time; times != nil {
		for _, samples := range threads {
			slices.SortStableFunc(samples, func(a, b int32) int { return cmp.Compare(times[a], times[b]) })
		}
	}
	return threads
}

// A Rounder makes weights whole. It carries each fraction over to the next, so the total holds.
type Rounder float64

// Round returns what build.Weight does for a weight that is not a number or does not fit.
func (carry *Rounder) Round(weight float64) int64 {
	exact := weight + float64(*carry)
	if !(math.Abs(exact) < math.MaxInt64) {
		return build.Weight(exact)
	}
	rounded := math.RoundToEven(exact)
	*carry = Rounder(exact - rounded)
	return int64(rounded)
}
