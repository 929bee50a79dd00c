// Package live makes tables of process addresses from what a running process said of its modules:
// the symbols that it listed itself, or the anchors that place the symbols of a file.
package live

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// Table returns the table of a module that has Live set, or nil if nothing names its code.
// files are the tables of the module's files, richest first.
func Table(module profile.Module, files []symtab.Table, note func(string)) symtab.Table {
	if !module.Live.Listed {
		return placer{LiveSymbols: module.Live, start: module.Start, limit: module.End}.place(files, note)
	}
	for _, message := range module.Live.Notes {
		note(message)
	}
	t := newTable(builderOf(module.Live.Functions))
	t.labels = builderOf(module.Live.Labels).Build(symtab.Layout{})
	return t
}

func builderOf(symbols []symtab.Symbol) *symtab.IndexBuilder {
	var builder symtab.IndexBuilder
	for _, s := range symbols {
		builder.Add([]byte(s.Name), s.Start, s.Size, s.Kind)
	}
	return &builder
}
