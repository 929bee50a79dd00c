package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

type topCommand struct {
	inputs
	options                         symbolicate.CompareOptions
	rows                            int
	json, strict                    bool
	base, failAbove, failRegression []string
	// namesakes has the module and name of each function that shares both with another.
	namesakes map[[2]string]bool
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
	c.registerMerge()
	c.registerFilters()
	flags := cmd.Flags()
	flags.StringVar(&c.options.By, "by", "function", "rank by `WHAT`: "+strings.Join(groupings, ", "))
	flags.BoolVar(&c.options.NoInline, "no-inline", false, "give inlined code to the function that holds it")
	flags.StringVar(&c.metric, "metric", "", "weigh samples by the metric `NAME`")
	flags.IntVarP(&c.rows, "rows", "n", 20, "print at most `ROWS` rows; 0 is all")
	flags.BoolVar(&c.json, "json", false, "print JSON")
	flags.StringArrayVar(&c.base, "base", nil, "rank the changes since the profile in `FILE`; repeat it for that build's symbols")
	flags.BoolVar(&c.options.Normalize, "normalize", false, "with --base: scale the base to the same total")
	flags.StringArrayVar(&c.failAbove, "fail-above", nil,
		"given `PATTERN=PERCENT`, exit 3 if more of the weight than that passes through matching functions (repeatable)")
	flags.StringArrayVar(&c.failRegression, "fail-regression", nil,
		"with --base: given `PATTERN=PERCENT`, exit 3 if the weight through matching functions grew by more than that, beyond noise (repeatable)")
	registerStrict(cmd, &c.strict)
	return cmd
}

func (c *topCommand) run(cmd *cobra.Command, paths []string) error {
	budgets, budgetErr := c.parseBudgets("fail-above", c.failAbove, 100)
	growths, growthErr := c.parseBudgets("fail-regression", c.failRegression, math.MaxFloat64)
	switch err := cmp.Or(budgetErr, growthErr); {
	case err != nil:
		return err
	case !slices.Contains(groupings, c.options.By):
		return usageErrorf("--by %s: choose from %s", c.options.By, strings.Join(groupings, ", "))
	case c.rows < 0:
		return usageErrorf("-n %d: give a number of rows, or 0 for all", c.rows)
	case len(growths) > 0 && len(c.base) == 0:
		return usageErrorf("--fail-regression goes with --base")
	case c.options.Normalize && len(c.base) == 0:
		return usageErrorf("--normalize goes with --base")
	}
	result, err := c.resolve(paths, false)
	if err != nil {
		return err
	}
	session := c.session // Resolving the base makes another.
	narrowed, err := result.Narrow(c.options.Filter)
	if err != nil {
		return usageErrorf("%w", err)
	}
	w, judged := bufio.NewWriter(cmd.OutOrStdout()), []*profile.Profile{narrowed.Profile}
	var base *symbolicate.Result
	if len(c.base) == 0 {
		err = c.rank(w, result.Profile)
	} else if base, err = c.resolveBase(result.Metrics[result.DefaultMetric].Name, paths); err == nil {
		err = c.compare(w, base.Profile, result.Profile)
	}
	if err := errors.Join(err, w.Flush()); err != nil {
		return err
	}
	failures := []error{c.checkBudgets(session, narrowed, budgets)}
	if base != nil {
		narrowedBase, err := base.Narrow(c.options.Filter)
		if err != nil {
			return err
		}
		judged, failures = append(judged, narrowedBase.Profile), append(failures, c.checkRegressions(result, base.Profile, growths))
	}
	if c.strict {
		failures = append(failures, checkStrict(judged...))
	}
	return errors.Join(failures...)
}

func firstRows[T any](rows []T, count int) []T {
	if count == 0 {
		return rows
	}
	return rows[:min(count, len(rows))]
}

func (c *topCommand) rank(w io.Writer, p *profile.Profile) error {
	ranking, err := symbolicate.Top(p, c.options.TopOptions)
	if err != nil {
		return usageErrorf("%w", err)
	}
	all := len(ranking.Rows)
	c.namesakes = namesakesAmong(ranking.Rows)
	if ranking.Rows = firstRows(ranking.Rows, c.rows); c.json {
		return printJSON(w, ranking)
	}
	fmt.Fprintf(w, "Total: %s%s\n", quantity(ranking.Total, ranking.Metric, ranking.Unit), narrowedTo(ranking.Narrowed))
	table := [][]string{append([]string{"self", "%", "total", "%"}, c.headings()...)}
	for _, row := range ranking.Rows {
		figures := []string{weight(row.Self, ranking.Unit), percent(row.Self, ranking.Total), weight(row.Total, ranking.Unit), percent(row.Total, ranking.Total)}
		table = append(table, append(figures, c.cells(row)...))
	}
	printRanked(w, table, all)
	return nil
}

func narrowedTo(narrowed string) string {
	if narrowed == "" {
		return ""
	}
	return printable(", narrowed to " + narrowed)
}

// printRanked prints a table whose first four columns are figures.
func printRanked(w io.Writer, table [][]string, all int) {
	printTable(w, "", table, func(column int) bool { return column < 4 })
	if hidden := all - (len(table) - 1); hidden > 0 {
		fmt.Fprintf(w, "(%s; -n 0 prints all)\n", plural(hidden, "more row"))
	}
}

func (c *topCommand) headings() []string {
	switch c.options.By {
	case "module", "group":
		return []string{c.options.By}
	case "line", "label":
		return []string{c.options.By, "function"}
	}
	return []string{"module", "function"}
}

func namesakesAmong(rows []symbolicate.Row) map[[2]string]bool {
	files, shared := map[[2]string]string{}, map[[2]string]bool{}
	for _, row := range rows {
		key := [2]string{row.Module, row.Function}
		if file, seen := files[key]; seen && file != row.File {
			shared[key] = true
		}
		files[key] = row.File
	}
	return shared
}

func (c *topCommand) cells(row symbolicate.Row) []string {
	marks := marksOf(row.Also, row.Guessed)
	switch c.options.By {
	case "module", "group":
		return []string{cmp.Or(row.Group, row.Module, row.Function, "(no module)") + marks}
	case "line":
		return []string{fileAndLine(row.File, row.Line), row.Function + marks}
	}
	if c.namesakes[[2]string{row.Module, row.Function}] && row.File != "" {
		marks = " [in " + row.File + "]" + marks
	}
	if c.options.By == "label" {
		return []string{row.Label, row.Function + marks}
	}
	return []string{row.Module, row.Function + marks}
}

// marksOf returns what follows a function's name if others share its code, or if it is a guess.
func marksOf(also symbolicate.Names, guessed bool) string {
	if guessed {
		return also.Suffix() + " [guessed]"
	}
	return also.Suffix()
}

func fileAndLine(file string, line uint32) string {
	if line == 0 {
		return cmp.Or(file, "?")
	}
	return fmt.Sprintf("%s:%d", cmp.Or(file, "?"), line)
}
