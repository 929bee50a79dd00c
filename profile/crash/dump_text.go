package crash

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
)

// scannedMark follows a frame that may be left over from an earlier call.
const scannedMark = " [found by scanning the stack: doubtful]"

// steppedMark follows a frame that may not be the direct caller of the one above it.
const steppedMark = " [found by the frame pointer: frames above it may be missing]"

// A dumpWriter prints the threads of a core dump or a minidump, which has no text of its own.
type dumpWriter struct {
	out          *bufio.Writer
	p            *profile.Profile
	withoutRules lists.Set[string]
}

// line keeps the dump's names from acting on a terminal. A bufio.Writer keeps its first error for Flush.
func (d dumpWriter) line(format string, args ...any) {
	_, _ = d.out.WriteString(withoutControls(fmt.Sprintf(format, args...), "") + "\n")
}

func writeDump(w io.Writer, p *profile.Profile) error {
	d := dumpWriter{out: bufio.NewWriter(w), p: p}
	d.withoutRules.Add(p.Crash.WithoutRules...)
	d.line("%s", headline(p))
	for _, samples := range equalStacks(p) {
		d.line("")
		d.line("%s:", d.title(samples))
		d.stack(samples[0])
	}
	return d.out.Flush()
}

func headline(p *profile.Profile) string {
	crash, process := p.Crash, "The process"
	if len(p.Threads) > 0 {
		process = cmp.Or(p.Threads[0].Process, process)
		if pid := p.Threads[0].PID; pid != 0 {
			process += fmt.Sprintf(" (pid %d)", pid)
		}
	}
	text := process + " crashed"
	if crash.Crashed < 0 {
		text = process + " was dumped without a crash"
	}
	if crash.Reason != "" {
		text += " with " + crash.Reason
	}
	if crash.HasAddress {
		text += fmt.Sprintf(" at address %#x", crash.Address)
	}
	if crash.Explanation != "" {
		text += ": " + crash.Explanation
	}
	return text + "."
}

// equalStacks groups the samples by stack. The crashed one comes first, by itself.
// Threads whose variables are shown all stand by themselves.
func equalStacks(p *profile.Profile) [][]int {
	var groups [][]int
	positions := map[profile.StackID]int{}
	for sample, stack := range p.Samples.Stack {
		if sample == int(p.Crash.Crashed) {
			continue
		}
		if _, seen := positions[stack]; !seen || len(p.Crash.Variables) > 0 {
			positions[stack], groups = len(groups), append(groups, nil)
		}
		groups[positions[stack]] = append(groups[positions[stack]], sample)
	}
	if crashed := int(p.Crash.Crashed); crashed >= 0 && crashed < len(p.Samples.Stack) {
		groups = slices.Insert(groups, 0, []int{crashed})
	}
	return groups
}

func (d dumpWriter) title(samples []int) string {
	var names []string
	for _, sample := range samples {
		thread := d.p.Threads[d.p.Samples.Thread[sample]]
		name := fmt.Sprint(thread.TID)
		if thread.Name != "" {
			name += ` "` + thread.Name + `"`
		}
		names = append(names, name)
	}
	switch {
	case len(samples) > 1:
		return fmt.Sprintf("%d threads with the same stack (%s)", len(samples), strings.Join(names, ", "))
	case samples[0] == int(d.p.Crash.Crashed):
		return "Thread " + names[0] + " (crashed)"
	}
	return "Thread " + names[0]
}

// stack numbers the real frames. An inlined call has the number of the frame that it is part of.
func (d dumpWriter) stack(sample int) {
	var frames []profile.FrameID
	for stack := d.p.Samples.Stack[sample]; stack != 0; stack = d.p.Stacks[stack].Parent {
		frames = append(frames, d.p.Stacks[stack].Frame)
	}
	if len(frames) == 0 {
		d.line("  (no stack)")
	}
	var callee profile.ModuleID
	for number, depth := 0, 0; len(frames) > 0; {
		period, length := repetition(frames)
		for i, frame := range frames[:period] {
			d.frame(number+i, d.p.Frames[frame], callee, sample, depth+i)
			callee = d.p.Frames[frame].Module
		}
		if period == 1 && length > 1 {
			d.line("  ... the frame above repeats %d more times", length-1)
		} else if length > period {
			d.line("  ... the %d frames above repeat %d more times", period, length/period-1)
		}
		number += max(length, int(d.p.Frames[frames[0]].LeftOut()))
		frames, depth = frames[length:], depth+length
	}
}

// repetition finds the cycle that covers the most of the start of frames, and how many frames
// its whole turns cover. Both are 1 if there is none worth folding.
func repetition(frames []profile.FrameID) (period, length int) {
	const longestCycle, fewestFolded = 256, 8
	period, length = 1, 1
	for p := 1; p <= longestCycle && 2*p <= len(frames); p++ {
		if length > 1 && p%period == 0 && p < length {
			continue // Several turns of the cycle already found cover no more.
		}
		end := p
		for end < len(frames) && frames[end] == frames[end-p] {
			end++
		}
		if end -= end % p; end-p >= fewestFolded && end > length {
			period, length = p, end
		}
	}
	return period, length
}

func (d dumpWriter) frame(number int, frame profile.Frame, callee profile.ModuleID, sample, depth int) {
	if frame.Kind == profile.NoAddress {
		d.line("  %s", d.p.FuncName(d.p.Sites[frame.Site].Func))
		return
	}
	module := d.p.Modules[frame.Module]
	place, doubt := fmt.Sprintf("%#x", frame.Address), ""
	if frame.Kind != profile.ProcessAddress {
		place = module.Name + "+" + place
	} else if frame.Module != 0 {
		place += " in " + module.Name
	}
	if frame.Found == profile.FoundByScan {
		doubt = scannedMark
	} else if frame.Found == profile.FoundByFramePointer && d.withoutRules.Has(d.p.Modules[callee].Name) {
		doubt = steppedMark
	}
	calls := chain(d.p, frame.Site)
	if len(calls) == 0 {
		d.line(dumpFrameNumber+"?? (%s)%s", number, place, doubt)
	}
	for i, c := range calls {
		a := answer{call: c}
		d.line(dumpFrameNumber+"%s%s (%s)%s%s", number, a.name, a.location(" at ", ""), place, a.marks(), doubt)
		for _, v := range variablesOf(d.p.Crash, sample, depth, i) {
			d.line("         %s = %s", v.Name, v.Value)
		}
	}
}

// variablesOf returns the variables of one call.
func variablesOf(c *profile.Crash, sample, depth, call int) []profile.Variable {
	compare := func(v profile.Variable, call int) int {
		return cmp.Or(cmp.Compare(int(v.Sample), sample), cmp.Compare(int(v.Depth), depth), cmp.Compare(int(v.Call), call))
	}
	from, _ := slices.BinarySearchFunc(c.Variables, call, compare)
	count, _ := slices.BinarySearchFunc(c.Variables[from:], call+1, compare)
	return c.Variables[from : from+count]
}
