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
	options                         symbolicate.TopOptions
	rows                            int
	json, strict, normalize         bool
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
	case c.normalize && len(c.base) == 0:
		return usageErrorf("--normalize goes with --base")
	}
	result, err := c.resolve(paths, false)
	if err != nil {
		return err
	}
	session := c.session // Resolving the base makes another.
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
	failures := []error{c.checkBudgets(session, result, ranking, budgets)}
	if len(growths) > 0 {
		failures = append(failures, c.checkRegressions(result, profiles[1], growths))
	}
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
	c.namesakes = namesakesAmong(ranking.Rows)
	if ranking.Rows = firstRows(ranking.Rows, c.rows); c.json {
		return printJSON(w, ranking)
	}
	fmt.Fprintf(w, "Total: %s\n", quantity(ranking.Total, ranking.Metric, ranking.Unit))
	table := [][]string{append([]string{"self", "%", "total", "%"}, c.headings()...)}
	for _, row := range ranking.Rows {
		figures := []string{weight(row.Self, ranking.Unit), percent(row.Self, ranking.Total), weight(row.Total, ranking.Unit), percent(row.Total, ranking.Total)}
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
func marksOf(also symbolicate.Names, guessed bool) (marks string) {
	const mostShown = 3
	if others := also.List(); len(others) > mostShown {
		marks = fmt.Sprintf(" [or %s, %d more]", strings.Join(others[:mostShown], ", "), len(others)-mostShown)
	} else if len(others) > 0 {
		marks = " [or " + strings.Join(others, ", ") + "]"
	}
	if guessed {
		marks += " [guessed]"
	}
	return marks
}

func fileAndLine(file string, line uint32) string {
	if line == 0 {
		return cmp.Or(file, "?")
	}
	return fmt.Sprintf("%s:%d", cmp.Or(file, "?"), line)
}
