package main

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/disasm"
)

type annotateCommand struct {
	inputs
	filter    symbolicate.Filter
	json, all bool
}

func newAnnotateCommand() *cobra.Command {
	var c annotateCommand
	cmd := &cobra.Command{
		Use:   "annotate [flags] FUNCTION-RE FILE|DIR...",
		Short: "List the instructions of matching functions, with their samples and source lines",
		Example: `  symdrop annotate '^crunch' perf.data build/
  symdrop annotate '^main$' app app.debug      with no profile, just the code`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("give a regular expression for the function's name, then the profile, the binary and its debug file")
			}
			return nil
		},
		RunE: c.run,
	}
	c.register(cmd)
	c.registerMerge()
	registerFilter(cmd, &c.filter)
	cmd.Flags().StringVar(&c.metric, "metric", "", "weigh samples by the metric `NAME`")
	cmd.Flags().BoolVar(&c.all, "all", false, "also list the matching functions that have no samples")
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	return cmd
}

func (c *annotateCommand) run(cmd *cobra.Command, args []string) error {
	wanted := args[0]
	result, err := c.resolve(args[1:], true)
	if err != nil {
		return err
	}
	if result, err = result.Narrow(c.filter); err != nil {
		return usageErrorf("%w", err)
	}
	// A name pasted from a ranking need not be a valid pattern, as with operator[].
	pattern, patternErr := regexp.Compile(wanted)
	names := map[string]bool{}
	options := symbolicate.AnnotateOptions{Decoder: disasm.For, Unsampled: c.all, Match: func(name string) bool {
		names[name] = true
		return name == wanted || patternErr == nil && pattern.MatchString(name)
	}}
	functions := result.Annotate(options)
	if len(functions) == 0 && !c.all {
		options.Unsampled = true
		functions = result.Annotate(options)
	}
	switch {
	case len(functions) == 0 && patternErr != nil:
		return usageErrorf("%s is neither a function's name nor a regular expression: %w", wanted, patternErr)
	case len(functions) == 0:
		return fmt.Errorf("no function matches %s. %s", wanted, suggestNames(wanted, slices.Sorted(maps.Keys(names))))
	}

	problems := problemsOf(functions)
	if !slices.ContainsFunc(functions, func(f symbolicate.Annotation) bool { return len(f.Instructions) > 0 }) {
		return errors.New(strings.Join(problems, "\n"))
	}
	for _, problem := range problems {
		sayf(cmd, "%s", problem)
	}
	w := bufio.NewWriter(cmd.OutOrStdout())
	if c.json {
		err = printJSON(w, functions)
	} else {
		printAnnotations(w, result.Profile, functions)
	}
	return errors.Join(err, w.Flush())
}

// problemsOf tells each problem once, with the functions that have it.
func problemsOf(functions []symbolicate.Annotation) (problems []string) {
	having := map[string][]string{}
	for _, f := range functions {
		if f.Problem == "" {
			continue
		}
		if having[f.Problem] == nil {
			problems = append(problems, f.Problem)
		}
		having[f.Problem] = append(having[f.Problem], f.Function)
	}
	for i, problem := range problems {
		subject := having[problem][0]
		if others := len(having[problem]) - 1; others > 0 {
			subject += " and " + plural(others, "other function")
		}
		problems[i] = subject + ": " + problem
	}
	return problems
}

// suggestNames lists the names that hold something most like a pattern's letters and digits.
func suggestNames(pattern string, names []string) string {
	const mostSuggested, longest = 5, 40
	wanted := strings.ToLower(regexp.MustCompile(`\\[a-zA-Z]|[^\w:]`).ReplaceAllString(pattern, ""))
	wanted = wanted[:min(len(wanted), longest)]
	var near []string
	least := (len(wanted) + 1) / 3
	for _, name := range names {
		bare, _, _ := strings.Cut(name, "(")
		if edits := editsWithin(wanted, strings.ToLower(bare)); edits < least {
			near, least = []string{name}, edits
		} else if edits == least {
			near = append(near, name)
		}
	}
	if len(near) == 0 || wanted == "" {
		return "`symdrop top` lists those with samples."
	}
	slices.SortStableFunc(near, func(a, b string) int { return len(a) - len(b) })
	return "These are near:\n  " + strings.Join(firstRows(near, mostSuggested), "\n  ")
}

// editsWithin returns the least edit distance between word and any part of text.
func editsWithin(word, text string) int {
	distances := make([]int, len(word)+1)
	for i := range distances {
		distances[i] = i
	}
	least := len(word)
	for _, letter := range []byte(text) {
		diagonal := 0
		for i := range len(word) {
			if word[i] != letter {
				diagonal++
			}
			diagonal, distances[i+1] = distances[i+1], min(diagonal, distances[i+1]+1, distances[i]+1)
		}
		least = min(least, distances[len(word)])
	}
	return least
}
