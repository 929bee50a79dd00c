package symbolicate

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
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
	objects []*object
}

// Table returns one table over all of the build's files. Its errors are also among Notes.
func (b *Build) Table() symtab.Table { return b.session.combine(b.objects) }

// Notes tells of the damage and the absent companion files that the table has met so far.
func (b *Build) Notes() []string { return b.session.combine(b.objects).notes() }

// Builds groups the symbol files by id and debug link. A file with neither is a build by itself.
// Sources that are tied to one run are left out.
func (s *Session) Builds() []*Build {
	var builds []*Build
	taken := map[*object]bool{}
	for _, o := range richestFirst(servesModule(s.given.objects)) {
		if taken[o] {
			continue
		}
		m := match{used: s.given.sameBuildAs([]*object{o})}
		for _, member := range m.used {
			taken[member] = true
		}
		s.addFound(&m, profile.Module{Name: o.File.Base(), Path: o.File.Name})
		builds = append(builds, s.newBuild(m.used))
	}
	return builds
}

// Module matches one module that is in no profile. The Build is nil when no file may be used.
func (s *Session) Module(module profile.Module) (*Build, profile.Report) {
	m := s.match(module, true)
	if len(m.used) == 0 {
		return nil, m.report(module)
	}
	return s.newBuild(m.used), m.report(module)
}

func (s *Session) newBuild(objects []*object) *Build {
	b := &Build{Detail: objects[0].Detail, Files: fileNames(objects), session: s, objects: objects}
	for _, o := range objects {
		b.Names, b.IDs = appendNew(b.Names, o.Names...), appendNew(b.IDs, o.IDs...)
		if b.Arch == "" {
			b.Arch = o.Arch
		}
		if b.Link.Name == "" {
			b.Link = o.Link
		}
	}
	return b
}

func fileNames(objects []*object) []string {
	names := []string{}
	for _, o := range objects {
		names = appendNew(names, o.file.Name)
	}
	return names
}

func appendNew[T comparable](items []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}
