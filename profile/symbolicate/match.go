package symbolicate

import (
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// A match is the choice of files for one module.
type match struct {
	status profile.Status
	// used is richest first.
	used, rejected []*object
}

func (m match) detail() symtab.Detail {
	if len(m.used) == 0 {
		return symtab.Companion
	}
	return m.used[0].Detail
}

// match chooses by id, then by debug link, then by name. With search it also asks Options.Find.
func (s *Session) match(module profile.Module, search bool) match {
	if module.NoFile != "" && s.assignedTo(module) == nil {
		return match{status: profile.Missing}
	}
	m := match{status: profile.Missing, used: s.given.sameBuildAs(servesModule(s.given.withID(module.ID)))}
	if len(m.used) > 0 {
		m.status = profile.Matched
	}
	s.matchByName(&m, module)
	// What the user gave wins, even as a guess.
	if search && (m.status != profile.Guessed || m.detail() < symtab.Functions || len(m.used[0].IDs) > 0) {
		s.addFound(&m, module)
	}
	return m
}

func servesModule(objects []*object) []*object {
	return keep(objects, func(o *object) bool { return o.Open != nil && o.Detail > symtab.Companion })
}

// sameBuildAs adds the objects that share an id or a debug link with these.
func (c *catalog) sameBuildAs(objects []*object) []*object {
	all := slices.Clone(objects)
	for _, o := range objects {
		for _, id := range o.IDs {
			all = append(all, c.withID(id)...)
		}
		for _, other := range append(c.inFiles(o.Link.Name), c.named(o.Names...)...) {
			if o.compareID(other.IDs...) == undecided && (o.linksTo(other) || other.linksTo(o)) {
				all = append(all, other)
			}
		}
	}
	return richestFirst(servesModule(all))
}

func (s *Session) assignedTo(module profile.Module) []*object {
	var objects []*object
	for _, f := range slices.Concat(s.assigned[module.Name], s.assigned[module.Path]) {
		objects = append(objects, f.objects...)
	}
	return objects
}

// candidates returns the objects that the user, the profile or their own names give to a module.
func (s *Session) candidates(module profile.Module) []*object {
	if assigned := s.assignedTo(module); len(assigned) > 0 {
		return richestFirst(servesModule(assigned))
	}
	if module.Unnamed {
		return richestFirst(servesModule(s.given.objects))
	}
	asked := s.given.inFiles(module.Files...)
	if len(asked) == 0 || asked[0].Detail < symtab.Functions {
		asked = append(asked, s.given.named(module.Name, module.DebugName)...)
	}
	// A backtrace names the link that was loaded, and a debug file or a listing does not state it.
	if len(asked) == 0 {
		asked = collect(s.given.byLink, []string{module.Name})
	}
	return richestFirst(servesModule(asked))
}

func (s *Session) matchByName(m *match, module profile.Module) {
	var open, wrongID, wrongArch []*object
	for _, o := range s.candidates(module) {
		switch {
		case slices.Contains(m.used, o):
		case module.Arch != "" && o.Arch != "" && o.Arch != module.Arch:
			wrongArch = append(wrongArch, o)
		case o.compareID(module.ID) == different:
			wrongID = append(wrongID, o)
		case o.Detail > m.detail():
			open = append(open, o)
		}
	}
	// A file with no id can still be told wrong: by agreeing with a file whose id is wrong,
	// or by disagreeing with one whose id is right.
	m.rejected = wrongID
	open = keep(open, func(o *object) bool {
		wrong := s.anyIs(different, o, m.used) || s.anyIs(same, o, wrongID) && !s.anyIs(same, o, m.used)
		if wrong {
			m.rejected = append(m.rejected, o)
		}
		return !wrong
	})
	switch builds := decide(s.groupByBuild(open, module.Unnamed), module); {
	case len(builds) == 1:
		m.status, m.used = profile.Guessed, s.given.sameBuildAs(append(m.used, builds[0]...))
		m.rejected = append(m.rejected, keep(open, func(o *object) bool { return !slices.Contains(m.used, o) })...)
	case len(m.used) > 0:
		m.rejected = append(m.rejected, open...)
	case len(builds) > 1:
		m.status, m.rejected = profile.Ambiguous, open
	case len(m.rejected) > 0:
		m.status = profile.Mismatch
	case len(wrongArch) > 0 && !module.Unnamed:
		m.status, m.rejected = profile.Mismatch, wrongArch
	}
}

// decide narrows down several builds that share a name, where something other than an id tells.
func decide(builds [][]*object, module profile.Module) [][]*object {
	first := math.MaxInt
	for _, build := range builds {
		first = min(first, searchOrder(build))
	}
	builds = keep(builds, func(build []*object) bool { return searchOrder(build) == first })
	// The stripped binary is what ran, and its id or debug link picks among the debug files.
	ran := keep(builds, func(build []*object) bool {
		return slices.ContainsFunc(build, func(o *object) bool {
			return o.File.Base() == module.Name && o.Detail == symtab.Exports
		})
	})
	binaries := keep(builds, func(build []*object) bool {
		return slices.ContainsFunc(build, func(o *object) bool { return o.File.Base() == module.Name })
	})
	if len(ran) == 1 && len(binaries) == 1 {
		return ran
	}
	return builds
}

// searchOrder puts the user's files first, then a search path's unstripped files, then its stripped ones.
func searchOrder(build []*object) int {
	order := math.MaxInt
	for _, o := range build {
		place := o.file.source.Fallback
		if place > 0 && o.Detail < symtab.Functions {
			place += math.MaxInt32
		}
		order = min(order, place)
	}
	return order
}

// addFound adds the host's files that have the module's id, or that of a file already chosen.
func (s *Session) addFound(m *match, module profile.Module) {
	if module.ID.IsZero() {
		with := slices.IndexFunc(m.used, func(o *object) bool { return len(o.IDs) > 0 })
		if with < 0 {
			return
		}
		module.ID = m.used[with].IDs[0]
	}
	s.find(module, m.detail())
	found := s.found.sameBuildAs(append(s.found.withID(module.ID), m.used...))
	if len(m.used) == 0 && len(found) > 0 {
		m.status = profile.Matched
	}
	m.used = richestFirst(append(m.used, found...))
}

func (s *Session) find(module profile.Module, have symtab.Detail) {
	if s.options.Find == nil {
		return
	}
	for _, offered := range s.options.Find(module, have) {
		if s.byName[offered.Name] == nil && !s.foundFiles[offered.Name] {
			s.foundFiles[offered.Name] = true
			s.found.add(s.identify(Source{File: offered, SymbolsOnly: true, Fallback: math.MaxInt16}).objects)
		}
	}
}

// withoutUnreadable drops the chosen files whose headers were sound but whose content is of no use,
// and says why.
func (s *Session) withoutUnreadable(m match) (match, []string) {
	var reasons []string
	m.used = keep(m.used, func(o *object) bool {
		table := s.open(o)
		if table.unreadable {
			reasons = append(reasons, table.notes...)
		}
		return !table.unreadable
	})
	if len(m.used) == 0 && len(reasons) > 0 {
		m.status = profile.Missing
	}
	return m, reasons
}
