package symbolicate

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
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

// Symbols yields the modules by start, each followed by its symbols by address.
// It opens a module's files only when it comes to them.
func (r *Result) Symbols(q Query) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for _, id := range r.modulesByStart() {
			module := r.Modules[id]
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
			for symbol := range r.resolver.symbolsOf(id, q) {
				if !yield(symbol) {
					return
				}
			}
		}
	}
}

func (r *resolver) symbolsOf(id profile.ModuleID, q Query) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		tables, slide := r.tablesOf(id)
		entries := entriesOf(tables)
		if b := r.bindings[id]; b != nil && q.Note != nil {
			for _, note := range b.allNotes() {
				if !slices.Contains(r.P.Modules[id].Report.Notes, note) {
					q.Note(note)
				}
			}
		}
		for entry := range entries {
			symbol := Symbol{Module: r.P.Modules[id].Name, Kind: entry.Kind.String(), Linkage: entry.Name,
				Start: Address(entry.Start + slide), End: Address(entry.Start + entry.Size + slide)}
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

// entriesOf reads the tables' symbols, and returns them by address.
func entriesOf(tables []symtab.Table) iter.Seq[symtab.Symbol] {
	var all []symtab.Symbol
	for _, table := range tables {
		index, _ := guard(table.Symbols) // Damage is among the table's notes.
		if index == nil {
			continue
		}
		if len(tables) == 1 {
			return index.All()
		}
		all = slices.AppendSeq(all, index.All())
	}
	slices.SortStableFunc(all, func(a, b symtab.Symbol) int { return cmp.Compare(a.Start, b.Start) })
	return slices.Values(all)
}

// tablesOf returns a module's tables, and what to add to their addresses to get the process's.
func (r *resolver) tablesOf(id profile.ModuleID) (tables []symtab.Table, slide uint64) {
	for _, p := range r.placements {
		if p.module == id {
			tables = append(tables, p.Table)
		}
	}
	if len(tables) > 0 {
		return tables, 0
	}
	b := r.bindingOf(id)
	if b == nil {
		return nil, 0
	}
	return []symtab.Table{b.table}, b.slideIn(mappingsOf(r.P, id))
}

func (b *binding) slideIn(mappings []profile.Mapping) uint64 {
	if b.hasSlide {
		return b.slide
	}
	for _, mapping := range mappings {
		origin := mapping.Start - mapping.Offset
		switch mapping.Kind {
		case profile.RelativeAddress:
			return origin - b.base
		case profile.LinkAddress:
			return origin
		}
		for _, segment := range b.segments {
			if segment.Executable && mapsCode(mapping) {
				return origin + segment.Offset - segment.Address
			}
		}
	}
	return 0
}
