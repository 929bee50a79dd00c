package main

import "github.com/spf13/cobra"

func (*serveCommand) run(*cobra.Command, []string) error {
	return usageErrorf("serve needs the native build: go install github.com/symdrop/symdrop/cmd/symdrop@latest. " +
		`For one that serves the page too, run "npm install", then "go install ./cmd/symdrop" in a clone`)
}
