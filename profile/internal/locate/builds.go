package locate

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
)

// Builds groups the user's symbol files by id and debug link, each group richest first. A file with
// neither is a build by itself. Sources that are tied to one run are left out.
func (l *Locator) Builds() [][]*catalog.Object {
	var builds [][]*catalog.Object
	taken := map[*catalog.Object]bool{}
	for _, o := range catalog.RichestFirst(servesModule(l.Files.Given.All())) {
		if taken[o] {
			continue
		}
		m := Match{Used: sameBuildIn(l.Files.Given, []*catalog.Object{o})}
		for _, member := range m.Used {
			taken[member] = true
		}
		l.addSupplied(&m, profile.Module{Name: o.File.Base(), Path: o.File.Name})
		builds = append(builds, m.Used)
	}
	return builds
}

// FileNames returns the names of the files that hold objects, without repeats.
func FileNames(objects []*catalog.Object) []string {
	names := []string{}
	for _, o := range objects {
		names = lists.AppendNew(names, o.In.Name)
	}
	return names
}

// A Sweep is a Table that will be asked about each of its boundaries once, as for writing an index.
// It keeps no answers, and reports progress.
type Sweep struct {
	*Table
	bounds    []uint64
	boundsErr error
	done      int
}

// Sweep reads the boundaries of a build. That visits every unit, and so brings up every need for a companion.
func (l *Locator) Sweep(objects []*catalog.Object) *Sweep {
	s := &Sweep{Table: l.Table(objects...)}
	s.bounds, s.boundsErr = s.Table.Boundaries()
	return s
}

// Boundaries implements symtab.Table.
func (s *Sweep) Boundaries() ([]uint64, error) { return slices.Clip(s.bounds), s.boundsErr }

// Lookup implements symtab.Table.
func (s *Sweep) Lookup(addrs []uint64) ([]symtab.Location, error) {
	s.locator.Files.Progress("resolving", s.objects[0].In.Name, s.done, len(s.bounds))
	s.done += len(addrs)
	locations, err := s.Table.Lookup(addrs)
	for part := range s.parts {
		part.answers = answerCache{}
	}
	return locations, err
}

// Lacks is Notes without the doubts of a stripped file for which a richer one answers.
func (s *Sweep) Lacks() []string {
	least := min(s.objects[0].Detail, symtab.Functions)
	return s.locator.Table(lists.Keep(s.objects, func(o *catalog.Object) bool { return o.Detail >= least })...).Notes()
}

// Close frees the tables, so that indexing a tree needs the memory of only one build.
func (s *Sweep) Close() {
	for _, o := range s.objects {
		delete(s.locator.cache, o)
	}
}
