package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

// packJSON is what --json prints.
type packJSON struct {
	Files          []symbolicate.PackMember `json:"files"`
	Missing        []missingModule          `json:"missing"`
	MissingSources []string                 `json:"missingSources"`
	HoldsMemory    bool                     `json:"holdsMemory"`
	Differences    []string                 `json:"differences"`
}

type missingModule struct {
	Module string         `json:"module"`
	Status profile.Status `json:"status"`
	Hint   string         `json:"hint"`
}

func missingModules(report symbolicate.PackReport) []missingModule {
	missing := []missingModule{}
	for _, p := range report.Profiles {
		for _, m := range sampledModules(p) {
			if one := (missingModule{m.Name, m.Report.Status, m.Report.Hint}); (m.LacksSymbols() || m.Report.NeedsDebugFile) && !slices.Contains(missing, one) {
				missing = append(missing, one)
			}
		}
	}
	return missing
}

func (c *packCommand) print(cmd *cobra.Command, report symbolicate.PackReport) (err error) {
	if len(c.sourceFolders) == 0 {
		report.LackingSources = nil
	}
	if c.json {
		err = printJSON(cmd.OutOrStdout(), packJSON{report.Members, missingModules(report), append([]string{}, report.LackingSources...),
			len(report.WithMemory) > 0, append([]string{}, report.Differences...)})
	} else {
		c.printContents(cmd.OutOrStdout(), report)
	}
	for _, name := range report.WithMemory {
		sayf(cmd, "%s holds memory of the process, and so does the pack. That may include passwords and keys: share it with care", name)
	}
	if len(report.Differences) > 0 {
		sayf(cmd, "even with whole files, the pack resolves these otherwise than this machine does, so send the original files too:\n  %s",
			strings.Join(report.Differences, "\n  "))
	}
	return err
}

func (c *packCommand) printContents(w io.Writer, report symbolicate.PackReport) {
	const mostListed = 10
	var rows [][]string
	var total int64
	for _, member := range report.Members {
		rows, total = append(rows, []string{member.Kind, weight(member.Size, "bytes"), member.From}), total+member.Size
	}
	for _, m := range missingModules(report) {
		what := m.Module
		if m.Status == profile.Matched || m.Status == profile.Guessed {
			what = "the debug file of " + what
		}
		rows = append(rows, []string{"missing", "", what})
	}
	listed := report.LackingSources
	if !c.verbose {
		listed = firstRows(listed, mostListed)
	}
	for _, path := range listed {
		rows = append(rows, []string{"no source", "", path})
	}
	if more := len(report.LackingSources) - len(listed); more > 0 {
		rows = append(rows, []string{"no source", "", fmt.Sprintf("and %d more; -v lists them", more)})
	}
	if info, err := os.Stat(c.output); err == nil && info.Mode().IsRegular() {
		total = info.Size()
	}
	printTable(w, "", append(rows, []string{"wrote", weight(total, "bytes"), c.output}), func(column int) bool { return column == 1 })
}
