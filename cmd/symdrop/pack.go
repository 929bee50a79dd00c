package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/disasm"
	"github.com/symdrop/symdrop/symtab/input"
)

type packCommand struct {
	inputs
	output        string
	sourceFolders []string
	json, strict  bool
	// results are those of the inputs, in order.
	results []*profile.Profile
}

func newPackCommand() *cobra.Command {
	var c packCommand
	cmd := &cobra.Command{
		Use:   "pack -o FILE.zip [flags] FILE|DIR...",
		Short: "Write one zip file with a profile or crash and just what resolves it",
		Long: `Write one zip file with the profiles or crashes among the files, and just what resolves them.
Run it on the machine that has the symbols. Anywhere else, the zip file alone gives the same answer.`,
		Example: "  symdrop pack -o slow.zip --sources src/ perf.data build/",
		Args:    needFiles,
		RunE:    c.run,
	}
	c.register(cmd)
	registerStrict(cmd, &c.strict)
	cmd.Flags().StringVarP(&c.output, "output", "o", "", "write to `FILE`")
	cmd.Flags().StringArrayVar(&c.sourceFolders, "sources", nil, "add the source files under `DIR` that frames name (repeatable)")
	cmd.Flags().BoolVar(&c.json, "json", false, "print what went in as JSON")
	return cmd
}

func (c *packCommand) run(cmd *cobra.Command, paths []string) error {
	if c.output == "" || c.output == "-" {
		return usageErrorf("give the zip file to write with -o")
	}
	session, options, err := c.gather(paths)
	if err != nil {
		return err
	}
	options.Ask = func(result *symbolicate.Result) {
		c.bar.clear()
		if len(options.Inputs) > 1 {
			c.messagePrefix = "in " + result.Source.Name + ", "
		}
		c.reportResult(result.Profile)
		c.reportUnusedListings(session.Files(), result.Profile)
		c.results = append(c.results, result.Profile)
		annotateAll(result)
	}
	var report symbolicate.PackReport
	err = writeWhole(c.output, func(w io.Writer) (err error) {
		if report, err = session.Pack(w, options); err != nil {
			return err
		}
		for _, member := range report.Members {
			if c.isOutput(member.From) {
				return c.errOverwrite()
			}
		}
		return nil
	})
	if c.bar.clear(); err != nil {
		return err
	}
	if err := c.print(cmd, report); err != nil || !c.strict {
		return err
	}
	if len(report.Differences) > 0 {
		return exitError{exitCheck, errors.New("--strict: the pack does not give the same answer")}
	}
	return checkStrict(c.results...)
}

// annotateAll lists the instructions of every function on a stack, so that the pack keeps the names of what they
// refer to. It takes a share of the functions at a time, since their listings are large.
func annotateAll(result *symbolicate.Result) {
	const functionsAtOnce = 2000
	shares := uint32(len(result.Funcs)/functionsAtOnce + 1)
	for share := range shares {
		result.Annotate(symbolicate.AnnotateOptions{Decoder: disasm.For, Match: func(name string) bool {
			return crc32.ChecksumIEEE([]byte(name))%shares == share
		}})
	}
}

// gather loads the files, and chooses the inputs and the source files.
func (c *packCommand) gather(paths []string) (session *symbolicate.Session, options symbolicate.PackOptions, err error) {
	if info, err := os.Stat(c.output); err == nil && info.IsDir() {
		return nil, options, usageErrorf("%s is a folder: give -o the name of a file", c.output)
	}
	if session, err = c.newSession(); err != nil {
		return nil, options, err
	}
	files, err := c.allSources(symbolicate.Source{}, paths...)
	if err != nil {
		return nil, options, err
	}
	if slices.ContainsFunc(c.named, c.isOutput) {
		return nil, options, c.errOverwrite()
	}
	// An earlier pack in one of the folders must not stand in for the files that it is to be made of again.
	files = slices.DeleteFunc(files, func(f symbolicate.Source) bool { return strings.HasSuffix(f.Name, ".zip") && c.isOutput(f.Name) })
	if err := c.add(session, files); err != nil {
		return nil, options, err
	}
	if options.Inputs = session.Profiles(); len(options.Inputs) == 0 {
		return nil, options, errors.New("none of the files is a profile or crash report that can be read. " +
			"Add one or, to keep all of a build's symbols, use `symdrop index`")
	}
	if err := c.addFound(session, options.Inputs); err != nil {
		return nil, options, err
	}
	if len(c.sourceFolders) > 0 {
		options.FindSource = c.fetchSource
	}
	options.Sources, err = c.sourceFiles()
	return session, options, err
}

// sourceFiles names each file from its folder's own name on, which is then part of what a recorded path can share with it.
func (c *packCommand) sourceFiles() (sources []input.File, err error) {
	for _, folder := range c.sourceFolders {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, usageErrorf("--sources %s: there is no such folder", folder)
		}
		files, problems := filesUnder(folder, func(string, bool) bool { return true })
		c.reportUnread(problems)
		for _, f := range files {
			within, err := filepath.Rel(folder, f.Name)
			if err != nil {
				return nil, err
			}
			f.Name = path.Join(filepath.Base(realPath(folder)), filepath.ToSlash(within))
			sources = append(sources, f)
		}
	}
	return sources, nil
}

func (c *packCommand) isOutput(path string) bool {
	target, err := os.Stat(c.output)
	other, otherErr := os.Stat(path)
	return err == nil && otherErr == nil && os.SameFile(target, other)
}

func (c *packCommand) errOverwrite() error {
	return usageErrorf("%s is an input, and inputs are never changed: choose another output", c.output)
}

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

func (c *packCommand) missing() []missingModule {
	missing := []missingModule{}
	for _, p := range c.results {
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
		err = printJSON(cmd.OutOrStdout(), packJSON{report.Members, c.missing(), append([]string{}, report.LackingSources...),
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
	for _, m := range c.missing() {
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
