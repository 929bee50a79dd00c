package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
)

// CompareOptions choose what Compare ranks. The filters apply to both profiles.
type CompareOptions struct {
	TopOptions
	// Normalize scales the base to the newer profile's total.
	Normalize bool
}

// A Comparison is what changed since a base.
type Comparison struct {
	Metric     string `json:"metric"`
	Unit       string `json:"unit"`
	Total      int64  `json:"total"`
	BaseTotal  int64  `json:"baseTotal"`
	Normalized bool   `json:"normalized"`
	// By is what the rows are, which is "function" where a side lacks what was asked for.
	By string `json:"by"`
	// Narrowed is as in a Ranking. Notes tell where the comparison departs from the options, or is less sure.
	Narrowed string   `json:"narrowed,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Rows are sorted by the size of SelfDelta, largest first.
	Rows []Change `json:"rows"`
}

// A Change is a row in both profiles. The deltas are from the base's figures, scaled if asked.
type Change struct {
	Row
	BaseSelf   int64   `json:"baseSelf"`
	BaseTotal  int64   `json:"baseTotal"`
	SelfDelta  float64 `json:"selfDelta"`
	TotalDelta float64 `json:"totalDelta"`
	// A delta that is no larger than its noise may be due to sampling alone, at 95% confidence.
	SelfNoise  float64 `json:"selfNoise"`
	TotalNoise float64 `json:"totalNoise"`
	// Home tells the function from its namesakes: it is the end of its file's path, or its address.
	Home string `json:"home,omitempty"`
}

// A comparer holds two narrowed profiles, each with the columns of withCounts.
type comparer struct {
	*pairing
	Comparison
	scale float64
}

func newComparer(base, current *profile.Profile, options CompareOptions) (*comparer, error) {
	c := &comparer{scale: 1}
	metric, err := MetricNamed(current, options.Metric)
	if err != nil {
		return nil, err
	}
	prepare := func(p *profile.Profile, metric int, side string) (*profile.Profile, string, error) {
		if countOf(p.Metrics, metric) < 0 {
			c.Notes = append(c.Notes, "the "+side+" has no count of samples, so its weights are taken as free of noise")
		}
		return choose(withCounts(p, metric), options.TopOptions)
	}
	if current, c.Narrowed, err = prepare(current, metric, "profile"); err != nil {
		return nil, err
	}
	if metric, err = matchingMetric(base, current.Metrics[0]); err == nil {
		base, _, err = prepare(base, metric, "base")
	}
	if err != nil {
		return nil, fmt.Errorf("in the base, %w", err)
	}
	c.pairing = pairFuncs(base, current)
	c.Metric, c.Unit, c.Total, c.BaseTotal = current.Metrics[0].Name, current.Metrics[0].Unit, current.Total(0), base.Total(0)
	if c.Normalized = options.Normalize; c.Normalized && c.Total != 0 && c.BaseTotal != 0 {
		c.scale = float64(c.Total) / float64(c.BaseTotal)
	}
	return c, nil
}

// matchingMetric finds the base's metric for the newer profile's. A speedscope file keeps only a metric's unit,
// and calls it "time" or "bytes".
func matchingMetric(base *profile.Profile, wanted profile.Metric) (int, error) {
	isNameless := func(m profile.Metric) bool { return m.Name == "time" || m.Name == "bytes" }
	position, err := MetricNamed(base, wanted.Name)
	if other := base.Metrics[base.DefaultMetric]; err != nil && other.Unit == wanted.Unit && (isNameless(other) || isNameless(wanted)) {
		return base.DefaultMetric, nil
	}
	if unit := base.Metrics[position].Unit; err == nil && unit != wanted.Unit {
		return 0, fmt.Errorf("the unit of %q is %s, and not %s", wanted.Name, unit, wanted.Unit)
	}
	return position, err
}

// Compare ranks the changes from a base to a newer profile, both resolved.
func Compare(base, current *profile.Profile, options CompareOptions) (Comparison, error) {
	if _, err := groupingBy(options.By); err != nil {
		return Comparison{}, err
	}
	c, err := newComparer(base, current, options)
	if err != nil {
		return Comparison{}, err
	}
	c.settleGrouping(&options.TopOptions)
	positions := map[rowKey]int{}
	// estimates has each row's self and total on each side.
	var estimates [][2][2]estimate
	for side, p := range c.sides {
		group := c.commonGrouping(side)
		rows, keys := rankRows(p, 0, group, c.By, options.NoInline)
		counts, _ := weighRows(p, 1, group, options.NoInline)
		for _, at := range inOrder(rows) {
			row, key := rows[at], keys[at]
			if _, seen := positions[key]; !seen {
				positions[key], estimates = len(c.Rows), append(estimates, [2][2]estimate{})
				c.Rows = append(c.Rows, Change{Row: row, Home: c.paired[key.function].home})
			}
			joined := &c.Rows[positions[key]]
			joined.Guessed, joined.Also = joined.Guessed || row.Guessed, cmp.Or(joined.Also, row.Also)
			estimates[positions[key]][side] = [2]estimate{{row.Self, counts[at].Self}, {row.Total, counts[at].Total}}
		}
	}
	for i := range c.Rows {
		row, now, was := &c.Rows[i], estimates[i][newer], estimates[i][older]
		row.Self, row.Total, row.BaseSelf, row.BaseTotal = now[0].weight, now[1].weight, was[0].weight, was[1].weight
		row.SelfDelta, row.SelfNoise = growth(was[0], now[0], c.scale), noise(was[0], now[0], c.scale)
		row.TotalDelta, row.TotalNoise = growth(was[1], now[1], c.scale), noise(was[1], now[1], c.scale)
	}
	changes := append([]Change{}, c.Rows...)
	c.Rows = picked(changes, sortedPositions(len(changes), func(a, b int32) int {
		return cmp.Or(cmp.Compare(math.Abs(changes[b].SelfDelta), math.Abs(changes[a].SelfDelta)), cmp.Compare(math.Abs(changes[b].TotalDelta), math.Abs(changes[a].TotalDelta)))
	}))
	return c.Comparison, nil
}

// The conversion in growth stops a fused multiply and add, whose rounding would differ between machines.
func growth(was, now estimate, scale float64) float64 {
	return float64(now.weight) - float64(scale*float64(was.weight))
}

// settleGrouping falls back on what both sides can tell, or every row would seem to be new or gone.
func (c *comparer) settleGrouping(options *TopOptions) {
	c.By = cmp.Or(options.By, "function")
	hasLines := func(p *profile.Profile) bool {
		return slices.ContainsFunc(p.Sites, func(s profile.Site) bool { return s.Line != 0 })
	}
	has := hasModules
	if c.By == "line" {
		has = hasLines
	}
	if c.By != "function" && c.By != "label" && has(c.sides[newer]) != has(c.sides[older]) {
		c.Notes, c.By = append(c.Notes, "only one side has "+c.By+"s, so functions are compared"), "function"
	}
	if options.NoInline && c.hasFlatInlines() {
		c.Notes, options.NoInline = append(c.Notes, "one side lists inlined calls as ordinary ones, so they have rows of their own on both"), false
	}
}

// commonGrouping is the grouping c.By with keys that hold on both sides.
func (c *comparer) commonGrouping(side int) grouping {
	group, _ := groupingBy(c.By)
	var files [2][]string
	if c.By == "line" {
		for side, p := range c.sides {
			files[side] = make([]string, len(p.Strings))
			for _, site := range p.Sites {
				files[side][site.File] = p.Strings[site.File]
			}
		}
		files = shortestTails(files, func(int, int) string { return "" })
	}
	return func(p *profile.Profile, frame profile.FrameID, site profile.Site) (rowKey, Row) {
		key, row := group(p, frame, site)
		switch key.function = profile.FuncID(c.keys[side][key.function]); {
		case c.By == "module":
			key = rowKey{text: row.Module}
		case c.By == "line" && key.function == 0:
			key = rowKey{text: c.moduleKey(p, key.module) + "\n" + files[side][site.File], line: key.line}
		case c.By == "line":
			key = rowKey{function: key.function}
		}
		return key, row
	}
}

// A Regression is the verdict of CheckRegression. The base's weight is scaled if asked.
type Regression struct {
	// Failed is set when the weight grew by more than was allowed, beyond noise, or when Unmatched is.
	Failed bool `json:"failed"`
	// Unmatched is set when no sampled function of either profile matches.
	Unmatched  bool    `json:"unmatched"`
	Metric     string  `json:"metric"`
	Unit       string  `json:"unit"`
	Weight     int64   `json:"weight"`
	BaseWeight float64 `json:"baseWeight"`
	// Limit is the most weight that passes: the base's, with the growth allowed and the noise.
	Limit    float64 `json:"limit"`
	Narrowed string  `json:"narrowed,omitempty"`
}

// CheckRegression tells whether the weight through matching functions grew by more than a percentage of the base's,
// with 95% confidence. A function that matches brings in its pair, which another compiler may have spelled otherwise.
// Options.Mine plays no part, since it would hide the functions that a gate may ask about.
func CheckRegression(base, current *profile.Profile, matches func(function string) bool, percent float64, options CompareOptions) (Regression, error) {
	options.Mine = nil
	c, err := newComparer(base, current, options)
	if err != nil {
		return Regression{}, err
	}
	matching := make([]bool, len(c.paired))
	for side, p := range c.sides {
		for id, key := range c.keys[side] {
			matching[key] = matching[key] || funcMatches(p, profile.FuncID(id), matches)
		}
	}
	var through [2]estimate
	for side, p := range c.sides {
		chosen := func(id profile.FuncID) bool { return matching[c.keys[side][id]] }
		through[side] = estimate{weightThrough(p, 0, chosen), weightThrough(p, 1, chosen)}
	}
	now, was, allowed := through[newer], through[older], c.scale*(1+percent/100)
	r := Regression{Metric: c.Metric, Unit: c.Unit, Narrowed: c.Narrowed, Weight: now.weight, BaseWeight: c.scale * float64(was.weight)}
	r.Limit, r.Unmatched = float64(allowed*float64(was.weight))+noise(was, now, allowed), now.weight == 0 && was.weight == 0
	r.Failed = r.Unmatched || float64(now.weight) > r.Limit
	return r, nil
}
