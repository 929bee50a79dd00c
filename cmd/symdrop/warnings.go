package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// mostWarnings is how many are printed without -v. More than a few go unread.
const mostWarnings = 6

// A warning is one line about a resolved profile.
type warning struct {
	text string
	// cost is the percentage of the profile that is unnamed, in doubt or cut short.
	cost float64
	// kind is how the warning is counted if it is left out.
	kind string
}

// reportResult prints the warnings that cost most, and sums up the rest in a line.
func (in *inputs) reportResult(p *profile.Profile) {
	warnings := slices.Concat(profileWarnings(p), in.moduleWarnings(p))
	slices.SortStableFunc(warnings, func(a, b warning) int { return cmp.Compare(b.cost, a.cost) })
	shown := warnings
	if !in.verbose && len(warnings) > mostWarnings+1 {
		shown = warnings[:mostWarnings]
	}
	for _, w := range shown {
		sayf(in.cmd, "%s", w.text)
	}
	if rest := warnings[len(shown):]; len(rest) > 0 {
		sayf(in.cmd, "%s%s (%s), none of which bears on more than %.1f%%; -v shows all",
			in.messagePrefix, plural(len(rest), "more warning"), countKinds(rest), rest[0].cost)
	}
}

func countKinds(warnings []warning) string {
	var kinds []string
	counts := map[string]int{}
	for _, w := range warnings {
		if counts[w.kind]++; counts[w.kind] == 1 {
			kinds = append(kinds, w.kind)
		}
	}
	for i, kind := range kinds {
		kinds[i] = fmt.Sprintf("%d %s", counts[kind], kind)
	}
	return strings.Join(kinds, ", ")
}

// profileWarnings takes a warning that starts with "N of M" at its word, and any other to bear on everything.
func profileWarnings(p *profile.Profile) (warnings []warning) {
	for _, text := range p.Warnings {
		w := warning{text: p.Source.Name + ": " + text, cost: 100, kind: "on the recording"}
		var part, whole int64
		if _, err := fmt.Sscanf(text, "%d of %d", &part, &whole); err == nil {
			w.cost = share(part, whole)
		}
		warnings = append(warnings, w)
	}
	return warnings
}

// sampledModules returns the modules that have samples, those with most at stake first.
func sampledModules(p *profile.Profile) []profile.Module {
	modules := slices.DeleteFunc(slices.Clone(p.Modules[1:]), func(m profile.Module) bool { return m.Report.Samples == 0 })
	slices.SortStableFunc(modules, func(a, b profile.Module) int {
		return cmp.Or(cmp.Compare(b.Report.Unnamed, a.Report.Unnamed), cmp.Compare(b.Report.Samples, a.Report.Samples))
	})
	return modules
}

func (in *inputs) moduleWarnings(p *profile.Profile) (warnings []warning) {
	stakes := stakesOf(p)
	for id, module := range p.Modules {
		details := in.detailsOf(module)
		if id == 0 || module.Report.Samples == 0 || details == "" && !in.verbose {
			continue
		}
		at, status := stakes.modules[id], statusOf(module.Report)
		cost := at.all
		if module.Report.Status != profile.Guessed && module.Report.Status != profile.Mismatch {
			cost = at.unnamed
		}
		part := weight(cmp.Or(cost, at.all), stakes.Unit) + " of " + quantity(stakes.total, stakes.Name, stakes.Unit)
		if status == string(profile.Matched) && cost != 0 {
			part = "unnamed in " + part // Or it would read as how much was matched.
		}
		text := fmt.Sprintf("%s%s: %s (%s). %s", in.messagePrefix, module.Name, status, part, details)
		warnings = append(warnings, warning{text: strings.TrimSpace(text), cost: share(cost, stakes.total), kind: status})
	}
	return warnings
}

// statusOf words a status for people. In JSON, a module that has only its stripped binary is "matched".
func statusOf(report profile.Report) string {
	if report.NeedsDebugFile && report.Status == profile.Matched {
		return "needs its debug file"
	}
	return string(report.Status)
}

// detailsOf leaves out, unless -v is given, a hint for a module that lacks no name.
func (in *inputs) detailsOf(module profile.Module) string {
	report := module.Report
	details := slices.Clone(report.Notes)
	harmless := report.Unnamed == 0 && (report.Status == profile.Missing || report.Status == profile.Matched)
	if in.verbose || !harmless {
		details = slices.Insert(details, 0, report.Hint)
	}
	if report.Unnamed != 0 {
		details = append(details, in.local.passedOver[module.Name]...)
	}
	if report.Status == profile.Ambiguous && len(report.Rejected) > 0 {
		details = append(details, howToChoose(module))
	}
	if in.verbose && len(report.Files) > 0 {
		details = append(details, "From "+strings.Join(report.Files, ", ")+".")
	}
	return strings.TrimSpace(strings.Join(details, " "))
}

func howToChoose(module profile.Module) string {
	const mostListed = 6
	var files []string
	for _, rejected := range firstRows(module.Report.Rejected, mostListed) {
		files = append(files, rejected.File)
	}
	if len(module.Report.Rejected) > mostListed {
		files = append(files, "…")
	}
	return fmt.Sprintf("Give --symbols %s=FILE with one of %s.", module.Name, strings.Join(files, ", "))
}

// stakes says how much of a profile depends on each module: in its default metric or, for a crash, in frames.
type stakes struct {
	profile.Metric
	total   int64
	modules []struct{ all, unnamed int64 }
}

func stakesOf(p *profile.Profile) stakes {
	s := stakes{Metric: p.Metrics[p.DefaultMetric], modules: make([]struct{ all, unnamed int64 }, len(p.Modules))}
	if p.Crash == nil {
		s.total = p.Total(p.DefaultMetric)
		for id, module := range p.Modules {
			s.modules[id].all, s.modules[id].unnamed = module.Report.Samples, module.Report.Unnamed
		}
		return s
	}
	s.Metric = profile.Metric{Name: "frames", Unit: "count"}
	for _, stack := range p.Samples.Stack {
		for ; stack != 0; stack = p.Stacks[stack].Parent {
			frame := p.Frames[p.Stacks[stack].Frame]
			function := p.Funcs[p.Sites[frame.Site].Func]
			if function.Flags&profile.Pseudo != 0 {
				continue
			}
			at := &s.modules[cmp.Or(frame.Module, function.Module)]
			s.total, at.all = s.total+1, at.all+1
			if function.Flags&profile.Unknown != 0 {
				at.unnamed++
			}
		}
	}
	return s
}
