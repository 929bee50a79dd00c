package main

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
)

// queries holds the root command's flags that print something in place of writing a profile.
type queries struct {
	dumpLibs, dumpSyms, json bool
	lookups                  []string
	addresses                []uint64

	all          bool
	filter       symbolicate.Query
	addressRange string
}

var symbolKinds = []string{"module", "public", "private", "label"}

func (q *queries) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&q.dumpLibs, "dump-libs", false, "list the modules and the files chosen for them")
	flags.BoolVar(&q.dumpSyms, "dump-syms", false, "list the profile's addresses with their symbols")
	flags.StringArrayVarP(&q.lookups, "lookup", "l", nil, "tell what is at the process address `ADDR` (repeatable)")
	flags.BoolVar(&q.json, "json", false, "print --dump-libs, --dump-syms and -l as JSON")
	flags.BoolVar(&q.all, "all", false, "with --dump-syms: list every symbol of the modules, sampled or not")
	flags.StringVar(&q.filter.Module, "module", "", "like --all, but only the module `NAME`")
	flags.StringSliceVar(&q.filter.Kinds, "kind", nil, "like --all, but only these `KINDS`: "+strings.Join(symbolKinds, ","))
	flags.StringVar(&q.filter.Text, "match", "", "like --all, but only names that hold `TEXT`")
	flags.StringVar(&q.addressRange, "range", "", "like --all, but only the addresses `FROM-TO`")
}

func (q *queries) asked() bool { return q.dumpLibs || q.dumpSyms || len(q.lookups) > 0 }

func (q *queries) check() error {
	for _, text := range q.lookups {
		addr, err := parseAddress(text)
		if err != nil {
			return usageErrorf("-l: %w", err)
		}
		q.addresses = append(q.addresses, addr)
	}
	if q.addressRange != "" {
		from, to, _ := strings.Cut(q.addressRange, "-")
		var fromOK, toOK bool
		q.filter.From, fromOK = input.Hex(from)
		if q.filter.To, toOK = input.Hex(to); !fromOK || !toOK {
			return usageErrorf("--range %s: give two hex addresses, as in 0x1000-0x2000", q.addressRange)
		}
	}
	for _, kind := range q.filter.Kinds {
		if !slices.Contains(symbolKinds, kind) {
			return usageErrorf("--kind %s: choose from %s", kind, strings.Join(symbolKinds, ", "))
		}
	}
	q.all = q.all || q.filter.Module != "" || len(q.filter.Kinds) > 0 || q.filter.Text != "" || q.addressRange != ""
	switch {
	case q.all && !q.dumpSyms:
		return usageErrorf("--all, --module, --kind, --match and --range go with --dump-syms")
	case q.json && !q.asked():
		return usageErrorf("--json goes with --dump-libs, --dump-syms or -l; for a ranking, use `symdrop top --json`")
	}
	return nil
}

func parseAddress(text string) (uint64, error) {
	addr, ok := input.Hex(strings.TrimSpace(text))
	if !ok {
		return 0, fmt.Errorf("%.40q is not an address: give up to 16 hex digits, as in 0x1d5d", text)
	}
	return addr, nil
}

func (q *queries) answer(cmd *cobra.Command, result *symbolicate.Result) error {
	w := bufio.NewWriter(cmd.OutOrStdout())
	q.filter.Note = func(note string) { sayf(cmd, "%s", note) }
	if q.dumpLibs {
		printEach(w, q.json, result.ModuleReports(), describeModule)
	}
	// Symbol files alone have no sampled addresses, so all their symbols are meant.
	if q.dumpSyms && (q.all || result.Source.ReaderAt == nil) {
		printEach(w, q.json, slices.Collect(result.Symbols(q.filter)), func(s symbolicate.Symbol) string {
			return fmt.Sprintf("0x%08x %s (in %s) %s, %d bytes", uint64(s.Start), s.Name, s.Module, s.Kind, s.End-s.Start)
		})
	} else if q.dumpSyms {
		printEach(w, q.json, result.Places(), func(place symbolicate.Place) string {
			return fmt.Sprintf("0x%08x %s", uint64(place.Address), symbolOf(place))
		})
	}
	for _, addr := range q.addresses {
		places, err := result.At(addr)
		if err != nil {
			return err
		}
		reportGuessesAt(cmd, result, places)
		printEach(w, q.json, places, describePlace)
		if len(places) == 0 && !q.json {
			fmt.Fprintf(w, "Address 0x%08x not found in a library\n", addr)
		}
	}
	return w.Flush()
}

// printEach prints items as one JSON array or one to a line. w keeps any error until it is flushed.
func printEach[T any](w *bufio.Writer, asJSON bool, items []T, line func(T) string) {
	if asJSON {
		_ = printJSON(w, items)
		return
	}
	for _, item := range items {
		fmt.Fprintln(w, printable(line(item)))
	}
}

func symbolOf(place symbolicate.Place) string {
	name := "Unknown"
	if len(place.Frames) > 0 {
		name = place.Frames[0].Function
	}
	return fmt.Sprintf("%s (in %s)", name, place.Path)
}

func describePlace(place symbolicate.Place) string {
	line := fmt.Sprintf("Address 0x%08x maps to symbol '%s'", uint64(place.Address), symbolOf(place))
	if n := len(place.Frames); n > 0 {
		line += marksOf(place.Frames[n-1].Also, false) // A guess is told on stderr.
	}
	if place.Label != "" {
		line += fmt.Sprintf(" at +%#x, %s", place.Offset, place.Label)
	}
	return line
}

func describeModule(m symbolicate.ModuleReport) string {
	local := fmt.Sprintf("(%s)", m.Status)
	if len(m.Files) > 0 {
		local = m.Files[0]
	} else if m.Status == profile.Matched {
		local = "(built-in)"
	}
	if m.NeedsDebugFile {
		local += " (needs its debug file)"
	}
	return fmt.Sprintf("0x%08x-0x%08x 0x%08x %s %s", uint64(m.Start), uint64(m.End), uint64(m.Offset), cmp.Or(m.Path, m.Name), local)
}
