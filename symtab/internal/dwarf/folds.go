package dwarf

import (
	"slices"

	"github.com/symdrop/symdrop/symtab/internal/folds"
)

// A Folding says how a plain name that shares a function's address is shown to be another function, and no alias.
type Folding uint8

// The ways to tell.
const (
	// FoldedInUnit is for a linker that folds nothing. Only the compiler can have, within one unit.
	FoldedInUnit Folding = iota
	// FoldedAnywhere is for a linker that can fold: the name is a function if any unit defines it.
	FoldedAnywhere
	// NoAliases is for a platform on which C has no aliases, so that the symbols decide alone.
	NoAliases
)

type namedStart struct {
	start uint64
	name  string
}

// noteFoldsIn looks, while a unit is loaded, for the definitions of the other names at its addresses.
func (b *batch) noteFoldsIn(u *unit) {
	if b.file.Folding == NoAliases || u.body == nil {
		return
	}
	var defined map[string]bool
	last := ^uint64(0)
	for _, i := range b.positions {
		start := b.locations[i].Start
		if start == last {
			continue
		}
		last = start
		for _, name := range slices.DeleteFunc(folds.NamesAt(b.code.symbols, start), folds.IsMangled) {
			if defined == nil {
				defined = u.addDefinitions(map[string]bool{})
			}
			b.definedInUnit[namedStart{start, name}] = defined[name]
		}
	}
}

// evidence tells whether a plain name at an address is that of a function of its own.
func (b *batch) evidence(start uint64, name string) folds.Evidence {
	switch {
	case b.definedInUnit[namedStart{start, name}]:
		return folds.Defined
	case b.file.Folding == FoldedInUnit:
		return folds.Alias
	case b.file.Folding == NoAliases || !b.file.HasLines():
		return folds.Unknown
	case b.definitions == nil:
		b.readDefinitions()
	}
	isDescribed := func(name string) bool { return b.definitions[name] || folds.IsMangled(name) }
	switch {
	case b.definitions[name]:
		return folds.Defined
	case slices.ContainsFunc(folds.NamesAt(b.code.symbols, start), isDescribed):
		return folds.Alias
	}
	// The code has no entry under any name, as with -gline-tables-only.
	return folds.Unknown
}

// readDefinitions visits every unit, since one whose only function was folded away covers no address.
func (t *table) readDefinitions() {
	t.definitions = map[string]bool{}
	for position := 0; t.spend(1); position++ {
		offset, more := t.main.unitStart(position)
		if !more {
			break
		}
		t.main.sections[secInfo].passed(offset)
		if u := t.main.unitAt(offset); u != nil {
			if u = t.withEntries(u); u.load(&t.spare) {
				u.addDefinitions(t.definitions)
				u.unload()
			}
		}
	}
}

// addDefinitions adds the plain names of the functions that a loaded unit defines, with or without code.
func (u *unit) addDefinitions(names map[string]bool) map[string]bool {
	if u.root.get(atLanguage).number == languageAssembler {
		return names // An assembler describes every alias as a function.
	}
	var e entry
	for b := u.entries(); b.Left() > 0; u.skipData(&b, roleClass) {
		if u.readEntry(&b, &e) && e.role == roleFunction && e.has(atName) && !e.has(atDeclaration) && !e.has(atLinkageName) {
			names[u.text(e.get(atName))] = true
		}
	}
	return names
}
