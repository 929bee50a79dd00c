// Package bundle writes packs. It chooses the files that some inputs were resolved with, cuts each down, and
// keeps more of a file for as long as the pack alone gives another answer.
package bundle

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// An Input is a profile or a crash, and what the original files made of it.
type Input struct {
	File *catalog.File
	// Recorded is as read, and Result has its names. Inspected is Result with any variables.
	Recorded, Result, Inspected *profile.Profile
	// Locators are those that resolved it and any baseline.
	Locators []*locate.Locator
}

// profiles returns the resolved profile and any baseline.
func (in Input) profiles() []*profile.Profile {
	if in.Inspected.Baseline != nil {
		return []*profile.Profile{in.Inspected, in.Inspected.Baseline}
	}
	return []*profile.Profile{in.Inspected}
}

// A level is how much of a symbol file goes in.
type level uint8

const (
	leftOut level = iota
	// fewNames is an excerpt that names only the functions in use, and allNames one that names all.
	fewNames
	allNames
	whole
)

// A candidate is a symbol file that the pack may need.
type candidate struct {
	*catalog.File
	role  pack.Role
	level level
	// mayMatter is set for a file that could have swayed the answer without being named in it.
	mayMatter bool
	// excerpt is the content at the present level, once it is cut.
	excerpt []byte
}

// A Bundle holds the files of a pack until it is written.
type Bundle struct {
	inputs     []Input
	recorder   *pack.Recorder
	candidates []*candidate
	byName     map[string]*candidate
	byObject   map[*symtab.Object]*candidate
	// mentioned has the names that the inputs use.
	mentioned map[string]bool
	// recordedPaths has the paths of the modules with no id.
	recordedPaths map[string]bool
	members       []member
}

// A member is a file under its path in the pack.
type member struct {
	Member
	content input.File
	entry   pack.Entry
}

// ShareFunctions makes all files of each module keep the whole functions that any of them was asked about so far.
func ShareFunctions(recorder *pack.Recorder, inputs []Input) {
	recorder.Widen()
	for _, in := range inputs {
		for i, p := range in.profiles() {
			locator := in.Locators[i]
			for _, module := range p.Modules[1:] {
				if used := locator.Match(module).Used; slices.ContainsFunc(used, func(o *catalog.Object) bool { return recorder.WasAsked(o.Object) }) {
					pack.Share(locator.Table(used...).Files)
				}
			}
		}
	}
}

// New chooses the files that the inputs' results name, and those in which the recorder saw an address looked up.
func New(recorder *pack.Recorder, inputs []Input) *Bundle {
	b := &Bundle{inputs: inputs, recorder: recorder, mentioned: map[string]bool{"_start": true}, recordedPaths: map[string]bool{},
		byName: map[string]*candidate{}, byObject: map[*symtab.Object]*candidate{}}
	for _, in := range inputs {
		b.consider(in.Locators[0].Files.Given, pack.Symbols)
	}
	b.consider(inputs[0].Locators[0].Files.Supplied, pack.Found)
	for _, in := range inputs {
		for _, p := range in.profiles() {
			b.choose(p, in.Locators[0].Files)
		}
	}
	for _, in := range inputs {
		for _, f := range in.Recorded.Embedded { // The input brings these itself.
			if c := b.byName[f.Name]; c != nil {
				c.level, c.mayMatter = leftOut, false
			}
		}
	}
	return b
}

func (b *Bundle) consider(objects catalog.Objects, role pack.Role) {
	for _, o := range objects.All() {
		c := b.byName[o.In.Name]
		if c == nil {
			c = &candidate{File: o.In, role: role}
			b.byName[c.Name], b.candidates = c, append(b.candidates, c)
		}
		b.byObject[o.Object], c.mayMatter = c, c.mayMatter || o.Attach != nil || b.recorder.WasOpened(o.Object)
		if b.recorder.WasAsked(o.Object) {
			b.raise(c, fewNames)
		}
	}
}

func (b *Bundle) choose(p *profile.Profile, files *catalog.Snapshot) {
	for _, text := range p.Strings {
		b.mentioned[text] = true
	}
	for _, module := range p.Modules[1:] {
		if module.ID.IsZero() {
			b.recordedPaths[module.Path] = true
		}
		for _, c := range b.filesOf(module) {
			b.raise(c, fewNames)
		}
		// A script names its map, and so can be why one was taken or refused.
		for _, o := range files.Given.Named(module.Name) {
			b.byName[o.In.Name].mayMatter = true
		}
	}
	// A memory map is in no module's report.
	for _, o := range files.Given.Attachers() {
		if o.Open == nil && slices.ContainsFunc(p.Spaces[1:], func(s profile.Space) bool {
			return (o.PID == 0 || o.PID == s.PID) && slices.ContainsFunc(s.Mappings, func(m profile.Mapping) bool { return m.Listed })
		}) {
			b.raise(b.byName[o.In.Name], whole)
		}
	}
}

// filesOf returns the files that a module's report names.
func (b *Bundle) filesOf(module profile.Module) (found []*candidate) {
	names := slices.Clone(module.Report.Files)
	for _, rejected := range module.Report.Rejected {
		names = append(names, rejected.File)
	}
	for _, name := range names {
		if c := b.byName[name]; c != nil { // A saved report names the files that it was made with.
			found = append(found, c)
		}
	}
	return found
}

// raise lifts a file to at least the given level, and reports whether its level changed.
func (b *Bundle) raise(c *candidate, to level) bool {
	if c.IsExcerpt || slices.ContainsFunc(c.Objects, func(o *catalog.Object) bool {
		return o.Open == nil || o.Attach != nil || o.Detail == symtab.Companion
	}) {
		to = whole
	}
	if to <= c.level {
		return false
	}
	c.level, c.excerpt = to, nil
	for _, o := range c.Objects {
		for _, companion := range b.recorder.Companions(o.Object) {
			if other := b.byObject[companion]; other != nil && to == whole {
				b.raise(other, whole)
			}
		}
	}
	return true
}
