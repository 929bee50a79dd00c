package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

type comparison struct {
	Metric     string   `json:"metric"`
	Unit       string   `json:"unit"`
	Total      int64    `json:"total"`
	BaseTotal  int64    `json:"baseTotal"`
	Normalized bool     `json:"normalized"`
	Rows       []change `json:"rows"`
}

// A change is a row in both profiles. The deltas are from the base's figures, scaled if asked.
type change struct {
	symbolicate.Row
	BaseSelf   int64   `json:"baseSelf"`
	BaseTotal  int64   `json:"baseTotal"`
	SelfDelta  float64 `json:"selfDelta"`
	TotalDelta float64 `json:"totalDelta"`
	// home tells the function from its namesakes, and is empty if it has none.
	home string
}

func (c *topCommand) compare(w io.Writer, baseProfile, currentProfile *profile.Profile) error {
	shared := sharedModules(baseProfile, currentProfile)
	baseProfile, currentProfile = withHomesInNames(baseProfile, currentProfile, shared)
	base, err := rankForPairing(baseProfile, c.options, shared)
	if err != nil {
		return err
	}
	current, err := rankForPairing(currentProfile, c.options, shared)
	if err != nil {
		return err
	}
	result := compareRankings(base, current, shared, c.options.By == "line", c.normalize)
	all := len(result.Rows)
	if result.Rows = firstRows(result.Rows, c.rows); c.json {
		return printJSON(w, result)
	}
	fmt.Fprintf(w, "Total: %s, from %s in the base\n", quantity(current.Total, current.Metric, current.Unit), weight(base.Total, base.Unit))
	table := [][]string{append([]string{"change", "self", "base", "total change"}, c.headings()...)}
	for _, row := range result.Rows {
		figures := []string{signed(row.SelfDelta, base.Unit), weight(row.Self, base.Unit), weight(row.BaseSelf, base.Unit), signed(row.TotalDelta, base.Unit)}
		if row.home != "" && c.options.By != "line" {
			row.Function += " [in " + row.home + "]"
		}
		table = append(table, append(figures, c.cells(row.Row)...))
	}
	printRanked(w, table, all)
	return nil
}

func signed(delta float64, unit string) string {
	if delta < 0 {
		return weight(delta, unit)
	}
	return "+" + weight(delta, unit)
}

// resolveBase resolves the base with the symbols given with it. The other profile's files come
// second, since a guess by name among them may be of the wrong build.
func (c *topCommand) resolveBase(metric string, others []string) (*profile.Profile, error) {
	session, err := c.load(c.base)
	if err != nil {
		return nil, err
	}
	profiles := session.Profiles()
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
	c.metric, c.messagePrefix = metric, "in the base, "
	result, err := c.resolveNamed(session, profiles...)
	if err != nil {
		return nil, err
	}
	return result.Profile, nil
}

// compareRankings joins rows by name, since addresses differ between builds, and puts the largest change first.
func compareRankings(base, current symbolicate.Ranking, shared map[string]bool, byLine, normalize bool) comparison {
	result := comparison{Metric: current.Metric, Unit: current.Unit, Total: current.Total, BaseTotal: base.Total, Normalized: normalize}
	positions := map[symbolicate.Row]int{}
	changeFor := func(row symbolicate.Row) *change {
		row.Self, row.Total = 0, 0
		key := row
		key.Guessed, key.Also = false, ""
		key.Function = pairingName(row.Function)
		// Modules that only one side has count as one, since builds often differ by a version in the name.
		if !shared[row.Module] && row.Function != "" {
			key.Module = ""
		}
		if byLine && row.File != "" && row.Line != 0 {
			key.Function, key.File = "", path.Base(row.File)
		} else {
			key.File = ""
		}
		if _, seen := positions[key]; !seen {
			positions[key] = len(result.Rows)
			added := change{Row: row}
			added.Function, added.home, _ = strings.Cut(row.Function, homeSeparator)
			result.Rows = append(result.Rows, added)
		}
		joined := &result.Rows[positions[key]]
		joined.Guessed, joined.Also = joined.Guessed || row.Guessed, cmp.Or(joined.Also, row.Also)
		return joined
	}
	for _, row := range current.Rows {
		joined := changeFor(row)
		joined.Self, joined.Total = joined.Self+row.Self, cappedSum(joined.Total, row.Total)
	}
	for _, row := range base.Rows {
		joined := changeFor(row)
		joined.BaseSelf, joined.BaseTotal = joined.BaseSelf+row.Self, cappedSum(joined.BaseTotal, row.Total)
	}
	scale := 1.0
	if normalize && base.Total != 0 && current.Total != 0 {
		scale = float64(current.Total) / float64(base.Total)
	}
	for i := range result.Rows {
		row := &result.Rows[i]
		// The conversions stop a fused multiply and add, whose rounding would differ between machines.
		row.SelfDelta = float64(row.Self) - float64(scale*float64(row.BaseSelf))
		row.TotalDelta = float64(row.Total) - float64(scale*float64(row.BaseTotal))
	}
	slices.SortStableFunc(result.Rows, func(a, b change) int {
		return cmp.Or(cmp.Compare(math.Abs(b.SelfDelta), math.Abs(a.SelfDelta)), cmp.Compare(math.Abs(b.TotalDelta), math.Abs(a.TotalDelta)))
	})
	return result
}

// cappedSum does not wrap round. A sample counts in each of the paired lines on its stack, so their totals can pass 63 bits.
func cappedSum(a, b int64) int64 {
	if b > 0 {
		return min(a, math.MaxInt64-b) + b
	}
	return max(a, math.MinInt64-b) + b
}
