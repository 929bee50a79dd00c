package catalog

import (
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog/archive"
	"github.com/symdrop/symdrop/symtab/input"
)

// A Snapshot is the user's symbol files, assignments and settings at one moment.
type Snapshot struct {
	Observer
	Given Objects
	// Supplied is the host's side: a cache of what it has fetched so far, which all snapshots share.
	Supplied Objects
	Settings input.Settings
	// Borrowed is set when the files were given for another profile, which may be of another build.
	Borrowed bool

	assigned map[string][]*File
	archives *archive.Walker
	// pack is that of the input in hand, if it is in one.
	pack *packFolder
}

// Snapshot returns the present state. It is the same pointer until the catalog changes.
func (c *Catalog) Snapshot() *Snapshot {
	if c.snapshot == nil {
		c.snapshot = &Snapshot{
			Observer: c.Observer,
			Given:    Objects{index: &c.given, end: len(c.given.all)},
			Supplied: Objects{index: &c.supplied, end: math.MaxInt},
			Settings: maps.Clone(c.settings),
			assigned: maps.Clone(c.assigned),
			archives: &c.archives,
		}
	}
	return c.snapshot
}

// ForBaseline returns the files without the settings and assignments, which belong to the main profile.
func (s *Snapshot) ForBaseline() *Snapshot {
	borrowed := s.WithoutRuns()
	borrowed.Settings, borrowed.assigned, borrowed.Borrowed = nil, nil, true
	return borrowed
}

// WithoutRuns returns the files less those that serve only certain inputs.
func (s *Snapshot) WithoutRuns() *Snapshot {
	others := *s
	others.Given.input = new(File)
	return &others
}

// AssignedTo returns the objects of the files that the user assigned to a module.
func (s *Snapshot) AssignedTo(module profile.Module) []*Object {
	var objects []*Object
	for _, f := range slices.Concat(s.assigned[module.Name], s.assigned[module.Path]) {
		objects = append(objects, f.Objects...)
	}
	return objects
}

// AssignedModules returns, sorted, the module names and paths that have an assignment.
func (s *Snapshot) AssignedModules() []string { return slices.Sorted(maps.Keys(s.assigned)) }

// Prefetch unpacks those of files that lie in compressed archives, in one pass over each archive.
func (s *Snapshot) Prefetch(files iter.Seq[input.File]) { s.archives.Load(files) }

// Trim frees the archive members that were unpacked in case a module needed them, and were not read.
func (s *Snapshot) Trim() { s.archives.Trim() }
