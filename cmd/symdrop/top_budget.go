package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
)

// A budget is the most of the weight that may pass through the functions that match.
type budget struct {
	pattern *regexp.Regexp
	percent float64
}

// matches also takes a name pasted from the table, though its brackets mean something else in a pattern.
func (b budget) matches(name string) bool {
	return b.pattern.MatchString(name) || name == b.pattern.String()
}

// parseBudgets reads the values of a flag, whose percentages may go up to most.
func (c *topCommand) parseBudgets(name string, values []string, most float64) ([]budget, error) {
	var budgets []budget
	for _, flag := range values {
		// The last sign divides, since a pattern may hold one: operator==.
		sign := strings.LastIndex(flag, "=")
		percent, err := strconv.ParseFloat(strings.TrimSuffix(flag[sign+1:], "%"), 64)
		if inRange := percent >= 0 && percent <= most; sign < 1 || err != nil || !inRange {
			return nil, usageErrorf("--%s %s: give PATTERN=PERCENT, as in 'malloc|free=10'", name, flag)
		}
		pattern, err := regexp.Compile(flag[:sign])
		if err != nil {
			return nil, usageErrorf("--%s %s: %w", name, flag, err)
		}
		if name == "fail-above" && flag[sign+1] == '+' {
			sayf(c.cmd, "--fail-above %s: this is read as %g%% of the total, and not as growth. To fail on growth, give --base FILE --fail-regression '%s=%[2]g'",
				flag, percent, pattern)
		}
		budgets = append(budgets, budget{pattern, percent})
	}
	return budgets, nil
}

func (c *topCommand) checkBudgets(session *symbolicate.Session, result *symbolicate.Result, ranking symbolicate.Ranking, budgets []budget) (err error) {
	for _, b := range budgets {
		through := symbolicate.Through(result.Profile, b.matches)
		switch used := share(through, ranking.Total); {
		case used > b.percent:
			err = errors.Join(err, exitError{exitCheck, fmt.Errorf("--fail-above: %s takes %.1f%% (%s of %s), which is above %g%%",
				b.pattern, used, weight(through, ranking.Unit), quantity(ranking.Total, ranking.Metric, ranking.Unit), b.percent)})
		case through == 0 && !knowsFunction(session, result, b.matches):
			unjudged := fmt.Errorf("--fail-above: no sampled function matches %s, nor any in the symbol files, so it cannot be judged. "+
				"Check its spelling, and add the debug files of stripped binaries", b.pattern)
			if c.strict {
				err = errors.Join(err, exitError{exitCheck, unjudged})
			} else {
				sayf(c.cmd, "%v", unjudged)
			}
		}
	}
	return err
}

// knowsFunction reports whether the profile, or a symbol file that it uses, has a function that matches.
func knowsFunction(session *symbolicate.Session, result *symbolicate.Result, matches func(string) bool) bool {
	if slices.ContainsFunc(result.Funcs, func(f profile.Func) bool { return f.Name != 0 && matches(result.Strings[f.Name]) }) {
		return true
	}
	for symbol := range result.Symbols(symbolicate.Query{Kinds: []string{"public", "private"}}) {
		// A stub only shows that the function is called. Its own code may be in a module that has no names.
		if !strings.HasSuffix(symbol.Name, "@plt") && matches(symbol.Name) {
			return true
		}
	}
	// A function that was inlined everywhere has no symbol, so only the debug information names it.
	for _, build := range session.Builds() {
		isUsed := slices.ContainsFunc(result.Modules, func(m profile.Module) bool { return slices.Contains(m.Report.Files, build.Files[0]) })
		if isUsed && build.Detail == symtab.Lines && inlinesFunction(build.Table(), matches) {
			return true
		}
	}
	return false
}

func inlinesFunction(table symtab.Table, matches func(string) bool) bool {
	bounds, _ := table.Boundaries() // Damage is among the module's notes.
	seen := map[string]bool{}
	for batch := range slices.Chunk(bounds, 1<<18) {
		locations, _ := table.Lookup(batch)
		for _, location := range locations {
			for _, frame := range location.Frames[:max(len(location.Frames)-1, 0)] {
				if !seen[frame.Name] && matches(frame.DisplayName()) {
					return true
				}
				seen[frame.Name] = true
			}
		}
	}
	return false
}
