package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
)

type indexCommand struct {
	inputs
	folder string
}

func newIndexCommand() *cobra.Command {
	var c indexCommand
	cmd := &cobra.Command{
		Use:   "index -o DIR [flags] FILE|DIR...",
		Short: "Write a range-readable .symidx file for each build among the symbol files",
		Long: `Write a range-readable .symidx file for each build among the symbol files, and print its path.
An index is named after its build's id or, with none, after its module.`,
		Example: "  symdrop index -o store/ build/app build/app.debug",
		Args:    cobra.ArbitraryArgs,
		RunE:    c.run,
	}
	c.register(cmd)
	cmd.Flags().StringVarP(&c.folder, "output", "o", "", "write into `DIR`, which is made if it is absent")
	return cmd
}

func (c *indexCommand) run(cmd *cobra.Command, paths []string) error {
	if c.folder == "" || len(paths)+len(c.symbols) == 0 {
		return usageErrorf("give a folder to write into with -o, and the files or folders that hold symbols")
	}
	session, err := c.newSession()
	if err != nil {
		return err
	}
	sources, err := c.allSources(symbolicate.Source{SymbolsOnly: true}, paths...)
	if err != nil {
		return err
	}
	// An earlier index must not stand in for the files that it is to be made of again.
	if err := c.add(session, slices.DeleteFunc(sources, c.isEarlierOutput)); err != nil {
		return err
	}
	indexes, warnings := session.Indexes()
	for _, warning := range warnings {
		sayf(cmd, "%s", warning)
	}
	if len(indexes) == 0 {
		return errors.New("none of the files can be indexed: give binaries, debug files or symbol listings")
	}
	if err := os.MkdirAll(c.folder, 0o777); err != nil {
		return err
	}
	failed := 0
	for _, file := range session.Files() {
		if file.Kind == symbolicate.KindFailed || file.Kind == symbolicate.KindUnknown && !file.InFolder {
			failed++
		}
	}
	for _, index := range indexes {
		if err := c.write(index); err != nil {
			sayf(cmd, "%v", err)
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%s could not be indexed", plural(failed, "file"))
	}
	return nil
}

func (c *indexCommand) isEarlierOutput(source symbolicate.Source) bool {
	if !strings.HasSuffix(source.Name, ".symidx") {
		return false
	}
	folder, err := os.Stat(c.folder)
	parent, parentErr := os.Stat(filepath.Dir(source.Name))
	return err == nil && parentErr == nil && os.SameFile(folder, parent)
}

func (c *indexCommand) write(index symbolicate.Index) error {
	path := filepath.Join(c.folder, index.Name)
	var data bytes.Buffer
	warnings, err := index.Write(&data)
	c.bar.clear()
	for _, warning := range warnings {
		if !slices.ContainsFunc(index.Files, func(name string) bool { return strings.HasPrefix(warning, name) }) {
			warning = index.Files[0] + ": " + warning
		}
		sayf(c.cmd, "%s", warning)
	}
	if err != nil {
		return err
	}
	stored, err := symidx.Offer(diskSlot(path), input.Bytes(index.Name, data.Bytes()))
	if err != nil {
		return err
	}
	if !stored {
		sayf(c.cmd, "%s is kept, since it knows more than %s does. To replace it, delete it first.", path, index.Files[0])
		return nil
	}
	if c.verbose {
		sayf(c.cmd, "%s is from %s", path, strings.Join(index.Files, ", "))
	}
	_, err = fmt.Fprintln(c.cmd.OutOrStdout(), path)
	return err
}
