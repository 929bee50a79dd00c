package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

// An estimate is the weight through some functions, and the variance that sampling gives it.
type estimate struct {
	weight   int64
	variance float64
}

// estimateThrough takes the number of samples as a Poisson count. A profile that counts no samples is taken as exact.
func estimateThrough(p *profile.Profile, matches func(string) bool) estimate {
	e := estimate{weight: symbolicate.Through(p, matches)}
	counted := *p
	if p.Metrics[p.DefaultMetric].Unit != "count" || slices.ContainsFunc(p.Metrics, isSampleCount) && !isSampleCount(p.Metrics[p.DefaultMetric]) {
		// The count of an event's samples is named after the event.
		counted.DefaultMetric = slices.Index(p.Metrics, profile.Metric{Name: p.Metrics[p.DefaultMetric].Name + " samples", Unit: "count"})
		if counted.DefaultMetric < 0 {
			counted.DefaultMetric = slices.IndexFunc(p.Metrics, isSampleCount)
		}
	}
	if counted.DefaultMetric >= 0 {
		if samples := symbolicate.Through(&counted, matches); samples > 0 {
			e.variance = float64(e.weight) * float64(e.weight) / float64(samples)
		}
	}
	return e
}

func isSampleCount(metric profile.Metric) bool {
	return metric.Unit == "count" && strings.HasSuffix(metric.Name, "samples")
}

// checkRegressions fails where the weight through matching functions grew by more than a budget's
// percentage of its base, with 95% confidence.
func (c *topCommand) checkRegressions(result *symbolicate.Result, base *profile.Profile, budgets []budget) (err error) {
	p := result.Profile
	const deviations = 1.96
	metric, scale := p.Metrics[p.DefaultMetric], 1.0
	if total := base.Total(base.DefaultMetric); c.normalize && total != 0 {
		scale = float64(p.Total(p.DefaultMetric)) / float64(total)
	}
	stripped := strippedAtStake(p, 0)
	for _, b := range budgets {
		matches := b.matcherIn(result)
		now, was := estimateThrough(p, matches), estimateThrough(base, matches)
		allowed := scale * (1 + b.percent/100)
		switch {
		case now.weight == 0 && was.weight == 0:
			err = errors.Join(err, exitError{exitCheck, fmt.Errorf("--fail-regression: no sampled function of either profile matches %s, "+
				"so it cannot be judged. Check its spelling, and add the debug files of both builds", b.pattern)})
		case float64(now.weight)-allowed*float64(was.weight) > deviations*math.Sqrt(now.variance+allowed*allowed*was.variance):
			err = errors.Join(err, exitError{exitCheck, fmt.Errorf("--fail-regression: %s grew from %s to %s, which is more than %g%% beyond sampling noise",
				b.pattern, weight(scale*float64(was.weight), metric.Unit), quantity(now.weight, metric.Name, metric.Unit), b.percent)})
		case now.weight == 0 && len(stripped) > 0:
			err = errors.Join(err, c.cannotJudge("--fail-regression: only the base has a function that matches %s, so it cannot be judged. Add the debug file of %s",
				b.pattern, strings.Join(stripped, ", ")))
		}
	}
	return err
}
