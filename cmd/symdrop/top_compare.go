package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

func (c *topCommand) compare(w io.Writer, base, current *profile.Profile) error {
	result, err := symbolicate.Compare(base, current, c.options)
	if err != nil {
		return usageErrorf("%w", err)
	}
	for _, note := range result.Notes {
		sayf(c.cmd, "%s", note)
	}
	all := len(result.Rows)
	if result.Rows = firstRows(result.Rows, c.rows); c.json {
		return printJSON(w, result)
	}
	fmt.Fprintf(w, "Total: %s, from %s in the base%s\n", quantity(result.Total, result.Metric, result.Unit), weight(result.BaseTotal, result.Unit), narrowedTo(result.Narrowed))
	c.options.By = result.By
	anyNoise := false
	signed := func(delta, noise float64) string {
		text := weight(delta, result.Unit)
		if delta >= 0 {
			text = "+" + text
		}
		if delta != 0 && math.Abs(delta) <= noise {
			text, anyNoise = "~"+text, true
		}
		return text
	}
	table := [][]string{append([]string{"change", "self", "base", "total change"}, c.headings()...)}
	for _, row := range result.Rows {
		figures := []string{signed(row.SelfDelta, row.SelfNoise), weight(row.Self, result.Unit), weight(row.BaseSelf, result.Unit), signed(row.TotalDelta, row.TotalNoise)}
		if row.Home != "" && result.By != "line" && !strings.Contains(row.Function, " [in ") {
			row.Function += " [in " + row.Home + "]"
		}
		table = append(table, append(figures, c.cells(row.Row)...))
	}
	if printRanked(w, table, all); anyNoise {
		fmt.Fprintln(w, "(~ marks a change that is within sampling noise)")
	}
	return nil
}

// resolveBase resolves the base with the symbols given with it. The other profile's files come
// second, since a guess by name among them may be of the wrong build.
func (c *topCommand) resolveBase(metric string, others []string) (*symbolicate.Result, error) {
	session, err := c.load(c.base)
	if err != nil {
		return nil, err
	}
	profiles := c.profiles(session, c.merge)
	if len(profiles) == 0 || len(profiles) > 1 && !c.merge {
		return nil, usageErrorf("--base must give one profile, or several with --merge, and gives %d", len(profiles))
	}
	others = slices.DeleteFunc(slices.Clone(others), func(path string) bool { return path == "-" })
	sources, err := c.sources(symbolicate.Source{SymbolsOnly: true, Fallback: 1}, others...)
	if err != nil {
		return nil, err
	}
	if err := session.Add(sources...); err != nil {
		return nil, err
	}
	// Messages count in the compared metric if the base has it by that name. If not, the comparison finds it or says so.
	c.metric, c.messagePrefix = "", "in the base, "
	if recorded, err := session.Read(profiles[0]); err == nil && len(profiles) == 1 &&
		slices.ContainsFunc(recorded.Metrics, func(m profile.Metric) bool { return m.Name == metric }) {
		c.metric = metric
	}
	return c.resolveNamed(session, profiles...)
}
