package analyze

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/resolve"
	"github.com/symdrop/symdrop/symtab"
)

// An Address is a 64-bit address. In JSON it is a hex string, since numbers round above 2^53.
type Address uint64

// MarshalText implements encoding.TextMarshaler.
func (a Address) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%#x", uint64(a)), nil }

// A Query picks symbols. What is empty or zero picks all.
type Query struct {
	// Module is a module's name or path.
	Module string
	// Kinds holds any of "module", "public", "private" and "label".
	Kinds []string
	// Text is looked for in the name shown and in the linkage name, whatever its case.
	Text string
	// From and To pick the symbols that overlap [From, To).
	From, To uint64
	// Note, if set, is told of damage and doubts that the listing meets and the module's report lacks.
	Note func(message string)
}

// A Symbol is a module, function or label. Its addresses are the process's where the
// profile tells them, and otherwise link-time ones.
type Symbol struct {
	Module  string  `json:"module"`
	Kind    string  `json:"kind"`
	Name    string  `json:"name"`
	Linkage string  `json:"linkage"`
	Start   Address `json:"start"`
	End     Address `json:"end"`
}

func (q Query) picks(s Symbol) bool {
	text := strings.ToLower(q.Text)
	return q.picksRange(s) && (strings.Contains(strings.ToLower(s.Name), text) || strings.Contains(strings.ToLower(s.Linkage), text))
}

func (q Query) picksRange(s Symbol) bool {
	return (len(q.Kinds) == 0 || slices.Contains(q.Kinds, s.Kind)) &&
		(uint64(s.End) > q.From || uint64(s.Start) >= q.From) && (q.To == 0 || uint64(s.Start) < q.To)
}

// Symbols yields the modules that q picks by start, each followed by its symbols by address.
// It calls list for a module only when it comes to it.
func Symbols(p *profile.Profile, q Query, list func(profile.ModuleID) resolve.Listing) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for _, id := range modulesByStart(p) {
			module := p.Modules[id]
			if q.Module != "" && q.Module != module.Name && q.Module != module.Path {
				continue
			}
			own := Symbol{Module: module.Name, Kind: "module", Name: module.Name, Linkage: module.Path,
				Start: Address(module.Start), End: Address(module.End)}
			if q.picks(own) && !yield(own) {
				return
			}
			if slices.Equal(q.Kinds, []string{"module"}) {
				continue
			}
			for symbol := range q.symbolsOf(module, list(id)) {
				if !yield(symbol) {
					return
				}
			}
		}
	}
}

func (q Query) symbolsOf(module profile.Module, listing resolve.Listing) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for _, note := range listing.Notes {
			if q.Note != nil && !slices.Contains(module.Report.Notes, note) {
				q.Note(note)
			}
		}
		for entry := range listing.Symbols {
			symbol := Symbol{Module: module.Name, Kind: entry.Kind.String(), Linkage: entry.Name,
				Start: Address(entry.Start + listing.Slide), End: Address(entry.Start + entry.Size + listing.Slide)}
			if entry.Kind == symtab.Weak {
				symbol.Kind = symtab.Public.String()
			}
			if entry.Name == "" || !q.picksRange(symbol) {
				continue
			}
			if symbol.Name = symtab.Demangle(entry.Name); q.picks(symbol) && !yield(symbol) {
				return
			}
		}
	}
}
