package main

import (
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/standin"
)

// asCommand drops the program's name from its arguments, unless that is a tool's name, which becomes the command.
func asCommand(argv []string) []string {
	if tool, ok := standin.Named(argv[0]); ok {
		return append([]string{tool.Name}, argv[1:]...)
	}
	return argv[1:]
}

// runStandIn runs the tool that the first argument names, if it names one. The tools have their own rules for
// flags, messages and exit codes, so cobra never sees their arguments.
func runStandIn(args []string, stdin io.Reader, stdout, stderr io.Writer) (code int, ran bool) {
	for _, tool := range standin.Tools {
		if len(args) > 0 && args[0] == tool.Name {
			host := standin.Host{
				Stdin: stdin, Stdout: guardTerminal(stdout), Stderr: guardTerminal(stderr),
				Open: regularFile, Version: version(debug.ReadBuildInfo()),
			}
			return tool.Run(host, args[1:]), true
		}
	}
	return 0, false
}

// listStandIns puts the tools in the help. cobra reaches one only when a flag comes before its name.
func listStandIns(root *cobra.Command) {
	for _, tool := range standin.Tools {
		root.AddCommand(&cobra.Command{
			Use: tool.Name, Short: tool.Summary, DisableFlagParsing: true,
			Long: tool.Summary + ".\nFor its flags, run: symdrop " + tool.Name + " --help",
			RunE: func(*cobra.Command, []string) error { return usageErrorf("put %s before all flags", tool.Name) },
		})
	}
}
