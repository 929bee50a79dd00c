package locate

import (
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
)

// A Match is the choice of files for one module.
type Match struct {
	Status profile.Status
	// Used is richest first. Rejected has the files of the module's name that must not be used.
	Used, Rejected []*catalog.Object
	// Chosen is set when the user picked the files, by assigning them or by giving no others for bare addresses.
	Chosen bool
	// assigned is set for the first of those two ways.
	assigned bool
	// isPartial is set when only the excerpts of another input's pack stand in for a debug file.
	isPartial bool
	// recordedPath is set when the files are those that the host found there.
	recordedPath string
	// unprovenPath is that of a file which the host found, and which is not used for want of evidence.
	unprovenPath string
	// objection is why the first of Rejected was refused, when it was not for its id.
	objection string
}

// Detail returns that of the richest file, or symtab.Companion if there is none.
func (m Match) Detail() symtab.Detail {
	if len(m.Used) == 0 {
		return symtab.Companion
	}
	return m.Used[0].Detail
}

// sureDetail is Detail without the excerpts of another input's pack, which must not keep a whole file from being used or fetched.
func (l *Locator) sureDetail(m Match) symtab.Detail {
	return Match{Used: slices.DeleteFunc(slices.Clone(m.Used), l.Files.IsStrayExcerpt)}.Detail()
}

// MatchGiven chooses among the user's files: by id, then by debug link, then by name.
func (l *Locator) MatchGiven(module profile.Module) Match {
	if refusal, ok := l.settled[keyOf(module)]; ok {
		return refusal
	}
	m := Match{Status: profile.Missing}
	if !l.wantsFiles(module) {
		return m
	}
	if module.Arch == symtab.ScriptArch {
		m = l.matchScript(module)
	} else {
		if m.Used = l.givenWithID(module.ID); len(m.Used) > 0 {
			m.Status = profile.Matched
		}
		l.matchByName(&m, module)
	}
	m.assigned = len(l.Files.AssignedTo(module)) > 0
	m.Chosen = module.Unnamed || m.assigned
	return m
}

// Match is MatchGiven with the files that the host has supplied. It records the module's need.
func (l *Locator) Match(module profile.Module) Match {
	m := l.MatchGiven(module)
	// A listing that the user gave wins over the host's files, even as a guess.
	isGuessedListing := m.Status == profile.Guessed && l.sureDetail(m) >= symtab.Functions && len(m.Used[0].IDs) == 0
	if l.wantsFiles(module) && !isGuessedListing {
		l.guessRecordedFile(&m, module)
		l.addSupplied(&m, module)
	}
	m.isPartial = m.Detail() > symtab.Exports && l.sureDetail(m) <= symtab.Exports
	return m
}

func (l *Locator) givenWithID(id symtab.ID) []*catalog.Object {
	return sameBuildIn(l.Files.Given, servesModule(l.Files.Given.WithID(id)))
}

// wantsFiles is true even of code with no file on disk if it has an id: perf keeps a copy of the vDSO.
func (l *Locator) wantsFiles(module profile.Module) bool {
	return module.NoFile == "" || !module.ID.IsZero() || len(l.Files.AssignedTo(module)) > 0
}

// servesModule leaves out companions and the sources that only attach to a run.
func servesModule(objects []*catalog.Object) []*catalog.Object {
	return lists.Keep(objects, func(o *catalog.Object) bool { return o.Open != nil && o.Detail > symtab.Companion })
}

// sameBuildIn returns objects, and those of c that share an id or a debug link with one of them.
func sameBuildIn(c catalog.Objects, objects []*catalog.Object) []*catalog.Object {
	all := slices.Clone(objects)
	for _, o := range objects {
		for _, id := range o.IDs {
			all = append(all, c.WithID(id)...)
		}
		for _, other := range append(c.InFiles(o.Link.Name), c.Named(o.Names...)...) {
			if o.CompareID(other.IDs...) == catalog.Undecided && (o.LinksTo(other) || other.LinksTo(o)) {
				all = append(all, other)
			}
		}
	}
	return catalog.RichestFirst(servesModule(all))
}

// candidates returns the objects that the user, the profile or their own names give to a module.
func (l *Locator) candidates(module profile.Module) []*catalog.Object {
	if assigned := l.Files.AssignedTo(module); len(assigned) > 0 {
		return catalog.RichestFirst(servesModule(assigned))
	}
	if module.NoFile != "" {
		return nil
	}
	if module.Unnamed {
		return catalog.RichestFirst(servesModule(l.Files.Given.All()))
	}
	asked := l.Files.Given.InFiles(module.Files...)
	if len(asked) == 0 || asked[0].Detail < symtab.Functions {
		asked = append(asked, l.Files.Given.Named(module.Name, module.DebugName)...)
	}
	// BOLT's output often has another name than its input, whose files the user may well bring.
	for _, id := range boltInputs(module.ID) {
		asked = append(asked, l.Files.Given.WithID(id)...)
	}
	// A backtrace names the symbolic link that was loaded, which a debug file or a listing does not know.
	if len(asked) == 0 {
		asked = l.Files.Given.LinkedAs(module.Name)
	}
	return catalog.RichestFirst(servesModule(asked))
}

