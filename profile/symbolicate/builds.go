package symbolicate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/profile/internal/resolve"
	"github.com/symdrop/symdrop/symtab"
)

// A Build is the symbol files of one build of one module.
type Build struct {
	// Names, Arch, IDs and Link are gathered from all the files, and Detail is the richest's.
	Names  []string
	Arch   string
	IDs    []symtab.ID
	Link   symtab.DebugLink
	Detail symtab.Detail
	// Files are richest first.
	Files []string

	session *Session
	locator *locate.Locator
	objects []*catalog.Object
}

// Table returns one table over all of the build's files. Its errors are also among Notes.
func (b *Build) Table() symtab.Table { return buildTable{b.locator.Table(b.objects...), b} }

// Notes tells of the damage and the absent companion files that the table has met so far.
func (b *Build) Notes() []string { return b.locator.Table(b.objects...).Notes() }

// A buildTable lets the host meet the needs for companion files that a question brings up.
type buildTable struct {
	symtab.Table
	build *Build
}

func (t buildTable) Lookup(addrs []uint64) (locations []symtab.Location, err error) {
	t.build.meetNeeds(func() { locations, err = t.Table.Lookup(addrs) })
	return slices.Clone(locations), err
}

func (t buildTable) Symbols() (index *symtab.Index, err error) {
	t.build.meetNeeds(func() { index, err = t.Table.Symbols() })
	return index, err
}

func (t buildTable) Boundaries() (bounds []uint64, err error) {
	t.build.meetNeeds(func() { bounds, err = t.Table.Boundaries() })
	return bounds, err
}

// meetNeeds first meets the needs that opening the files brought up.
func (b *Build) meetNeeds(question func()) {
	b.session.meetNeeds(b.locator, func() { b.locator.Table(b.objects...) })
	b.session.meetNeeds(b.locator, question)
}

// Builds groups the symbol files by id and debug link. A file with neither is a build by itself.
// Sources that are tied to one run are left out.
func (s *Session) Builds() []*Build {
	var groups [][]*catalog.Object
	locator := s.locator()
	s.meetNeeds(locator, func() { groups = locator.Builds() })
	var builds []*Build
	for _, objects := range groups {
		builds = append(builds, s.newBuild(locator, objects))
	}
	return builds
}

// Module matches one module that is in no profile. The Build is nil when no file may be used.
func (s *Session) Module(module profile.Module) (*Build, profile.Report) {
	var m locate.Match
	locator := s.locator()
	s.meetNeeds(locator, func() { m = locator.Match(module) })
	if len(m.Used) == 0 {
		return nil, m.Report(module)
	}
	return s.newBuild(locator, m.Used), m.Report(module)
}

func (s *Session) newBuild(locator *locate.Locator, objects []*catalog.Object) *Build {
	b := &Build{Detail: objects[0].Detail, Files: locate.FileNames(objects), session: s, locator: locator, objects: objects}
	for _, o := range objects {
		b.Names, b.IDs, b.Arch = lists.AppendNew(b.Names, o.Names...), lists.AppendNew(b.IDs, o.IDs...), cmp.Or(b.Arch, o.Arch)
		if b.Link.Name == "" {
			b.Link = o.Link
		}
	}
	return b
}

// profileOf returns a profile with no samples, and a module for each build.
func profileOf(builds []*Build) *profile.Profile {
	b := build.New(build.Count)
	for _, one := range builds {
		base := one.objects[0].File.Base()
		module := profile.Module{Name: base, Path: one.Files[0], Arch: one.Arch, Files: []string{base}}
		if len(one.Names) > 0 {
			module.Name = one.Names[0]
		}
		if len(one.IDs) > 0 {
			module.ID = one.IDs[0]
		}
		b.Module(module)
	}
	return b.P
}

// DisplayNames demangles each distinct name in locations once, on all cores, and returns
// a function that gives the name to show for any of their frames.
func DisplayNames(locations []symtab.Location) func(symtab.Frame) string {
	names := resolve.Names{}
	names.Learn(locations)
	return names.Display
}

// Also returns, as they are shown, the functions that were folded into the real function at a location.
func Also(location symtab.Location) Names {
	if len(location.Also) == 0 || len(location.Frames) == 0 {
		return ""
	}
	return Names(strings.Join(resolve.AlsoNames(location.Frames[len(location.Frames)-1].DisplayName(), location.Also), "\n"))
}
