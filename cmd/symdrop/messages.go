package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/nm"
)

// sayf tells the user something on stderr.
func sayf(cmd *cobra.Command, format string, args ...any) {
	lines := strings.Split(fmt.Sprintf(format, args...), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "symdrop: %s\n", strings.Join(lines, "\n"))
}

// reportUnread tells of what a folder holds that could not be read.
func (in *inputs) reportUnread(problems []string) {
	const mostListed = 10
	listed := problems
	if !in.verbose {
		listed = firstRows(problems, mostListed)
	}
	for _, problem := range listed {
		sayf(in.cmd, "%s", problem)
	}
	if more := len(problems) - len(listed); more > 0 {
		sayf(in.cmd, "left out %s likewise; -v lists them", plural(more, "more path"))
	}
}

func (in *inputs) reportFiles(files []symbolicate.FileReport) {
	skipped := 0
	for _, file := range files {
		passedOver := file.Kind == symbolicate.KindUnknown || file.Kind == symbolicate.KindSkipped
		switch {
		case passedOver && file.InFolder && !in.verbose:
			skipped++
		case file.Message != "":
			sayf(in.cmd, "%s: %s", file.Name, file.Message)
		case in.verbose:
			sayf(in.cmd, "%s: %s", file.Name, file.Format)
		}
	}
	if skipped > 0 {
		sayf(in.cmd, "skipped %s of no use here; -v lists them", plural(skipped, "file"))
	}
}

// reportStandIn names a profile from a folder when the user may have meant a file that could not be used.
func (in *inputs) reportStandIn(files []symbolicate.FileReport, profileName string) {
	inFolder := slices.ContainsFunc(files, func(f symbolicate.FileReport) bool { return f.Name == profileName && f.InFolder })
	if inFolder && slices.ContainsFunc(files, func(f symbolicate.FileReport) bool { return !f.InFolder && f.Message != "" }) {
		sayf(in.cmd, "the profile that is used is %s", profileName)
	}
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// sampledModules returns the modules that have samples, those with most at stake first.
func sampledModules(p *profile.Profile) []profile.Module {
	modules := slices.DeleteFunc(slices.Clone(p.Modules[1:]), func(m profile.Module) bool { return m.Report.Samples == 0 })
	slices.SortStableFunc(modules, func(a, b profile.Module) int {
		return cmp.Or(cmp.Compare(b.Report.Unnamed, a.Report.Unnamed), cmp.Compare(b.Report.Samples, a.Report.Samples))
	})
	return modules
}

// reportResult tells of every guess and wrong file, and of the missing files that cost most.
func (in *inputs) reportResult(p *profile.Profile) {
	for _, warning := range p.Warnings {
		sayf(in.cmd, "%s: %s", p.Source.Name, warning)
	}
	const mostMissing = 5
	missing := 0
	for _, module := range sampledModules(p) {
		report := module.Report
		details := slices.Concat([]string{report.Hint}, report.Notes)
		if report.Status == profile.Ambiguous {
			details = append(details, howToChoose(module))
		}
		if in.verbose && len(report.Files) > 0 {
			details = append(details, "From "+strings.Join(report.Files, ", ")+".")
		}
		if !in.verbose {
			harmless := report.Unnamed == 0 && (report.Status == profile.Missing || report.Status == profile.Matched)
			if harmless || report.Hint == "" {
				details = report.Notes
			} else if report.Status == profile.Missing {
				if missing++; missing > mostMissing {
					continue
				}
			}
			if len(details) == 0 {
				continue
			}
		}
		sayf(in.cmd, "%s%s: %s (%s). %s", in.messagePrefix, module.Name, report.Status, atStake(p, report), strings.TrimSpace(strings.Join(details, " ")))
	}
	if missing > mostMissing {
		sayf(in.cmd, "%ssymbols are missing for %s; --dump-libs lists them", in.messagePrefix, plural(missing-mostMissing, "more module"))
	}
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

// reportGuessesAt tells of the guesses behind these places that reportResult leaves out, since they cost no samples.
func reportGuessesAt(cmd *cobra.Command, result *symbolicate.Result, places []symbolicate.Place) {
	for _, m := range result.ModuleReports() {
		asked := slices.ContainsFunc(places, func(place symbolicate.Place) bool { return place.Path == cmp.Or(m.Path, m.Name) })
		if asked && m.Status == profile.Guessed && m.Samples == 0 && result.Source.ReaderAt != nil {
			sayf(cmd, "%s: %s. %s", m.Name, m.Status, m.Hint)
		}
	}
}

// reportUnusedListings tells how to assign a listing whose name fits no module, if a module lacks a file.
func (in *inputs) reportUnusedListings(files []symbolicate.FileReport, p *profile.Profile) {
	if !slices.ContainsFunc(sampledModules(p), func(m profile.Module) bool { return m.Report.Status == profile.Missing && m.NoFile == "" }) {
		return
	}
	considered := map[string]bool{}
	for _, module := range modulesWithBaseline(p) {
		for _, name := range module.Report.Files {
			considered[name] = true
		}
		for _, rejected := range module.Report.Rejected {
			considered[rejected.File] = true
		}
	}
	for _, file := range files {
		if file.Format == nm.Format.Name && !file.InFolder && !considered[file.Name] {
			sayf(in.cmd, "%s: it was not used. A listing is matched by its name; to assign it, give --symbols MODULE=%[1]s", file.Name)
		}
	}
}

func atStake(p *profile.Profile, report profile.Report) string {
	metric := p.Metrics[p.DefaultMetric]
	unit := metric.Unit
	if unit == "count" {
		unit = metric.Name
	}
	return fmt.Sprintf("%d of %d %s", report.Samples, p.Total(p.DefaultMetric), unit)
}
