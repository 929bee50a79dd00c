package locate

import (
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
)

// An openTable is one object's table. It turns faults into notes, and remembers its answers.
type openTable struct {
	object  *catalog.Object
	table   symtab.Table
	layout  symtab.Layout
	answers answerCache
	notes   []string
	// unreadable is set when the file gave no table at all.
	unreadable bool

	// searches are the companion files that the table has asked for. Its answers hold only
	// for a set of files in which each search has the same result.
	searches []companionSearch
	// user is the Locator that last used the table, and supplied counts the host's objects at that time.
	user     *Locator
	supplied int
}

type companionSearch struct {
	name  string
	id    symtab.ID
	found []*catalog.Object
}

// open returns an object's table from the cache, or opens it anew if other files could change its answers.
func (l *Locator) open(o *catalog.Object) *openTable {
	t, supplied := l.cache[o], l.Files.Supplied.Len()
	if t != nil && (t.user == l && t.supplied == supplied || l.mayReuse(t)) {
		t.user, t.supplied = l, supplied
		return t
	}
	t = &openTable{object: o, user: l, supplied: supplied}
	l.cache[o] = t
	_, err := guard.Call(func() (_ any, err error) {
		if t.table, err = l.Files.Open(o, t); t.table != nil {
			t.layout = t.table.Layout()
		}
		return nil, err
	})
	if t.unreadable = t.table == nil; t.unreadable {
		t.table = new(symtab.Index)
	}
	t.noteDamage(err)
	return t
}

func (l *Locator) mayReuse(t *openTable) bool {
	// A stripped file's doubts about its names do not hold once a richer file answers in its place.
	if t.object.Detail == symtab.Exports && len(t.notes) > 0 && (t.user.Files != l.Files || t.supplied != l.Files.Supplied.Len()) {
		return false
	}
	return !slices.ContainsFunc(t.searches, func(s companionSearch) bool { return !slices.Equal(s.found, l.companions(s.name, s.id)) })
}

// companions finds a companion file among the user's or else the host's, and records the need for the latter.
func (l *Locator) companions(name string, id symtab.ID) []*catalog.Object {
	search := func(in catalog.Objects) []*catalog.Object {
		if id.IsZero() {
			return in.InFiles(name)
		}
		return in.WithID(id)
	}
	found := search(l.Files.Given)
	if len(found) == 0 {
		have := symtab.Companion
		if found = search(l.Files.Supplied); len(found) > 0 {
			have = symtab.Lines
		}
		l.need(profile.Module{Name: build.BaseName(name), Path: name, ID: id}, have)
	}
	return found
}

// Find implements symtab.Companions.
func (t *openTable) Find(name string, id symtab.ID) []*symtab.Object {
	var found []*catalog.Object
	t.user.Exclusively(func() { found = t.user.companions(name, id) })
	t.searches = append(t.searches, companionSearch{name, id, found})
	var objects []*symtab.Object
	for _, o := range found {
		objects = append(objects, o.Object)
	}
	return objects
}

// Note implements symtab.Companions.
func (t *openTable) Note(message string) { t.notes = lists.AppendNotes(t.notes, message) }

func (t *openTable) noteDamage(err error) {
	if err != nil {
		t.user.damaged(t.object, err)
	}
	if err != nil && t.unreadable {
		t.Note(fmt.Sprintf("%s cannot be read: %v.", t.object.In.Name, err))
	} else if err != nil {
		t.Note(fmt.Sprintf("%s is damaged, so names, lines and inlined calls may be lacking: %v. Copy or make it again.", t.object.In.Name, err))
	}
}

// Lookup implements symtab.Table. The cache may share the result, which must not be changed.
func (t *openTable) Lookup(addrs []uint64) (locations []symtab.Location, err error) {
	fresh := t.answers.unknown(addrs)
	if len(fresh) > 0 {
		locations, err = guard.Call(func() ([]symtab.Location, error) { return t.table.Lookup(fresh) })
		t.noteDamage(err)
	}
	if found := locations; len(found) != len(addrs) {
		locations = make([]symtab.Location, len(addrs))
		for i, addr := range addrs {
			var known bool
			if locations[i], known = t.answers.get(addr); !known && len(found) > 0 {
				locations[i], found = found[0], found[1:]
			}
		}
	}
	// A fault may pass, as a failed read can, so its answers are not kept.
	if err == nil && len(fresh) > 0 {
		t.answers.put(addrs, locations)
	}
	return locations, err
}

// Symbols implements symtab.Table.
func (t *openTable) Symbols() (*symtab.Index, error) {
	index, err := guard.Call(t.table.Symbols)
	t.noteDamage(err)
	if index == nil {
		index = new(symtab.Index)
	}
	return index, err
}

// Boundaries implements symtab.Table.
func (t *openTable) Boundaries() ([]uint64, error) {
	bounds, err := guard.Call(t.table.Boundaries)
	t.noteDamage(err)
	return bounds, err
}

// Layout implements symtab.Table.
func (t *openTable) Layout() symtab.Layout { return t.layout }

// LookUpIn asks a table that a run-tied source placed in an address space. It returns damage as notes.
func (l *Locator) LookUpIn(source *catalog.Object, table symtab.Table, addrs []uint64) ([]symtab.Location, []string) {
	t := &openTable{object: source, table: table, user: l}
	locations, _ := t.Lookup(addrs) // Damage is among the notes.
	return locations, t.notes
}
