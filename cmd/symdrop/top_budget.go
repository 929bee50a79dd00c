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

// matcherIn returns the test of a function's name in a result. It takes a name pasted from the table, though
// its brackets mean something else in a pattern, and every alias of a symbol that matches.
func (b budget) matcherIn(result *symbolicate.Result) func(name string) bool {
	return result.WithAliases(func(name string) bool { return b.pattern.MatchString(name) || name == b.pattern.String() })
}

// strippedAtStake names the stripped modules whose unnamed samples could take a weight past a limit.
// The system's libraries are left out, since their start-up code is on every stack.
func strippedAtStake(p *profile.Profile, room float64) (names []string) {
	for _, m := range sampledModules(p) {
		if m.Report.NeedsDebugFile && float64(m.Report.Unnamed) > room && !strings.HasPrefix(m.Path, "/usr/lib") && !strings.HasPrefix(m.Path, "/lib") {
			names = append(names, m.Name)
		}
	}
	return names
}

// cannotJudge is a warning, or a failure under --strict.
func (c *topCommand) cannotJudge(format string, args ...any) error {
	if c.strict {
		return exitError{exitCheck, fmt.Errorf(format, args...)}
	}
	sayf(c.cmd, format, args...)
	return nil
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

func (c *topCommand) checkBudgets(session *symbolicate.Session, result *symbolicate.Result, budgets []budget) (err error) {
	metric, total := result.Metrics[result.DefaultMetric], result.Total(result.DefaultMetric)
	for _, b := range budgets {
		matches := b.matcherIn(result)
		through := symbolicate.Through(result.Profile, matches)
		stripped := strippedAtStake(result.Profile, b.percent/100*float64(total)-float64(through))
		switch used := share(through, total); {
		case used > b.percent:
			err = errors.Join(err, exitError{exitCheck, fmt.Errorf("--fail-above: %s takes %.1f%% (%s of %s), which is above %g%%",
				b.pattern, used, weight(through, metric.Unit), quantity(total, metric.Name, metric.Unit), b.percent)})
		case through == 0 && !knowsFunction(session, result, matches):
			err = errors.Join(err, c.cannotJudge("--fail-above: no sampled function matches %s, nor any in the symbol files, so it cannot be judged. "+
				"Check its spelling, and add the debug files of stripped binaries", b.pattern))
		case len(stripped) > 0:
			sayf(c.cmd, "--fail-above: %s holds only for the functions that have names. Add the debug file of %s, whose unnamed code could take it over the limit",
				b.pattern, strings.Join(stripped, ", "))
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
