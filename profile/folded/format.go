// Package folded reads and writes folded stacks, the input of flamegraph.pl and its kin:
// a line for each stack, with its frames root first between semicolons, then a space and a count.
package folded

import "github.com/symdrop/symdrop/profile"

// Format reads folded stacks.
var Format = profile.Format{Name: "folded stacks file", Sniff: sniff, Read: read}

// Export writes the default metric as folded stacks, with all threads together.
var Export = profile.Export{
	Name:       "folded",
	Extensions: extensions,
	MediaType:  "text/plain; charset=utf-8",
	Write:      write,
}

var extensions = []string{".folded", ".collapsed"}

// noStack is the only frame of samples that have none, since a line needs one.
const noStack = "(no stack)"
