// Package bundle writes packs. It chooses the files that some inputs were resolved with, cuts each down, and
// keeps more of a file for as long as the pack alone gives another answer.
package bundle

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/lists"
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

// A Bundle is a pack in the making.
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

// New chooses the files that the inputs' results name, and those that the recorder saw asked.
func New(recorder *pack.Recorder, inputs []Input) *Bundle {
	b := &Bundle{inputs: inputs, recorder: recorder, mentioned: map[string]bool{"_start": true}, recordedPaths: map[string]bool{},
		byName: map[string]*candidate{}, byObject: map[*symtab.Object]*candidate{}}
	files := inputs[0].Locators[0].Files
	b.consider(files.Given, pack.Symbols)
	b.consider(files.Supplied, pack.Found)
	for _, in := range inputs {
		for _, p := range in.profiles() {
			b.choose(p, files)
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

// raise keeps at least so much of a file, and reports whether that is more than before.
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

// cut makes a file's excerpt. A file that gives none goes in whole.
func (b *Bundle) cut(c *candidate) {
	var objects []*symtab.Object
	cut := pack.Cut{KeepsName: func(name string) bool { return c.level == allNames || b.mentioned[name] }}
	for _, o := range c.Objects {
		objects, cut.Checksum = append(objects, o.Object), cmp.Or(cut.Checksum, o.KnownChecksum())
	}
	var err error
	if c.excerpt, err = b.recorder.Excerpt(objects, cut); err != nil {
		b.raise(c, whole)
	}
}

// assemble lists the pack's files as they now are, the manifest first.
func (b *Bundle) assemble(sources []input.File) error {
	for _, c := range b.candidates {
		if c.excerpt == nil && (c.level == fewNames || c.level == allNames) {
			b.cut(c)
		}
	}
	manifest := pack.Manifest{Settings: input.Settings{}, Files: map[string]pack.Entry{}}
	b.members = []member{{}}
	add := func(folder, within, kind, from string, content input.File, entry pack.Entry) {
		name := folder + pack.Plain(within)
		for n := 2; manifest.Files[name].Role != ""; n++ {
			name = fmt.Sprintf("%s%d/%s", folder, n, pack.Plain(within))
		}
		manifest.Files[name], content.Name = entry, name
		b.members = append(b.members, member{Member{Path: name, Kind: kind, From: from}, content, entry})
	}
	for _, in := range b.inputs {
		source := in.File.Source.File
		add(pack.InputFolder, path.Base(source.Name), "input", in.File.Name, source, pack.Entry{Role: pack.Input})
		for name, value := range in.Locators[0].Files.Settings {
			manifest.Settings[name] = value
		}
	}
	for _, c := range b.candidates {
		entry := pack.Entry{Role: c.role}
		if c.role == pack.Symbols {
			entry.Fallback = c.Source.Fallback
		}
		if b.recordedPaths[c.FoundAt] {
			entry.At = c.FoundAt
		}
		for _, in := range b.inputs {
			entry.Modules = lists.AppendNew(entry.Modules, in.Locators[0].Files.Assignments(c.File)...)
		}
		if c.level == whole {
			add(pack.WholeFolder, c.Source.Name, "whole", c.Name, c.Source.File, entry)
		} else if c.level != leftOut {
			add(pack.ExcerptFolder, c.Source.Name, "excerpt", c.Name, input.Bytes("", c.excerpt), entry)
		}
	}
	for _, f := range sources {
		add(pack.SourceFolder, f.Name, "source", f.Name, f, pack.Entry{Role: pack.Source})
	}
	var text bytes.Buffer
	err := manifest.Write(&text)
	b.members[0] = member{Member: Member{Path: pack.ManifestName}, content: input.Bytes(pack.ManifestName, text.Bytes())}
	return err
}

// A Resolver resolves the inputs with these names from nothing but the files given.
type Resolver func(files []input.File, inputs []string) ([]*profile.Profile, error)

// Settle keeps more of the files until the pack alone resolves as the originals did. It returns how the answers
// still differ when there is nothing more to add. sources are the files that frames name.
func (b *Bundle) Settle(resolve Resolver, sources []input.File) (differences []string, err error) {
	for {
		if err := b.assemble(sources); err != nil {
			return nil, err
		}
		var files []input.File
		var inputs, renames []string
		for _, m := range b.members {
			if files = append(files, m.content); m.entry.Role == pack.Input {
				inputs = append(inputs, m.Path)
			}
		}
		// Of two paths that start alike, the longer must be tried first.
		for _, m := range slices.SortedFunc(slices.Values(b.members[1:]), func(x, y member) int { return len(y.Path) - len(x.Path) }) {
			renames = append(renames, m.Path, m.From)
		}
		results, err := resolve(files, inputs)
		if err != nil {
			return nil, fmt.Errorf("the pack would not open: %w", err)
		}
		var suspects []*candidate
		differences = nil
		for i, in := range b.inputs {
			packed := Input{Inspected: results[i]}.profiles()
			for j, p := range in.profiles() {
				for _, id := range b.differingModules(p, packed[j], strings.NewReplacer(renames...)) {
					suspects = append(suspects, b.filesOf(p.Modules[id])...)
					differences = lists.AppendNew(differences, in.File.Name+": "+cmp.Or(p.Modules[id].Name, "frames in no module"))
				}
			}
		}
		if len(differences) == 0 || !b.keepMore(suspects) {
			return differences, nil
		}
	}
}

// keepMore takes the cheapest step that is left, and reports whether there was one.
func (b *Bundle) keepMore(suspects []*candidate) bool {
	others := lists.Keep(b.candidates, func(c *candidate) bool { return c.mayMatter })
	for _, step := range []struct {
		files []*candidate
		to    level
	}{{suspects, allNames}, {lists.Keep(others, func(c *candidate) bool { return c.level == leftOut }), allNames}, {suspects, whole}, {others, allNames}, {others, whole}} {
		raised := false
		for _, c := range step.files {
			raised = b.raise(c, step.to) || raised
		}
		if raised {
			return true
		}
	}
	return false
}
