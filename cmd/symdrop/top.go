package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

type topCommand struct {
	inputs
	options                 symbolicate.TopOptions
	rows                    int
	json, strict, normalize bool
	base, failAbove         []string
}

var groupings = []string{"function", "line", "module", "group", "label"}

func newTopCommand() *cobra.Command {
	var c topCommand
	cmd := &cobra.Command{
		Use:   "top [flags] FILE|DIR...",
		Short: "Rank a profile's functions, lines or modules",
		Args:  needFiles,
		RunE:  c.run,
	}
	c.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.options.By, "by", "function", "rank by `WHAT`: "+strings.Join(groupings, ", "))
	flags.BoolVar(&c.options.NoInline, "no-inline", false, "give inlined code to the function that holds it")
	flags.StringVar(&c.metric, "metric", "", "weigh samples by the metric `NAME`")
	flags.IntVarP(&c.rows, "rows", "n", 20, "print at most `ROWS` rows; 0 is all")
	flags.BoolVar(&c.json, "json", false, "print JSON")
	flags.StringArrayVar(&c.base, "base", nil, "rank the changes since the profile in `FILE`; repeat it for that build's symbols")
	flags.BoolVar(&c.normalize, "normalize", false, "with --base: scale the base to the same total")
	flags.StringArrayVar(&c.failAbove, "fail-above", nil,
		"given `PATTERN=PERCENT`, exit 3 if more of the weight than that passes through matching functions (repeatable)")
	registerStrict(cmd, &c.strict)
	return cmd
}

func (c *topCommand) run(cmd *cobra.Command, paths []string) error {
	budgets, err := parseBudgets(c.failAbove)
	switch {
	case err != nil:
		return err
	case !slices.Contains(groupings, c.options.By):
		return usageErrorf("--by %s: choose from %s", c.options.By, strings.Join(groupings, ", "))
	case c.rows < 0:
		return usageErrorf("-n %d: give a number of rows, or 0 for all", c.rows)
	case c.normalize && len(c.base) == 0:
		return usageErrorf("--normalize goes with --base")
	}
	result, err := c.resolve(paths, false)
	if err != nil {
		return err
	}
	ranking, err := symbolicate.Top(result.Profile, c.options)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(cmd.OutOrStdout())
	profiles := []*profile.Profile{result.Profile}
	if len(c.base) == 0 {
		err = c.print(w, ranking)
	} else {
		var base *profile.Profile
		if base, err = c.resolveBase(ranking.Metric, paths); err != nil {
			return err
		}
		profiles, err = append(profiles, base), c.compare(w, base, result.Profile)
	}
	if err := errors.Join(err, w.Flush()); err != nil {
		return err
	}
	failures := []error{c.checkBudgets(result.Profile, ranking, budgets)}
	if c.strict {
		failures = append(failures, checkStrict(profiles...))
	}
	return errors.Join(failures...)
}

func firstRows[T any](rows []T, count int) []T {
	if count == 0 {
		return rows
	}
	return rows[:min(count, len(rows))]
}

func (c *topCommand) print(w io.Writer, ranking symbolicate.Ranking) error {
	all := len(ranking.Rows)
	if ranking.Rows = firstRows(ranking.Rows, c.rows); c.json {
		return printJSON(w, ranking)
	}
	fmt.Fprintf(w, "Total: %s\n", quantity(ranking.Total, ranking))
	table := [][]string{append([]string{"self", "%", "total", "%"}, c.headings()...)}
	for _, row := range ranking.Rows {
		figures := []string{fmt.Sprint(row.Self), percent(row.Self, ranking.Total), fmt.Sprint(row.Total), percent(row.Total, ranking.Total)}
		table = append(table, append(figures, c.cells(row)...))
	}
	printRanked(w, table, all)
	return nil
}

// printRanked prints a table whose first four columns are figures.
func printRanked(w io.Writer, table [][]string, all int) {
	printTable(w, "", table, func(column int) bool { return column < 4 })
	if hidden := all - (len(table) - 1); hidden > 0 {
		fmt.Fprintf(w, "(%s; -n 0 prints all)\n", plural(hidden, "more row"))
	}
}

func quantity(value int64, ranking symbolicate.Ranking) string {
	if ranking.Unit == "count" {
		return printable(fmt.Sprintf("%d %s", value, ranking.Metric))
	}
	return printable(fmt.Sprintf("%d %s (%s)", value, ranking.Unit, ranking.Metric))
}

func share(part, whole int64) float64 { return 100 * float64(part) / float64(cmp.Or(whole, 1)) }

func percent(part, whole int64) string { return fmt.Sprintf("%.1f%%", share(part, whole)) }

func (c *topCommand) headings() []string {
	switch c.options.By {
	case "module", "group":
		return []string{c.options.By}
	case "line", "label":
		return []string{c.options.By, "function"}
	}
	return []string{"module", "function"}
}

func (c *topCommand) cells(row symbolicate.Row) []string {
	switch c.options.By {
	case "module", "group":
		return []string{cmp.Or(row.Group, row.Module, row.Function, "(no module)")}
	case "line":
		return []string{fileAndLine(row.File, row.Line), row.Function}
	case "label":
		return []string{row.Label, row.Function}
	}
	return []string{row.Module, row.Function}
}

func fileAndLine(file string, line uint32) string {
	if line == 0 {
		return cmp.Or(file, "?")
	}
	return fmt.Sprintf("%s:%d", cmp.Or(file, "?"), line)
}
