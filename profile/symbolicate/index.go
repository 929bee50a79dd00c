package symbolicate

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/symidx"
)

// An Index is a build, and the name to store its symbol index under.
type Index struct {
	*Build
	Name string
}

// Indexes returns the builds that can be indexed, each with a Name of its own. Its warnings say
// which symbol files are left out, and why.
func (s *Session) Indexes() (indexes []Index, warnings []string) {
	var names []string
	byName := map[string][]*Build{}
	for _, b := range s.Builds() {
		if len(b.Names) == 0 {
			b.Names = []string{indexName(b.objects[0])}
		}
		name := symidx.FileName(b.module())
		if byName[name] == nil {
			names = append(names, name)
		}
		byName[name] = append(byName[name], b)
	}
	for _, name := range names {
		if b, err := s.joinBuilds(byName[name]); err != nil {
			warnings = append(warnings, err.Error()+". Index each into a folder of its own.")
		} else {
			indexes = append(indexes, Index{Build: b, Name: name})
		}
	}
	for _, o := range s.given.attachers {
		if o.Open == nil {
			warnings = appendNew(warnings, o.file.Name+" describes one run and not a build, so it has no index. Give it with its profile.")
		} else {
			warnings = appendNew(warnings, o.file.Name+" is tied to one run. Its index answers lookups, but a profile needs the file itself.")
		}
	}
	return indexes, warnings
}

// indexName names what has no module name. An image inside an executable must not pass for the executable.
func indexName(o *object) string {
	if o.Attach != nil && len(o.file.objects) > 1 {
		return o.File.Base() + ".embedded"
	}
	return o.File.Base()
}

// joinBuilds makes one of the builds that would be stored under one name, such as two listings of a file.
func (s *Session) joinBuilds(builds []*Build) (*Build, error) {
	first := builds[0]
	objects := slices.Clone(first.objects)
	for _, b := range builds[1:] {
		if s.anyIs(different, b.objects[0], objects) {
			return nil, fmt.Errorf("%s and %s are of different builds that would be stored under one name, so neither is indexed",
				first.Files[0], b.Files[0])
		}
		objects = append(objects, b.objects...)
	}
	joined := s.newBuild(objects)
	joined.Names = appendNew(slices.Clone(first.Names), joined.Names...)
	return joined, nil
}

func (b *Build) module() *symtab.Object {
	return &symtab.Object{Names: b.Names, Arch: b.Arch, IDs: b.IDs, Link: b.Link, Detail: b.Detail}
}

// Write writes the index. Its warnings are the damage and the absent companion files that it met.
// The build's tables are let go afterwards, so that indexing a tree needs the memory of one build.
func (x Index) Write(w io.Writer) (warnings []string, err error) {
	table := &sweptTable{combined: x.session.combine(x.objects), progress: func(done, total int) {
		x.session.progress("resolving", x.Files[0], done, total)
	}}
	defer func() {
		for _, o := range x.objects {
			o.table = nil
		}
	}()
	if symbols, _ := table.Symbols(); symbols.Len() == 0 { // Damage is among the notes.
		if bounds, _ := table.Boundaries(); len(bounds) == 0 && len(table.notes()) > 0 {
			return nil, fmt.Errorf("%s gives no symbols: %s", x.Files[0], strings.Join(table.notes(), " "))
		}
	}
	return symidx.Write(w, symidx.Source{Module: x.module(), Table: table, Notes: table.lacks})
}

// A sweptTable is asked about each of its boundaries once, so it keeps no answers and knows how far it is.
type sweptTable struct {
	*combined
	done, total int
	progress    func(done, total int)
}

// lacks leaves out the doubts of a stripped file where a richer one answers in its place.
func (t *sweptTable) lacks() []string {
	least := min(t.parts[0].object.Detail, symtab.Functions)
	answering := combined{parts: keep(t.parts, func(part *openTable) bool { return part.object.Detail >= least })}
	return answering.notes()
}

func (t *sweptTable) Boundaries() ([]uint64, error) {
	bounds, err := t.combined.Boundaries()
	t.total = len(bounds)
	return bounds, err
}

func (t *sweptTable) Lookup(addrs []uint64) ([]symtab.Location, error) {
	t.progress(t.done, t.total)
	t.done += len(addrs)
	locations, err := t.combined.Lookup(addrs)
	for _, part := range t.parts {
		clear(part.answers)
	}
	return locations, err
}
