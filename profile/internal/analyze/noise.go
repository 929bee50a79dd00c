package analyze

// The viewer tells changes from noise by the same rule, in web/viewer/model/noise.ts.
// The tests of both run the cases in testdata/noise.json.

import (
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// An estimate is a weight and the number of samples that it was measured from. With no samples it is exact.
type estimate struct{ weight, samples int64 }

// variance takes the number of samples as a Poisson count, whose variance is itself.
func (e estimate) variance() float64 {
	if e.samples <= 0 {
		return 0
	}
	return float64(e.weight) * float64(e.weight) / float64(e.samples)
}

// noise returns how far now may lie from scale times was by chance alone, with 95% confidence.
func noise(was, now estimate, scale float64) float64 {
	return 1.96 * math.Sqrt(now.variance()+float64(scale*scale*was.variance()))
}

// countOf returns the metric that counts the samples behind another, or -1. A sum of cycles or of nanoseconds
// is no such count, however large it is.
func countOf(metrics []profile.Metric, metric int) int {
	for _, count := range []profile.Metric{{Name: metrics[metric].Name + " samples", Unit: "count"}, build.Count} {
		if position := slices.Index(metrics, count); position >= 0 {
			return position
		}
	}
	if metrics[metric].Unit == "count" {
		return metric
	}
	return -1
}

// withCounts returns p with two columns of weights: the metric's own, and then the number of samples behind it.
func withCounts(p *profile.Profile, metric int) *profile.Profile {
	weights := p.Samples.Weights[metric]
	counts := make([]int64, len(weights))
	if count := countOf(p.Metrics, metric); count >= 0 {
		for sample, weight := range weights {
			if weight != 0 {
				counts[sample] = p.Samples.Weights[count][sample]
			}
		}
	}
	copied := *p
	copied.Metrics, copied.DefaultMetric, copied.Samples.Weights = []profile.Metric{p.Metrics[metric], build.Count}, 0, [][]int64{weights, counts}
	return &copied
}
