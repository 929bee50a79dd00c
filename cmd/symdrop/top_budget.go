package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

// A budget is the most of the weight that may pass through the functions that match.
type budget struct {
	pattern *regexp.Regexp
	percent float64
}

func parseBudgets(flags []string) ([]budget, error) {
	var budgets []budget
	for _, flag := range flags {
		// The last sign divides, since a pattern may hold one: operator==.
		sign := strings.LastIndex(flag, "=")
		percent, err := strconv.ParseFloat(strings.TrimSuffix(flag[sign+1:], "%"), 64)
		if inRange := percent >= 0 && percent <= 100; sign < 1 || err != nil || !inRange {
			return nil, usageErrorf("--fail-above %s: give PATTERN=PERCENT, as in 'malloc|free=10'", flag)
		}
		pattern, err := regexp.Compile(flag[:sign])
		if err != nil {
			return nil, usageErrorf("--fail-above %s: %w", flag, err)
		}
		budgets = append(budgets, budget{pattern, percent})
	}
	return budgets, nil
}

func (c *topCommand) checkBudgets(p *profile.Profile, ranking symbolicate.Ranking, budgets []budget) (err error) {
	for _, b := range budgets {
		// A name pasted from the table matches too, though its brackets mean something else in a pattern.
		weight := symbolicate.Through(p, func(name string) bool { return b.pattern.MatchString(name) || name == b.pattern.String() })
		if used := share(weight, ranking.Total); used > b.percent {
			err = errors.Join(err, exitError{exitCheck, fmt.Errorf("--fail-above: %s takes %.1f%% (%d of %s), which is above %g%%",
				b.pattern, used, weight, quantity(ranking.Total, ranking), b.percent)})
		} else if weight == 0 {
			sayf(c.cmd, "--fail-above: no sampled function matches %s", b.pattern)
		}
	}
	return err
}
