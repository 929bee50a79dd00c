package main

import "github.com/spf13/cobra"

func newIndexCommand() *cobra.Command { return &cobra.Command{Use: "index"} }
