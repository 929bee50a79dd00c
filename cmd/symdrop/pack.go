package main

import (
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/draft"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/disasm"
	"github.com/symdrop/symdrop/symtab/input"
)

type packCommand struct {
	inputs
	output        string
	sourceFolders []string
	json, strict  bool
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
		// The kernel and perf let only the owner read a core or a recording.
		if file, ok := w.(*draft.File); ok && len(report.WithMemory) > 0 {
			_ = file.Chmod(0o600) // Only a file system without permissions refuses.
		}
		return nil
	})
	if c.bar.clear(); err != nil {
		return err
	}
	for _, p := range report.Profiles {
		if len(report.Profiles) > 1 {
			c.messagePrefix = "in " + p.Source.Name + ", "
		}
		c.reportResult(p)
	}
	if len(report.Profiles) == 1 {
		c.reportUnusedListings(session.Files(), report.Profiles[0])
	}
	if err := c.print(cmd, report); err != nil || !c.strict {
		return err
	}
	if len(report.Differences) > 0 {
		return exitError{exitCheck, errors.New("--strict: the pack does not give the same answer")}
	}
	return checkStrict(report.Profiles...)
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
	if slices.ContainsFunc(symbolFiles(session), c.isOutput) {
		return nil, options, c.errOverwrite()
	}
	if options.Inputs = c.profiles(session, true); len(options.Inputs) == 0 {
		return nil, options, errors.New("none of the files is a profile or crash report that can be read. " +
			"Add one or, to keep all of a build's symbols, use `symdrop index`")
	}
	if err := c.addFound(session, options.Inputs); err != nil {
		return nil, options, err
	}
	if options.Ask = annotateAll; len(c.sourceFolders) > 0 {
		options.FindSource = c.fetchSource
	}
	options.Sources, err = c.sourceFiles()
	options.Sources = append(options.Sources, packedSources(session, options.Sources)...)
	return session, options, err
}

// packedSources returns the source code in the packs among the files, less that which the folders have too.
func packedSources(session *symbolicate.Session, inFolders []input.File) (sources []input.File) {
	files, taken := session.Files(), map[string]bool{}
	for _, f := range inFolders {
		taken[f.Name] = true
	}
	for _, folder := range packFolders(files) {
		for _, f := range files {
			if within, ok := strings.CutPrefix(f.Name, folder+"sources/"); ok && !taken[within] {
				content, _ := session.Content(f.Name)
				content.Name, taken[within] = within, true
				sources = append(sources, content)
			}
		}
	}
	return sources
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
	return err == nil && os.SameFile(target, c.statInput(path))
}

func (c *packCommand) errOverwrite() error {
	return usageErrorf("%s is an input, and inputs are never changed: choose another output", c.output)
}
