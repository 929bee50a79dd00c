package protocol

import (
	"errors"
	"slices"

	"github.com/symdrop/symdrop/profile"
)

// An excerpt is what the viewer's narrowing leaves of a profile. The viewer sends the outcome, and not its steps,
// so that the rules of focus and hiding are written once. See web/viewer/model/excerpt.ts.
type excerpt struct {
	// Sizes has how many samples, stacks and sites the viewer's profile has. It is empty when nothing is narrowed.
	Sizes []int `json:"sizes"`
	// Samples has the first sample of each run that is kept, and the one after its last.
	Samples []int `json:"samples"`
	// Calls has, for each stack after the empty one, how many calls of its frame are kept, and their sites, outermost first.
	Calls []profile.SiteID `json:"calls"`
}

var errStaleExcerpt = errors.New("the profile has changed since it was narrowed: download it again")

// of returns a copy of p that has only the excerpt.
func (e excerpt) of(p *profile.Profile) (*profile.Profile, error) {
	if len(e.Sizes) == 0 {
		return p, nil
	}
	if !slices.Equal(e.Sizes, []int{len(p.Samples.Stack), len(p.Stacks), len(p.Sites)}) {
		return nil, errStaleExcerpt
	}
	cut := *p
	kept, err := e.cutStacks(&cut)
	if err != nil {
		return nil, err
	}
	all, left := &p.Samples, &cut.Samples
	*left = profile.Samples{Weights: make([][]int64, len(all.Weights))}
	for runs := e.Samples; len(runs) >= 2; runs = runs[2:] {
		from, to := runs[0], runs[1]
		if from < 0 || from > to || to > len(all.Stack) {
			return nil, errStaleExcerpt
		}
		for _, stack := range all.Stack[from:to] {
			left.Stack = append(left.Stack, kept[stack])
		}
		left.Thread = append(left.Thread, all.Thread[from:to]...)
		if len(all.Time) > 0 {
			left.Time = append(left.Time, all.Time[from:to]...)
		}
		for metric, weights := range all.Weights {
			left.Weights[metric] = append(left.Weights[metric], weights[from:to]...)
		}
	}
	return &cut, nil
}

// cutStacks adds to p each stack as it is with only its kept calls, and returns the new stack for each old one.
// The old rows stay, since markers name them.
func (e excerpt) cutStacks(p *profile.Profile) ([]profile.StackID, error) {
	sites, frames, stacks := rowsOf(&p.Sites), rowsOf(&p.Frames), rowsOf(&p.Stacks)
	kept := make([]profile.StackID, len(p.Stacks))
	calls := e.Calls
	for id := 1; id < len(kept); id++ {
		if len(calls) == 0 || calls[0] < 0 || int(calls[0]) >= len(calls) {
			return nil, errStaleExcerpt
		}
		var innermost profile.SiteID
		for _, site := range calls[1 : 1+calls[0]] {
			if site < 0 || int(site) >= len(p.Sites) {
				return nil, errStaleExcerpt
			}
			link := p.Sites[site]
			link.Outer = innermost
			innermost = profile.SiteID(sites(int(site), link))
		}
		calls = calls[1+calls[0]:]
		stack := p.Stacks[id]
		kept[id] = kept[stack.Parent]
		if innermost != 0 {
			frame := p.Frames[stack.Frame]
			frame.Site = innermost
			stack = profile.Stack{Parent: kept[id], Frame: profile.FrameID(frames(int(stack.Frame), frame))}
			kept[id] = profile.StackID(stacks(id, stack))
		}
	}
	return kept, nil
}

// rowsOf returns a function that gives the position of a changed row: the old one if nothing changed, or else one
// that is added once. The table that the profile shares with the engine's result is never written to.
func rowsOf[Row comparable](table *[]Row) func(old int, row Row) int {
	*table = slices.Clip(*table)
	added := map[Row]int{}
	return func(old int, row Row) int {
		if (*table)[old] == row {
			return old
		}
		if added[row] == 0 {
			added[row], *table = len(*table), append(*table, row)
		}
		return added[row]
	}
}
