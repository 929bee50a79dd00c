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

// isDefined reports whether a plain name at an address is that of a function of its own.
func (b *batch) isDefined(start uint64, name string) bool {
	switch {
	case b.file.Folding == FoldedInUnit:
		return b.definedInUnit[namedStart{start, name}]
	case b.file.Folding == NoAliases || !b.file.HasLines() || b.definedInUnit[namedStart{start, name}]:
		return true
	case b.definitions == nil:
		b.readDefinitions()
	}
	return b.definitions[name]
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
	var e entry
	for b := u.entries(); b.Left() > 0; u.skipData(&b, roleClass) {
		if u.readEntry(&b, &e) && e.role == roleFunction && e.has(atName) && !e.has(atDeclaration) && !e.has(atLinkageName) {
			names[u.text(e.get(atName))] = true
		}
	}
	return names
}
