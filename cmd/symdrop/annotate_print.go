package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

func printAnnotations(w io.Writer, p *profile.Profile, functions []symbolicate.Annotation) {
	metric, separator := p.Metrics[p.DefaultMetric], ""
	for _, f := range functions {
		if len(f.Instructions) == 0 {
			continue
		}
		fmt.Fprintf(w, "%s%s in %s\n", separator, printable(f.Function+cloneMark(f)+marksOf(f.Also, f.Guessed)), printable(f.Module))
		if separator = "\n"; f.Total != 0 {
			whole := p.Total(p.DefaultMetric)
			fmt.Fprintf(w, "Self: %s, %s of all. With its calls: %s, %s.\n",
				quantity(f.Self, metric.Name, metric.Unit), percent(f.Self, whole), weight(f.Total, metric.Unit), percent(f.Total, whole))
		} else if len(p.Samples.Stack) > 0 {
			fmt.Fprintln(w, "It has no samples.")
		}
		for _, name := range f.Inlined {
			fmt.Fprintf(w, "* marks the inlined %s\n", printable(name))
		}
		printInstructions(w, f, metric.Unit)
	}
}

// cloneMark tells apart the copies that a compiler made of one function, by the ends of their symbols.
func cloneMark(f symbolicate.Annotation) string {
	for _, kind := range []string{".constprop.", ".isra.", ".part.", ".specialized."} {
		if at := strings.Index(f.Symbol, kind); at > 0 && !strings.Contains(f.Function, kind) {
			return " [clone " + f.Symbol[at:] + "]"
		}
	}
	return ""
}

// printInstructions prints a heading wherever the source line changes, and a bar for each loop around an instruction.
func printInstructions(w io.Writer, f symbolicate.Annotation, unit string) {
	const deepestShown = 8
	cell := func(value int64) string {
		if value == 0 {
			return ""
		}
		return weight(value, unit)
	}
	depth, width := 0, len("calls")
	for _, one := range f.Instructions {
		depth, width = max(depth, min(one.Loop, deepestShown)), max(width, len(cell(one.Self)), len(cell(one.Total-one.Self)))
	}
	addressWidth := max(len("address"), len(fmt.Sprintf("%#x", uint64(f.Instructions[len(f.Instructions)-1].Address))))
	row := func(self, share, calls, mark, address, loops, text string) {
		if f.Total != 0 {
			fmt.Fprintf(w, "%*s %6s %*s ", width, self, share, width, calls)
		}
		fmt.Fprintf(w, "%1s %*s %-*s %s\n", mark, addressWidth, address, depth, loops, printable(text))
	}
	row("self", "%", "calls", "", "address", "", "instruction")
	lastPlace := ""
	for _, one := range f.Instructions {
		loops, share, mark := strings.Repeat("│", min(one.Loop, depth)), "", ""
		if place := placeInSource(one.File, one.Line, one.Frames); place != lastPlace {
			row("", "", "", "", "", loops, "; "+cmp.Or(place, "no line"))
			lastPlace = place
		}
		if one.LoopHead {
			loops = strings.TrimSuffix(loops, "│") + "↻"
		}
		if one.Self != 0 {
			share = percent(one.Self, f.Self)
		}
		if slices.ContainsFunc(one.Frames, func(frame symbolicate.Frame) bool { return slices.Contains(f.Inlined, frame.Function) }) {
			mark = "*"
		}
		row(cell(one.Self), share, cell(one.Total-one.Self), mark, fmt.Sprintf("%#x", uint64(one.Address)), loops, "  "+one.Text)
	}
}

// placeInSource spells an inline chain on one line: the innermost function, and the lines that led to it.
func placeInSource(file string, line uint32, frames []symbolicate.Frame) string {
	const longestName = 60
	short := func(file string, line uint32) string {
		return fileAndLine(file[strings.LastIndexAny(file, `/\`)+1:], line)
	}
	if len(frames) == 0 {
		if file == "" {
			return ""
		}
		return short(file, line)
	}
	name := []rune(frames[0].Function)
	if len(name) > longestName {
		name = append(name[:longestName-1], '…')
	}
	var calls []string
	for _, frame := range frames[1:] {
		calls = append(calls, short(frame.File, frame.Line))
	}
	return fmt.Sprintf("%s in %s, inlined at %s", short(file, line), string(name), strings.Join(calls, " < "))
}
