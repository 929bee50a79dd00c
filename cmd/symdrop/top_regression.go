package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

// checkRegressions fails where the weight through matching functions grew by more than a budget allows.
func (c *topCommand) checkRegressions(result *symbolicate.Result, base *profile.Profile, budgets []budget) (failures error) {
	stripped := strippedAtStake(result.Profile, 0)
	for _, b := range budgets {
		r, err := symbolicate.CheckRegression(base, result.Profile, b.matcherIn(result), b.percent, c.options)
		switch {
		case r.Unmatched:
			err = exitError{exitCheck, fmt.Errorf("--fail-regression: no sampled function of either profile matches %s, "+
				"so it cannot be judged. Check its spelling, and add the debug files of both builds", b.pattern)}
		case r.Failed:
			err = exitError{exitCheck, fmt.Errorf("--fail-regression: %s grew from %s to %s, which is more than %g%% beyond sampling noise",
				b.pattern, weight(r.BaseWeight, r.Unit), quantity(r.Weight, r.Metric, r.Unit), b.percent)}
		case err == nil && r.Weight == 0 && len(stripped) > 0:
			err = c.cannotJudge("--fail-regression: only the base has a function that matches %s, so it cannot be judged. Add the debug file of %s",
				b.pattern, strings.Join(stripped, ", "))
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
