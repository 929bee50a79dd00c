package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/web"
)

type rootCommand struct {
	inputs
	queries
	output, format string
	strict         bool
}

func newRootCommand() *cobra.Command {
	var c rootCommand
	cmd := &cobra.Command{
		Use:   "symdrop [flags] FILE|DIR...",
		Short: "Symbolicate the profile or crash report among the files with the symbols among them",
		Example: `  symdrop perf.data debug/               write perf.symbolicated.json.gz for the Firefox Profiler
  symdrop perf.data debug/ -o out.html   write a report that opens in any browser
  symdrop top --by line perf.data debug/
  ./app 2>&1 | symdrop - app.debug       print a backtrace with names and lines`,
		Version:           version(debug.ReadBuildInfo()),
		Args:              needFiles,
		RunE:              c.run,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	c.inputs.register(cmd)
	c.registerMerge()
	c.queries.register(cmd)
	var formats []string
	for _, export := range symbolicate.Exports(nil) {
		formats = append(formats, export.Name)
	}
	cmd.Flags().StringVarP(&c.output, "output", "o", "", "write to `FILE` (\"-\" is stdout); a known extension picks the format")
	cmd.Flags().StringVar(&c.format, "format", "", "write as `FORMAT`: "+strings.Join(formats, ", "))
	cmd.Flags().StringVar(&c.metric, "metric", "", "weigh samples by the metric `NAME`, in messages and in formats that hold only one")
	cmd.Flags().BoolVar(&c.locals, "locals", false, "add the arguments and local variables of each frame of a core dump or a minidump")
	registerStrict(cmd, &c.strict)
	return cmd
}

func (c *rootCommand) run(cmd *cobra.Command, paths []string) error {
	if c.format != "" {
		if _, err := symbolicate.Export(nil, c.format); err != nil {
			return usageErrorf("--format: %w", err)
		}
	}
	if err := c.check(); err != nil {
		return err
	}
	wantsFile := !c.asked() || c.output != "" || c.format != ""
	result, err := c.resolve(paths, !wantsFile)
	if err != nil {
		return err
	}
	if err := c.answer(cmd, result); err != nil {
		return err
	}
	if wantsFile && !c.dumpSyms {
		if err := c.write(result.Profile); err != nil {
			return err
		}
	}
	if c.strict {
		return checkStrict(result.Profile)
	}
	return nil
}

func (c *rootCommand) write(p *profile.Profile) error {
	export, err := c.export(p)
	if err != nil {
		return err
	}
	if p.Baseline != nil && export.Name != report.Export.Name {
		sayf(c.cmd, "%s: its baseline is left out, since only an HTML report holds one", p.Source.Name)
	} else if p.Baseline != nil {
		c.messagePrefix = "in the baseline, "
		c.reportResult(p.Baseline)
	}
	output := c.output
	if output == "-" || output == "" && slices.Contains([]string{"text", "json", "folded"}, export.Name) {
		return symbolicate.Write(c.cmd.OutOrStdout(), p, export, false)
	}
	if output == "" {
		output = symbolicate.OutputName(p, export)
		if _, onDisk := regularFile(p.Source.Name); onDisk {
			output = filepath.Join(filepath.Dir(p.Source.Name), output)
		}
	}
	if err := c.refuseOverwrite(output, p); err != nil {
		return err
	}
	err = writeWhole(output, func(w io.Writer) error { return symbolicate.Write(w, p, export, strings.HasSuffix(output, ".gz")) })
	// Whatever the user did not choose is told.
	if err == nil && (c.output == "" || c.verbose || c.format == "" && formatOfFile(output) == "") {
		sayf(c.cmd, "wrote %s in the format %s", output, export.Name)
	}
	return err
}

func (c *rootCommand) export(p *profile.Profile) (profile.Export, error) {
	name := c.format
	if name == "" {
		name = formatOfFile(c.output)
	}
	export, err := symbolicate.Export(p, name)
	if err != nil {
		return export, usageErrorf("%w", err)
	}
	if export.Name == report.Export.Name {
		template, err := web.ReportTemplate()
		return report.ExportWith(template), err
	}
	return export, nil
}

// formatOfFile returns the format with the longest extension that ends the name, or "".
func formatOfFile(name string) string {
	var format, longest string
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	for _, export := range symbolicate.Exports(nil) {
		for _, extension := range export.Extensions {
			if extension = strings.TrimSuffix(extension, ".gz"); strings.HasSuffix(name, extension) && len(extension) > len(longest) {
				format, longest = export.Name, extension
			}
		}
	}
	return format
}

// refuseOverwrite keeps an output from replacing a file that the user named, a symbol file in a folder, or one that was used.
func (c *rootCommand) refuseOverwrite(output string, p *profile.Profile) error {
	target, err := os.Stat(output)
	if err == nil && target.IsDir() {
		return usageErrorf("%s is a folder: give -o the name of a file", output)
	}
	if err != nil || !target.Mode().IsRegular() {
		return nil
	}
	paths := append([]string{p.Source.Name}, c.named...)
	for _, module := range modulesWithBaseline(p) {
		paths = append(paths, module.Report.Files...)
	}
	paths = append(paths, symbolFiles(c.session)...)
	if slices.ContainsFunc(paths, func(path string) bool { return os.SameFile(c.statInput(path), target) }) {
		return usageErrorf("%s is an input, and inputs are never changed: choose another output", output)
	}
	return nil
}

func symbolFiles(session *symbolicate.Session) (names []string) {
	for _, file := range session.Files() {
		if file.Kind == symbolicate.KindSymbols {
			names = append(names, file.Name)
		}
	}
	return names
}
