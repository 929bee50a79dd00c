// Package analyze is the last stage: it turns a resolved profile into what every host shows,
// such as rankings, module reports and listings.
package analyze

import "github.com/symdrop/symdrop/profile"

// A tally sums a metric by rows, where each frame belongs to some rows.
type tally struct {
	// self goes to the first row of a sample's leaf frame. total goes once to every row of its
	// stack, however deep the recursion.
	self, total []int64
	// noStack is the weight of the samples that have no frames.
	noStack int64
}

// tallyRows calls rowsOf once for each frame, to append that frame's rows, innermost first.
func tallyRows(p *profile.Profile, metric int, rowsOf func(rows []int32, frame profile.FrameID) []int32) tally {
	var rows []int32
	ends := make([]int32, len(p.Frames))
	count := int32(0)
	for id := 1; id < len(p.Frames); id++ {
		rows = rowsOf(rows, profile.FrameID(id))
		ends[id] = int32(len(rows))
	}
	for _, row := range rows {
		count = max(count, row+1)
	}
	rowsAt := func(stack profile.StackID) []int32 {
		frame := p.Stacks[stack].Frame
		return rows[ends[frame-1]:ends[frame]]
	}

	weights := make([]int64, len(p.Stacks))
	for i, stack := range p.Samples.Stack {
		weights[stack] += p.Samples.Weights[metric][i]
	}
	t := tally{self: make([]int64, count), total: make([]int64, count), noStack: weights[0]}
	for id := profile.StackID(1); int(id) < len(p.Stacks); id++ {
		if own := rowsAt(id); len(own) > 0 {
			t.self[own[0]] += weights[id]
		}
	}
	firstChild, nextSibling := make([]profile.StackID, len(p.Stacks)), make([]profile.StackID, len(p.Stacks))
	for id := profile.StackID(len(p.Stacks) - 1); id > 0; id-- {
		parent := p.Stacks[id].Parent
		weights[parent] += weights[id]
		nextSibling[id], firstChild[parent] = firstChild[parent], id
	}

	// A row takes the weight of a whole subtree at its outermost place on each path.
	onPath := make([]int32, count)
	for stack := firstChild[0]; stack != 0; {
		for _, row := range rowsAt(stack) {
			if onPath[row]++; onPath[row] == 1 {
				t.total[row] += weights[stack]
			}
		}
		next := firstChild[stack]
		for ; next == 0 && stack != 0; stack = p.Stacks[stack].Parent {
			for _, row := range rowsAt(stack) {
				onPath[row]--
			}
			next = nextSibling[stack]
		}
		stack = next
	}
	return t
}

func (t tally) totalOf(row int) int64 {
	if row < len(t.total) {
		return t.total[row]
	}
	return 0
}

// moduleOf returns a frame's module, which for a frame that is only a name is its function's.
func moduleOf(p *profile.Profile, id profile.FrameID) profile.ModuleID {
	frame := &p.Frames[id]
	ofFunction := p.Funcs[p.Sites[frame.Site].Func].Module
	// A script's ignore-listed functions have a module of their own.
	if frame.Module == 0 || frame.Kind == profile.ScriptPlace && ofFunction != 0 {
		return ofFunction
	}
	return frame.Module
}

// shownModule is the module of a frame's row. In a merge of several builds, one of them stands for all.
func shownModule(p *profile.Profile, id profile.FrameID) profile.ModuleID {
	own, ofFunction := moduleOf(p, id), p.Funcs[p.Sites[p.Frames[id].Site].Func].Module
	if p.Modules[ofFunction].Name == p.Modules[own].Name {
		return ofFunction
	}
	return own
}

func isUnknown(p *profile.Profile, id profile.FrameID) bool {
	return p.Funcs[p.Sites[p.Frames[id].Site].Func].Flags&profile.Unknown != 0
}
