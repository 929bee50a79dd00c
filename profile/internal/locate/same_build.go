package locate

import (
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/symtab"
)

// groupByBuild sorts objects into builds. Objects that share a name go together unless something parts
// them. With strangers set they need not share one, and then it takes a name or an id to join them.
func (l *Locator) groupByBuild(objects []*catalog.Object, strangers bool) [][]*catalog.Object {
	// Objects with ids start the groups, so that a file with no id cannot join two builds into one.
	objects = slices.Clone(objects)
	sort.SliceStable(objects, func(i, j int) bool { return min(len(objects[i].IDs), 1) > min(len(objects[j].IDs), 1) })
	var builds [][]*catalog.Object
	// Files with debug ids of different keys are different builds. That spares comparing each
	// of a symbol store's thousands of builds with all the others.
	keys, allHaveDebugIDs := map[string]bool{}, true
	for _, o := range objects {
		allHaveDebugIDs = allHaveDebugIDs && slices.ContainsFunc(o.IDs, func(id symtab.ID) bool { return !symtab.ID{Debug: id.Debug}.IsZero() })
		var own []string
		for _, id := range o.IDs {
			own = append(own, catalog.IDKeys(id)...)
		}
		home := -1
		if !allHaveDebugIDs || slices.ContainsFunc(own, func(key string) bool { return keys[key] }) {
			home = slices.IndexFunc(builds, func(build []*catalog.Object) bool { return l.belongsTo(o, build, strangers) })
		}
		for _, key := range own {
			keys[key] = true
		}
		if home < 0 {
			builds = append(builds, []*catalog.Object{o})
		} else {
			builds[home] = append(builds[home], o)
		}
	}
	return builds
}

func (l *Locator) belongsTo(o *catalog.Object, build []*catalog.Object, strangers bool) bool {
	if strangers && !shareName(o, build[0]) && o.CompareID(build[0].IDs...) != catalog.Same {
		return false
	}
	return !l.AnyIs(catalog.Different, o, build)
}

func shareName(a, b *catalog.Object) bool {
	return slices.ContainsFunc(a.Names, func(name string) bool { return slices.Contains(b.Names, name) })
}

// AnyIs reports whether comparing o with one of others gives the wanted verdict.
func (l *Locator) AnyIs(wanted catalog.Verdict, o *catalog.Object, others []*catalog.Object) bool {
	return slices.ContainsFunc(others, func(other *catalog.Object) bool { return l.compareBuilds(o, other) == wanted })
}

func (l *Locator) compareBuilds(a, b *catalog.Object) catalog.Verdict {
	if a.Arch != "" && b.Arch != "" && a.Arch != b.Arch {
		return catalog.Different
	}
	if byID := a.CompareID(b.IDs...); byID != catalog.Undecided {
		return byID
	}
	if a.LinksTo(b) || b.LinksTo(a) {
		return catalog.Same
	}
	if a.Link.Name == b.File.Base() && a.Link.Name != a.File.Base() || b.Link.Name == a.File.Base() && b.Link.Name != b.File.Base() {
		return catalog.Different
	}
	// The poorer file is read first: if it lists no function, as a size listing, the other need not be.
	poorer := a
	if b.Detail < a.Detail {
		poorer = b
	}
	if index, _ := l.open(poorer).Symbols(); index.Len() == 0 { // Damage is among the table's notes.
		return catalog.Undecided
	}
	pair := l.Table(a, b)
	return compareStarts(pair.functionStarts(l.open(a)), pair.functionStarts(l.open(b)))
}

// functionStarts leaves out stubs and nameless functions, which only some kinds of file list.
func (t *Table) functionStarts(part *openTable) []uint64 {
	index, _ := part.Symbols() // Damage is among the part's notes.
	var starts []uint64
	for symbol := range index.All() {
		if symbol.Kind != symtab.Label && symbol.Name != "" && !strings.HasSuffix(symbol.Name, "@plt") {
			starts = append(starts, symbol.Start+t.shift(part))
		}
	}
	return slices.Compact(starts)
}

// compareStarts tells builds apart by where their functions start. Of two files of one build, one
// lists nearly all that the other does; of two builds, each has functions where the other has none.
func compareStarts(a, b []uint64) catalog.Verdict {
	if len(a) == 0 || len(b) == 0 {
		return catalog.Undecided
	}
	common := 0
	for _, start := range a {
		if _, found := slices.BinarySearch(b, start); found {
			common++
		}
	}
	const oddOneIn = 50
	if (min(len(a), len(b))-common)*oddOneIn <= common {
		return catalog.Same
	}
	return catalog.Different
}
