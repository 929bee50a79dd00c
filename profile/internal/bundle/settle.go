package bundle

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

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
		for i, in := range b.inputs {
			entry.Modules = lists.AppendNew(entry.Modules, in.Locators[0].Files.Assignments(c.File)...)
			if c.Objects[0].Serves(in.File) {
				entry.Inputs = append(entry.Inputs, b.members[1+i].Path) // The inputs follow the manifest.
			}
		}
		if len(entry.Inputs) == len(b.inputs) {
			entry.Inputs = nil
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
