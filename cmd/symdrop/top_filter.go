package main

import (
	"errors"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile/symbolicate"
)

// A patternFlag is a regular expression. Given more than once, it matches what any of its values does.
type patternFlag struct{ pattern **symbolicate.Pattern }

func (patternFlag) String() string { return "" }

func (patternFlag) Type() string { return "pattern" }

// Set makes a pattern that must match the whole of a number, so that thread 12 is not also thread 123.
func (f patternFlag) Set(text string) error {
	if text == "" {
		return errors.New("the pattern is empty")
	}
	if _, err := regexp.Compile(text); err != nil {
		return err
	}
	if earlier := *f.pattern; earlier != nil {
		text = earlier.Text + "|" + text
	}
	part, err := regexp.Compile(text)
	if err != nil {
		return err
	}
	part.Longest()
	*f.pattern = &symbolicate.Pattern{Text: text, Matches: func(name string) bool {
		if strings.Trim(name, "0123456789") == "" {
			return part.FindString(name) == name
		}
		// A name may be pasted as it is, though one like "pool (1)" reads otherwise as a pattern.
		return name == text || part.MatchString(name)
	}}
	return nil
}

func registerFilter(cmd *cobra.Command, filter *symbolicate.Filter) {
	flags := cmd.Flags()
	flags.Var(patternFlag{&filter.Thread}, "thread", "count only the threads whose name or id matches `PATTERN` (repeatable)")
	flags.Var(patternFlag{&filter.Process}, "process", "count only the processes whose name or id matches `PATTERN` (repeatable)")
	flags.StringVar(&filter.Time, "time", "", "count only the samples in `FROM-TO`, in seconds since the first")
}

func (c *topCommand) registerFilters() {
	registerFilter(c.cmd, &c.options.Filter)
	c.cmd.Flags().Var(patternFlag{&c.options.Mine}, "mine", "give each sample to its innermost frame whose module or source path matches `PATTERN` (repeatable)")
}
