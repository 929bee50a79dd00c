package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile"
)

func registerStrict(cmd *cobra.Command, strict *bool) {
	cmd.Flags().BoolVar(strict, "strict", false, "exit 3 if a module with samples is missing, mismatched or ambiguous")
}

// checkStrict fails when a module with samples has no symbols that may be used.
func checkStrict(profiles ...*profile.Profile) (err error) {
	for _, p := range profiles {
		var lacking []string
		for _, module := range sampledModules(p) {
			if module.LacksSymbols() {
				lacking = append(lacking, fmt.Sprintf("%s (%s)", module.Name, module.Report.Status))
			}
		}
		if len(lacking) > 0 {
			err = errors.Join(err, exitError{exitCheck, fmt.Errorf("--strict: %s has no usable symbols for %s", p.Source.Name, strings.Join(lacking, ", "))})
		}
	}
	return err
}
