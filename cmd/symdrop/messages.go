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
		case file.Kind == symbolicate.KindUnknown && file.Format != "" && !in.verbose: // A pack's source code is for the viewer.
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
