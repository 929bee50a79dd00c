// Command symdrop resolves the addresses in profiles and crash reports with symbols kept elsewhere.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

// The exit codes besides 0.
const (
	exitFailed = 1
	exitUsage  = 2
	exitCheck  = 3
)

type exitError struct {
	code int
	error
}

func usageErrorf(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

func main() {
	os.Exit(run(asCommand(hostArguments()), os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if code, ran := runStandIn(args, stdin, stdout, stderr); ran {
		return code
	}
	root := newRootCommand()
	root.AddCommand(newTopCommand(), newAnnotateCommand(), newLookupCommand(), newInspectCommand(), newIndexCommand(), newPackCommand(), newServeCommand())
	listStandIns(root)
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	root.SetIn(stdin)
	root.SetOut(guardTerminal(stdout))
	root.SetErr(stderr)
	root.SilenceErrors, root.SilenceUsage = true, true

	// Whatever fails before a command starts is a fault in its flags or arguments.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	code := exitFailed
	if exit, ok := errors.AsType[exitError](err); ok {
		code = exit.code
	} else if !started {
		code = exitUsage
	}
	sayf(root, "%v", err)
	if code == exitUsage {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return code
}

func needFiles(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("give a profile or crash report, and the files or folders that hold its symbols")
	}
	return nil
}
