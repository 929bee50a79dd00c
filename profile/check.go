package profile

import (
	"errors"
	"fmt"
)

// Check reports the first broken rule of the model, or nil. Writers may assume a checked profile.
func (p *Profile) Check() error {
	if len(p.Strings) == 0 || len(p.Modules) == 0 || len(p.Spaces) == 0 || len(p.Funcs) == 0 ||
		len(p.Sites) == 0 || len(p.Frames) == 0 || len(p.Stacks) == 0 {
		return errors.New("a table lacks its empty first row")
	}
	texts := len(p.Strings)
	return errors.Join(
		checkRows("function", p.Funcs, func(_ int, f Func) bool {
			return below(f.Module, len(p.Modules)) && below(f.Name, texts) && below(f.Linkage, texts) && below(f.File, texts) && below(f.Also, texts)
		}),
		checkRows("site", p.Sites, func(row int, s Site) bool {
			return below(s.Func, len(p.Funcs)) && below(s.File, texts) && below(s.Outer, max(row, 1))
		}),
		checkRows("frame", p.Frames, func(_ int, f Frame) bool {
			return below(f.Module, len(p.Modules)) && below(f.Space, len(p.Spaces)) && below(f.Site, len(p.Sites)) &&
				below(f.Symbol, texts) && below(f.Printed, texts) && below(f.Resolved.Label, texts) &&
				below(f.FileFrom, len(p.Frames)) && f.Kind <= ScriptPlace
		}),
		checkRows("stack", p.Stacks, func(row int, s Stack) bool {
			return below(s.Parent, max(row, 1)) && below(s.Frame, len(p.Frames)) && (s.Frame == 0) == (row == 0)
		}),
		checkRows("marker", p.Markers, func(_ int, m Marker) bool {
			return below(m.Thread, len(p.Threads)) && below(m.Name, texts) && below(m.Stack, len(p.Stacks))
		}),
		checkRows("capture", p.Captures, func(row int, c Capture) bool {
			return below(c.Sample, len(p.Samples.Stack)) && below(c.Space, len(p.Spaces)) && (row == 0 || p.Captures[row-1].Sample < c.Sample)
		}),
		p.checkSamples(),
		p.checkSpans(),
	)
}

func (p *Profile) checkSamples() error {
	samples := p.Samples
	count := len(samples.Stack)
	if !below(p.DefaultMetric, len(p.Metrics)) || len(samples.Weights) != len(p.Metrics) {
		return errors.New("the metrics and the columns of weights disagree")
	}
	even := len(samples.Thread) == count && (samples.Time == nil || len(samples.Time) == count)
	for _, weights := range samples.Weights {
		even = even && len(weights) == count
	}
	if !even {
		return errors.New("the columns of samples differ in length")
	}
	for row, stack := range samples.Stack {
		if !below(stack, len(p.Stacks)) || !below(samples.Thread[row], len(p.Threads)) {
			return fmt.Errorf("sample %d refers to a row that does not exist", row)
		}
	}
	return nil
}

func (p *Profile) checkSpans() error {
	if p.Crash == nil {
		return nil
	}
	if p.Crash.Crashed < -1 || int(p.Crash.Crashed) >= max(len(p.Samples.Stack), 1) {
		return errors.New("the crashed sample does not exist")
	}
	end := 0
	return checkRows("span", p.Crash.Spans, func(_ int, s Span) bool {
		inOrder := end <= s.Start && s.Start <= s.End && s.End <= len(p.Crash.Text)
		end = s.End
		return inOrder && below(s.Frame, len(p.Frames)) && below(s.Given, len(p.Sites))
	})
}

func checkRows[T any](table string, rows []T, valid func(row int, value T) bool) error {
	for row, value := range rows {
		if !valid(row, value) {
			return fmt.Errorf("%s %d refers to a row that does not exist", table, row)
		}
	}
	return nil
}

func below[T ~int | ~int32](id T, count int) bool { return id >= 0 && int(id) < count }
