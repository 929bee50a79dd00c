package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
)

type inspectCommand struct {
	inputs
	json, objects bool
}

func newInspectCommand() *cobra.Command {
	var c inspectCommand
	cmd := &cobra.Command{
		Use:   "inspect [flags] FILE",
		Short: "Tell what a file is, its ids and what it holds",
		RunE:  c.run,
	}
	c.register(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&c.objects, "objects", false, "also print the long listings, such as every object of a VM image")
	return cmd
}

func (c *inspectCommand) run(cmd *cobra.Command, paths []string) error {
	if len(paths) != 1 {
		return usageErrorf("give one file or folder to inspect")
	}
	session, err := c.newSession()
	if err != nil {
		return err
	}
	sources, err := c.sources(symbolicate.Source{}, paths...)
	if err != nil {
		return err
	}
	if err := session.Add(sources...); err != nil {
		return err
	}
	c.bar.clear()
	// A folder, such as a dSYM bundle, is told by the files in it that we know.
	files := slices.DeleteFunc(session.Files(), func(file symbolicate.FileReport) bool {
		return file.InFolder && (file.Kind == symbolicate.KindUnknown || file.Kind == symbolicate.KindSkipped)
	})
	if len(files) == 0 {
		return fmt.Errorf("%s holds no profile or symbol file", paths[0])
	}
	// These are not described, but may hold what a file refers to, such as its dwz file.
	if sources, err = c.allSources(symbolicate.Source{}); err != nil {
		return err
	}
	if err := session.Add(sources...); err != nil {
		return err
	}
	w := bufio.NewWriter(cmd.OutOrStdout())
	var failures error
	for _, file := range files {
		inspection, err := session.Inspect(file.Name)
		c.bar.clear()
		if err == nil {
			err = c.print(w, inspection)
		}
		failures = errors.Join(failures, err)
	}
	return errors.Join(failures, w.Flush())
}

func (c *inspectCommand) print(w io.Writer, inspection symbolicate.Inspection) error {
	if inspection.Message != "" {
		inspection.Warnings = append(inspection.Warnings, inspection.Message)
	}
	for _, warning := range inspection.Warnings {
		sayf(c.cmd, "%s: %s", inspection.Name, warning)
	}
	if c.json {
		return printJSON(w, c.asJSON(inspection))
	}
	fmt.Fprintf(w, "%s: %s, %d bytes\n", printable(inspection.Name), inspection.Format, inspection.Size)
	for i, part := range inspection.Parts {
		if i > 0 {
			fmt.Fprintln(w)
		}
		var facts [][]string
		for _, fact := range part.Facts {
			facts = append(facts, []string{fact.Name, fmt.Sprint(fact.Value)})
		}
		printTable(w, "  ", facts, func(int) bool { return false })
		for _, listing := range part.Listings {
			c.printListing(w, listing)
		}
	}
	return nil
}

func (c *inspectCommand) printListing(w io.Writer, listing symtab.Listing) {
	if listing.OnRequest && !c.objects {
		fmt.Fprintf(w, "\n  %s: --objects lists them\n", listing.Name)
		return
	}
	table := [][]string{listing.Columns}
	isText := map[int]bool{}
	for row := range listing.Rows {
		cells := make([]string, len(row))
		for column, value := range row {
			if cells[column] = fmt.Sprint(value); value == any(cells[column]) {
				isText[column] = true
			}
		}
		table = append(table, cells)
	}
	if len(table) > 1 {
		fmt.Fprintf(w, "\n  %s:\n", listing.Name)
		printTable(w, "    ", table, func(column int) bool { return !isText[column] })
	}
}

func (c *inspectCommand) asJSON(inspection symbolicate.Inspection) any {
	var parts []map[string]any
	for _, part := range inspection.Parts {
		members := map[string]any{}
		for _, fact := range part.Facts {
			members[jsonKey(fact.Name)] = fact.Value
		}
		for _, listing := range part.Listings {
			if !listing.OnRequest || c.objects {
				members[jsonKey(listing.Name)] = rowsAsJSON(listing)
			}
		}
		parts = append(parts, members)
	}
	return struct {
		File     string               `json:"file"`
		Size     int64                `json:"size"`
		Kind     symbolicate.FileKind `json:"kind"`
		Format   string               `json:"format"`
		Parts    []map[string]any     `json:"parts"`
		Warnings []string             `json:"warnings"`
	}{inspection.Name, inspection.Size, inspection.Kind, inspection.Format, parts, inspection.Warnings}
}

func rowsAsJSON(listing symtab.Listing) []map[string]any {
	var rows []map[string]any
	for row := range listing.Rows {
		members := map[string]any{}
		for column, value := range row {
			members[jsonKey(listing.Columns[column])] = value
		}
		rows = append(rows, members)
	}
	return rows
}

// jsonKey turns "debug link" into "debugLink".
func jsonKey(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == ' ' || r == '-' })
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}
