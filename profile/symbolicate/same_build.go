package symbolicate

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
)

// groupByBuild sorts objects into builds. With strangers, which do not even share a name,
// it takes evidence to put two together; otherwise it takes evidence to part them.
func (s *Session) groupByBuild(objects []*object, strangers bool) [][]*object {
	// Those with ids found the groups, so that a file with none cannot bridge two.
	objects = slices.Clone(objects)
	slices.SortStableFunc(objects, func(a, b *object) int { return min(len(b.IDs), 1) - min(len(a.IDs), 1) })
	var builds [][]*object
	// Files with debug ids of different keys are different builds. That spares comparing each
	// of a symbol store's thousands of builds with all the others.
	keys, allHaveDebugIDs := map[string]bool{}, true
	for _, o := range objects {
		allHaveDebugIDs = allHaveDebugIDs && slices.ContainsFunc(o.IDs, func(id symtab.ID) bool { return !symtab.ID{Debug: id.Debug}.IsZero() })
		var own []string
		for _, id := range o.IDs {
			own = append(own, idKeys(id)...)
		}
		home := -1
		if !allHaveDebugIDs || slices.ContainsFunc(own, func(key string) bool { return keys[key] }) {
			home = slices.IndexFunc(builds, func(build []*object) bool { return s.belongsTo(o, build, strangers) })
		}
		for _, key := range own {
			keys[key] = true
		}
		if home < 0 {
			builds = append(builds, []*object{o})
		} else {
			builds[home] = append(builds[home], o)
		}
	}
	return builds
}

func (s *Session) belongsTo(o *object, build []*object, strangers bool) bool {
	if strangers && !shareName(o, build[0]) && o.compareID(build[0].IDs...) != same {
		return false
	}
	return !s.anyIs(different, o, build)
}

func shareName(a, b *object) bool {
	return slices.ContainsFunc(a.Names, func(name string) bool { return slices.Contains(b.Names, name) })
}

func (s *Session) anyIs(wanted verdict, o *object, others []*object) bool {
	return slices.ContainsFunc(others, func(other *object) bool { return s.compareBuilds(o, other) == wanted })
}

func (s *Session) compareBuilds(a, b *object) verdict {
	if a.Arch != "" && b.Arch != "" && a.Arch != b.Arch {
		return different
	}
	if byID := a.compareID(b.IDs...); byID != undecided {
		return byID
	}
	if a.linksTo(b) || b.linksTo(a) {
		return same
	}
	if a.Link.Name == b.File.Base() && a.Link.Name != a.File.Base() || b.Link.Name == a.File.Base() && b.Link.Name != b.File.Base() {
		return different
	}
	// The poorer file is read first: if it lists no function, as a size listing, the other need not be.
	poorer := a
	if b.Detail < a.Detail {
		poorer = b
	}
	if index, _ := s.open(poorer).Symbols(); index.Len() == 0 { // Damage is among the table's notes.
		return undecided
	}
	pair := s.combine([]*object{a, b})
	return compareStarts(pair.functionStarts(pair.parts[0]), pair.functionStarts(pair.parts[1]))
}

// functionStarts leaves out stubs and nameless functions, which only some kinds of file list.
func (c *combined) functionStarts(part *openTable) []uint64 {
	index, _ := part.Symbols() // Damage is among the part's notes.
	var starts []uint64
	for symbol := range index.All() {
		if symbol.Kind != symtab.Label && symbol.Name != "" && !strings.HasSuffix(symbol.Name, "@plt") {
			starts = append(starts, symbol.Start+c.shift(part))
		}
	}
	return slices.Compact(starts)
}

// compareStarts tells builds apart by where their functions start. Of two files of one build, one
// lists nearly all that the other does; of two builds, each has functions where the other has none.
func compareStarts(a, b []uint64) verdict {
	if len(a) == 0 || len(b) == 0 {
		return undecided
	}
	common := 0
	for _, start := range a {
		if _, found := slices.BinarySearch(b, start); found {
			common++
		}
	}
	const oddOneIn = 50
	if (min(len(a), len(b))-common)*oddOneIn <= common {
		return same
	}
	return different
}
