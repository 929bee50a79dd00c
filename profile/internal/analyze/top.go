package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// TopOptions choose what Top ranks.
type TopOptions struct {
	// By is "function" (the default), "line", "module", "group" or "label".
	By string
	// NoInline gives inlined code to the function that holds it.
	NoInline bool
	// Metric names a metric. The empty name is the profile's default.
	Metric string
	Filter Filter
	// Mine gives each sample to its innermost call whose module's name or source path matches. The rest is one row.
	Mine *Pattern
}

// A Ranking is a profile's weight by rows, whose Self sums to Total.
type Ranking struct {
	Metric string `json:"metric"`
	Unit   string `json:"unit"`
	Total  int64  `json:"total"`
	// Narrowed says in words which samples and which code count, unless all do.
	Narrowed string `json:"narrowed,omitempty"`
	// Rows are sorted by Self, largest first.
	Rows []Row `json:"rows"`
}

// A Row is one function, line, module, group or label. What does not apply is empty or zero.
type Row struct {
	Function string `json:"function"`
	Module   string `json:"module"`
	File     string `json:"file"`
	Line     uint32 `json:"line"`
	Group    string `json:"group,omitempty"`
	Label    string `json:"label,omitempty"`
	// Self is the weight of the samples that end here, and Total of those that pass through.
	Self  int64 `json:"self"`
	Total int64 `json:"total"`
	// Guessed is set when a name in the row rests on a guess.
	Guessed bool `json:"guessed,omitzero"`
	// Also has the functions that the linker folded into this one, to any of which the weight may belong.
	Also Names `json:"also,omitzero"`
}

// Top ranks the code of a resolved profile. Unknown frames are rows too.
func Top(p *profile.Profile, options TopOptions) (Ranking, error) {
	group, err := groupingBy(options.By)
	if err != nil {
		return Ranking{}, err
	}
	metric, err := MetricNamed(p, options.Metric)
	if err != nil {
		return Ranking{}, err
	}
	p, narrowed, err := choose(p, options)
	if err != nil {
		return Ranking{}, err
	}
	rows, _ := rankRows(p, metric, group, options.By, options.NoInline)
	return Ranking{Metric: p.Metrics[metric].Name, Unit: p.Metrics[metric].Unit, Total: p.Total(metric), Narrowed: narrowed, Rows: picked(rows, inOrder(rows))}, nil
}

// choose applies the options that leave out samples or code, and says what is left.
func choose(p *profile.Profile, options TopOptions) (_ *profile.Profile, narrowed string, err error) {
	if p, narrowed, err = Narrow(p, options.Filter); err != nil || options.Mine == nil {
		return p, narrowed, err
	}
	p, err = onlyMine(p, options.Mine)
	return p, strings.TrimPrefix(narrowed+", code that matches "+options.Mine.Text, ", "), err
}

// rankRows returns the rows of a grouping with their final names, and the key of each.
func rankRows(p *profile.Profile, metric int, group grouping, by string, noInline bool) ([]Row, []rowKey) {
	rows, positions := weighRows(p, metric, group, noInline)
	if by == "line" {
		nameLines(p, metric, group, noInline, rows, positions)
	}
	keys := make([]rowKey, len(rows))
	for key, position := range positions {
		keys[position] = key
	}
	keys[len(keys)-1].noStack = true
	return rows, keys
}

// inOrder returns the positions of the rows that weigh anything, the heaviest first.
func inOrder(rows []Row) []int32 {
	order := sortedPositions(len(rows), func(a, b int32) int { return compareRows(rows[a], rows[b]) })
	return slices.DeleteFunc(order, func(at int32) bool { return rows[at].Self == 0 && rows[at].Total == 0 })
}

// sortedPositions sorts positions in place of wide rows, which also links one copy of the sort for all of them.
func sortedPositions(count int, compare func(a, b int32) int) []int32 {
	order := make([]int32, count)
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, compare)
	return order
}

// compareRows puts the heaviest first.
func compareRows(a, b Row) int {
	return cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(b.Total, a.Total), cmp.Compare(a.Function, b.Function),
		cmp.Compare(a.Module, b.Module), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

// nameLines names each line after the function that weighs most on it, as the viewer does.
// The instances of a template share their lines.
func nameLines(p *profile.Profile, metric int, group grouping, noInline bool, lines []Row, positions map[rowKey]int32) {
	parts, partPositions := weighRows(p, metric, func(p *profile.Profile, frame profile.FrameID, site profile.Site) (rowKey, Row) {
		key, row := group(p, frame, site)
		key.instance = site.Func
		return key, row
	}, noInline)
	heaviest := make([]*Row, len(lines))
	for key, position := range partPositions {
		key.instance = 0
		if line, part := positions[key], &parts[position]; heaviest[line] == nil || cmp.Or(compareRows(*part, *heaviest[line]), cmp.Compare(part.Also, heaviest[line].Also)) < 0 {
			heaviest[line], lines[line].Function, lines[line].Also = part, part.Function, part.Also
		}
	}
}

// weighRows returns the rows of a grouping and their positions. The last row has the samples with no stack.
func weighRows(p *profile.Profile, metric int, group grouping, noInline bool) ([]Row, map[rowKey]int32) {
	rows := []Row{}
	positions := map[rowKey]int32{}
	t := tallyRows(p, metric, func(own []int32, frame profile.FrameID) []int32 {
		for site := range p.Chain(frame) {
			if noInline && site.Outer != 0 {
				continue
			}
			key, row := group(p, frame, site)
			position, seen := positions[key]
			if !seen {
				position, positions[key] = int32(len(rows)), int32(len(rows))
				rows = append(rows, row)
			}
			rows[position].Guessed = rows[position].Guessed || p.Funcs[site.Func].Flags&profile.GuessedName != 0
			own = append(own, position)
		}
		return own
	})
	for i := range rows {
		rows[i].Self, rows[i].Total = t.self[i], t.total[i]
	}
	return append(rows, Row{Function: "(no stack)", Self: t.noStack, Total: t.noStack}), positions
}

// Through returns the weight, in the default metric, of the samples whose stacks hold a function that matches,
// or one that a matching function was folded into.
func Through(p *profile.Profile, matches func(function string) bool) int64 {
	return weightThrough(p, p.DefaultMetric, func(id profile.FuncID) bool { return funcMatches(p, id, matches) })
}

func funcMatches(p *profile.Profile, id profile.FuncID, matches func(function string) bool) bool {
	return matches(p.FuncName(id)) || slices.ContainsFunc(Names(p.Strings[p.Funcs[id].Also]).List(), matches)
}

func weightThrough(p *profile.Profile, metric int, chosen func(profile.FuncID) bool) int64 {
	matching := make([]bool, len(p.Funcs))
	for id := range matching {
		matching[id] = chosen(profile.FuncID(id))
	}
	return tallyRows(p, metric, func(rows []int32, frame profile.FrameID) []int32 {
		for site := range p.Chain(frame) {
			if matching[site.Func] {
				return append(rows, 0)
			}
		}
		return rows
	}).totalOf(0)
}
