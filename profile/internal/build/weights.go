package build

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// TooHeavy stands for a weight that does not fit in 63 bits. FitWeights lets none through.
const TooHeavy = math.MinInt64

// Weight returns a number without its fraction: TooHeavy if it does not fit, and 0 if it is NaN.
func Weight(value float64) int64 {
	switch {
	case math.IsNaN(value):
		return 0
	case math.Abs(value) >= math.MaxInt64:
		return TooHeavy
	}
	return int64(value)
}

// ParseWeight reads a whole decimal number, and returns TooHeavy if it does not fit.
func ParseWeight(text []byte) (weight int64, ok bool) {
	weight, err := strconv.ParseInt(string(text), 10, 64)
	if errors.Is(err, strconv.ErrRange) {
		return TooHeavy, true
	}
	return weight, err == nil
}

// Product returns count times each, or TooHeavy.
func Product(count, each uint64) int64 {
	if each != 0 && count > math.MaxInt64/each {
		return TooHeavy
	}
	return int64(count * each)
}

// FitWeights makes sure that no sum of a metric's weights can wrap round, so that rankings and exports need no check
// of their own. It refuses a profile whose default metric is too heavy, and leaves out any other such metric.
func FitWeights(p *profile.Profile) error {
	for metric, weights := range slices.Backward(p.Samples.Weights) {
		if sumFits(weights) {
			continue
		}
		err := fmt.Errorf("the sum of the metric %q is %w of 63 bits", p.Metrics[metric].Name, input.ErrLimit)
		if metric == p.DefaultMetric {
			return err
		}
		p.Warnings = append(p.Warnings, fmt.Sprintf("%v, so that metric is left out", err))
		p.Metrics = slices.Concat(p.Metrics[:metric], p.Metrics[metric+1:])
		p.Samples.Weights = slices.Concat(p.Samples.Weights[:metric], p.Samples.Weights[metric+1:])
		if metric < p.DefaultMetric {
			p.DefaultMetric--
		}
	}
	return nil
}

// sumFits adds up magnitudes, since a filter may keep only the weights of one sign.
func sumFits(weights []int64) bool {
	var sum uint64
	for _, weight := range weights {
		if sum += min(uint64(weight), uint64(-weight)); sum > math.MaxInt64 {
			return false
		}
	}
	return true
}
