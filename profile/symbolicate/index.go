package symbolicate

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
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
		whole := lists.Keep(b.objects, func(o *catalog.Object) bool { return !o.In.IsExcerpt })
		if len(whole) == 0 {
			warnings = append(warnings, b.Files[0]+" is a pack's excerpt, which lacks most of its build, so it has no index. Give the file that it was cut from.")
			continue
		} else if len(whole) < len(b.objects) {
			b = s.newBuild(b.locator, whole)
		}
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
	for _, o := range s.files.Snapshot().Given.Attachers() {
		if o.Open == nil {
			warnings = lists.AppendNew(warnings, o.In.Name+" describes one run and not a build, so it has no index. Give it with its profile.")
		} else {
			warnings = lists.AppendNew(warnings, o.In.Name+" is tied to one run. Its index answers lookups, but a profile needs the file itself.")
		}
	}
	return indexes, warnings
}

// indexName names what has no module name. An image inside an executable must not pass for the executable.
func indexName(o *catalog.Object) string {
	if o.Attach != nil && len(o.In.Objects) > 1 {
		return o.File.Base() + ".embedded"
	}
	return o.File.Base()
}

// joinBuilds makes one of the builds that would be stored under one name, such as two listings of a file.
func (s *Session) joinBuilds(builds []*Build) (*Build, error) {
	first := builds[0]
	objects := slices.Clone(first.objects)
	for _, b := range builds[1:] {
		if first.locator.AnyIs(catalog.Different, b.objects[0], objects) {
			return nil, fmt.Errorf("%s and %s are of different builds that would be stored under one name, so neither is indexed",
				first.Files[0], b.Files[0])
		}
		objects = append(objects, b.objects...)
	}
	joined := s.newBuild(first.locator, objects)
	joined.Names = lists.AppendNew(slices.Clone(first.Names), joined.Names...)
	return joined, nil
}

func (b *Build) module() *symtab.Object {
	return &symtab.Object{Names: b.Names, Arch: b.Arch, IDs: b.IDs, Link: b.Link, Detail: b.Detail}
}

// Write writes the index. Its warnings are the damage and the absent companion files that it met.
// The build's tables are let go afterwards, so that indexing a tree needs the memory of one build.
func (x Index) Write(w io.Writer) (warnings []string, err error) {
	if at := slices.IndexFunc(x.objects, func(o *catalog.Object) bool { return o.In.IsExcerpt }); at >= 0 {
		return nil, fmt.Errorf("%s is a pack's excerpt, which lacks most of its build, so it has no index", x.objects[at].In.Name)
	}
	var table *locate.Sweep
	x.meetNeeds(func() { table = x.locator.Sweep(x.objects) })
	defer table.Close()
	if symbols, _ := table.Symbols(); symbols.Len() == 0 { // Damage is among the notes.
		if bounds, _ := table.Boundaries(); len(bounds) == 0 && len(table.Notes()) > 0 {
			return nil, fmt.Errorf("%s gives no symbols: %s", x.Files[0], strings.Join(table.Notes(), " "))
		}
	}
	return symidx.Write(w, symidx.Source{Module: x.module(), Table: table, Notes: table.Lacks})
}
