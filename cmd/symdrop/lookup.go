package main

import (
	"bufio"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
)

type lookupCommand struct {
	inputs
	file, arch       string
	noDemangle, json bool
}

func newLookupCommand() *cobra.Command {
	var c lookupCommand
	cmd := &cobra.Command{
		Use:   "lookup -e FILE [flags] [ADDR...]",
		Short: "Resolve link-time addresses in one file, as addr2line does",
		Long:  "Resolve link-time addresses in one file, as addr2line does.\nWith no ADDR, read one per line from stdin.",
		RunE:  c.run,
	}
	c.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&c.file, "exe", "e", "", "the binary or symbol `FILE`; its debug link or dSYM is found beside it")
	flags.StringVar(&c.arch, "arch", "", "the architecture `NAME` in a universal file")
	flags.BoolVar(&c.noDemangle, "no-demangle", false, "print linkage names")
	flags.BoolVar(&c.json, "json", false, "print one line of JSON for each address")
	return cmd
}

func (c *lookupCommand) run(cmd *cobra.Command, args []string) error {
	if c.file == "" {
		return usageErrorf("say which file to look in with -e FILE")
	}
	var addresses []uint64
	for _, arg := range args {
		addr, err := parseAddress(arg)
		if err != nil {
			return usageErrorf("%w", err)
		}
		addresses = append(addresses, addr)
	}
	build, err := c.open()
	if err != nil {
		return err
	}
	if build.Detail == symtab.Exports {
		sayf(cmd, "%s is stripped, so only exported functions have names. Put %s beside it, or give that with --symbols.",
			c.file, cmp.Or(build.Link.Name, "its debug file"))
	}
	table, w := build.Table(), bufio.NewWriterSize(cmd.OutOrStdout(), 256<<10)
	answer := func(addresses []uint64) error {
		c.print(w, table, addresses)
		return w.Flush()
	}
	if len(args) > 0 {
		err = answer(addresses)
	} else {
		err = readAddresses(cmd.InOrStdin(), answer)
	}
	for _, note := range build.Notes() {
		sayf(cmd, "%s", note)
	}
	return err
}

// open returns the build of -e, with the debug files that lie beside it.
func (c *lookupCommand) open() (*symbolicate.Build, error) {
	session, err := c.load([]string{c.file})
	if err != nil {
		return nil, err
	}
	build, err := c.choose(session.Builds())
	if err != nil || build.Detail == symtab.Lines {
		return build, err
	}
	paths := besides(c.file, build.Link.Name)
	if absolute, err := filepath.Abs(c.file); err == nil && !c.noSystem {
		paths = append(paths, filepath.Join(systemDebugFolder, filepath.Dir(absolute), filepath.Base(build.Link.Name)))
	}
	near := existingFiles(paths...)
	if err := session.Add(sourcesLike(symbolicate.Source{SymbolsOnly: true, Fallback: 1}, near)...); err != nil {
		return nil, err
	}
	if build, err = c.choose(session.Builds()); err != nil {
		return nil, err
	}
	for _, file := range near {
		if !slices.Contains(build.Files, file.Name) && file.Name != filepath.ToSlash(filepath.Clean(c.file)) {
			sayf(c.cmd, "%s is not used: its id or checksum does not fit %s", file.Name, c.file)
		}
	}
	return build, nil
}

// choose picks the build that -e and --arch mean.
func (c *lookupCommand) choose(builds []*symbolicate.Build) (*symbolicate.Build, error) {
	given := filepath.ToSlash(c.file)
	var fitting []*symbolicate.Build
	var present []string
	for _, build := range builds {
		if !slices.ContainsFunc(build.Files, func(name string) bool {
			return name == given || strings.HasPrefix(name, filepath.ToSlash(filepath.Clean(c.file))+"/") || strings.HasPrefix(name, given+"/")
		}) {
			continue
		}
		present = append(present, build.Arch)
		if c.arch == "" || build.Arch == "" || build.Arch == symtab.Arch(c.arch) {
			fitting = append(fitting, build)
		}
	}
	// An image at the end of an executable has no architecture, and no link-time addresses.
	if len(fitting) == 2 && fitting[0].Files[0] == fitting[1].Files[0] && (fitting[0].Arch == "") != (fitting[1].Arch == "") {
		fitting = slices.DeleteFunc(fitting, func(build *symbolicate.Build) bool { return build.Arch == "" })
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(present) == 0:
		return nil, fmt.Errorf("%s holds no symbols that can be looked up by link-time address", c.file)
	case len(fitting) == 0:
		return nil, fmt.Errorf("%s has no %s code, only %s", c.file, c.arch, strings.Join(present, ", "))
	case c.arch == "" && fitting[0].Arch != fitting[1].Arch:
		return nil, usageErrorf("%s holds several architectures: choose one of %s with --arch", c.file, strings.Join(present, ", "))
	}
	return nil, usageErrorf("%s holds %d builds: give the file of one", c.file, len(fitting))
}