// matchByName adds to m the files that have no id to compare, if they are of one build and add detail.
func (l *Locator) matchByName(m *Match, module profile.Module) {
	var open, wrongID, wrongArch []*catalog.Object
	for _, o := range l.candidates(module) {
		switch {
		case slices.Contains(m.Used, o):
		case module.Arch != "" && o.Arch != "" && o.Arch != module.Arch:
			wrongArch = append(wrongArch, o)
		case o.CompareID(module.ID) == catalog.Different:
			wrongID = append(wrongID, o)
		case o.Detail > m.Detail(), !o.In.IsExcerpt && o.Detail > l.sureDetail(*m):
			open = append(open, o)
		}
	}
	// A file with no id can still be told wrong: by agreeing with a file whose id is wrong,
	// or by disagreeing with one whose id is right.
	m.Rejected = wrongID
	open = lists.Keep(open, func(o *catalog.Object) bool {
		wrong := l.AnyIs(catalog.Different, o, m.Used) || l.AnyIs(catalog.Same, o, wrongID) && !l.AnyIs(catalog.Same, o, m.Used)
		if wrong {
			m.Rejected = append(m.Rejected, o)
		}
		return !wrong
	})
	switch builds := decide(l.groupByBuild(open, module.Unnamed), module); {
	case len(builds) == 1:
		m.Status, m.Used = profile.Guessed, sameBuildIn(l.Files.Given, append(m.Used, builds[0]...))
		m.Rejected = append(m.Rejected, lists.Keep(open, func(o *catalog.Object) bool { return !slices.Contains(m.Used, o) })...)
	case len(m.Used) > 0:
		m.Rejected = append(m.Rejected, open...)
	case len(builds) > 1:
		m.Status, m.Rejected = profile.Ambiguous, open
	case len(m.Rejected) > 0:
		m.Status = profile.Mismatch
	case len(wrongArch) > 0 && !module.Unnamed:
		m.Status, m.Rejected = profile.Mismatch, wrongArch
	}
}

// decide narrows down several builds that share a name, where something other than an id tells.
func decide(builds [][]*catalog.Object, module profile.Module) [][]*catalog.Object {
	first := math.MaxInt
	for _, build := range builds {
		first = min(first, searchOrder(build))
	}
	builds = lists.Keep(builds, func(build []*catalog.Object) bool { return searchOrder(build) == first })
	// The stripped binary is what ran, and its id or debug link picks among the debug files.
	ran := lists.Keep(builds, func(build []*catalog.Object) bool {
		return slices.ContainsFunc(build, func(o *catalog.Object) bool {
			return catalog.OriginalName(o.File.Base()) == module.Name && o.Detail == symtab.Exports
		})
	})
	binaries := lists.Keep(builds, func(build []*catalog.Object) bool {
		return slices.ContainsFunc(build, func(o *catalog.Object) bool { return catalog.OriginalName(o.File.Base()) == module.Name })
	})
	if len(ran) == 1 && len(binaries) == 1 {
		return ran
	}
	return builds
}

// searchOrder puts the user's files first, then a search path's unstripped files, then its stripped ones.
func searchOrder(build []*catalog.Object) int {
	order := math.MaxInt
	for _, o := range build {
		place := o.In.Source.Fallback
		if place > 0 && o.Detail < symtab.Functions {
			place += math.MaxInt32
		}
		order = min(order, place)
	}
	return order
}

// addSupplied adds the host's files that have the module's id, or that of a file already chosen.
func (l *Locator) addSupplied(m *Match, module profile.Module) {
	if module.ID = m.idFor(module); module.ID.IsZero() {
		return
	}
	found := sameBuildIn(l.Files.Supplied, append(l.Files.Supplied.WithID(module.ID), m.Used...))
	if len(m.Used) == 0 && len(found) > 0 {
		m.Status = profile.Matched
	}
	m.Used = catalog.RichestFirst(append(m.Used, found...))
	// Another pack's excerpt would only lack addresses that the input's own has.
	if own := slices.IndexFunc(m.Used, func(o *catalog.Object) bool { return o.In.IsExcerpt && !l.Files.IsStrayExcerpt(o) }); own >= 0 {
		m.Used = lists.Keep(m.Used, func(o *catalog.Object) bool { return o.Detail > m.Used[own].Detail || !l.Files.IsStrayExcerpt(o) })
	}
	l.need(module, l.sureDetail(*m))
}

// WithoutUnreadable drops the chosen files whose headers were sound but whose content is of no use,
// and says why.
func (l *Locator) WithoutUnreadable(m Match) (Match, []string) {
	var reasons []string
	m.Used = lists.Keep(m.Used, func(o *catalog.Object) bool {
		table := l.open(o)
		if table.unreadable {
			reasons = append(reasons, table.notes...)
		}
		return !table.unreadable
	})
	if len(m.Used) == 0 && len(reasons) > 0 {
		m.Status = profile.Missing
	}
	return m, reasons
}
