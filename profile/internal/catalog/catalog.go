// Package catalog is the first stage: it tells what each file is, opens archives and reads profiles.
// The later stages see the files through a Snapshot, which adding a file does not change.
package catalog

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile/internal/catalog/archive"
	"github.com/symdrop/symdrop/profile/internal/formats"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

const maxFiles = 200_000

// A Catalog holds files, which may come in any order and at any time. It is not safe for concurrent use.
type Catalog struct {
	Observer
	formats  []formats.Format
	settings input.Settings
	files    []*File
	byName   map[string]*File
	assigned map[string][]*File
	// given indexes the user's symbol files, and supplied those that the host fetched to meet a need.
	given, supplied objectIndex
	suppliedNames   map[string]bool
	archives        archive.Walker
	packs           []*packFolder
	// snapshot is nil after a change.
	snapshot *Snapshot
}

// New returns an empty Catalog that knows these formats.
func New(known []formats.Format, settings input.Settings, observer Observer) *Catalog {
	c := &Catalog{Observer: observer.oneAtATime(), formats: known, settings: input.Settings{},
		byName: map[string]*File{}, assigned: map[string][]*File{}, suppliedNames: map[string]bool{}}
	maps.Copy(c.settings, settings)
	return c
}

// Add identifies files by their headers. The only error is for too many files, and then none is added.
func (c *Catalog) Add(sources ...Source) error {
	if len(c.files)+len(sources) > maxFiles {
		return fmt.Errorf("%d files are %w of 200,000: give only the folders that hold symbols",
			len(c.files)+len(sources), input.ErrLimit)
	}
	// An unzipped pack's manifest says how to take the files beside it.
	if slices.ContainsFunc(sources, isManifest) {
		sources = append(lists.Keep(sources, isManifest), slices.DeleteFunc(slices.Clone(sources), isManifest)...)
	}
	for i, source := range sources {
		c.Progress("scanning", source.Name, i, len(sources))
		c.add(source)
	}
	return nil
}

// AddFor adds a file that serves only the profiles with these names.
func (c *Catalog) AddFor(file input.File, profiles []string) error {
	first := len(c.files)
	err := c.Add(Source{File: file, InFolder: true, SymbolsOnly: true, Fallback: 1})
	for _, f := range c.files[first:] {
		f.onlyFor = append([]string{}, profiles...)
	}
	return err
}

func (c *Catalog) add(source Source) {
	f, role := c.identifyInPack(source)
	// Files dropped from two folders can share a name, and neither may displace the other.
	for first := c.byName[f.Name]; c.byName[f.Name] != nil; first.namesakes++ {
		f.Name = fmt.Sprintf("%s (%d)", source.Name, first.namesakes+2)
	}
	c.files, c.byName[f.Name], c.snapshot = append(c.files, f), f, nil
	if role == pack.Found {
		c.supplied.add(f.Objects)
	} else {
		c.given.add(f.Objects)
	}
	if source.Module != "" {
		c.assigned[source.Module] = append(c.assigned[source.Module], f)
	}
	if f.Kind == KindArchive && !isManifest(source) {
		c.addMembers(f)
	}
}

// addMembers adds an archive's files as if they had come in a folder.
func (c *Catalog) addMembers(f *File) {
	member := f.Source
	member.InFolder = true
	_, err := guard.Call(func() (any, error) {
		head, _ := c.watch(f).Head() // Damage shows again in the walk.
		return nil, c.archives.Walk(head, func(content input.File) error {
			if len(c.files) >= maxFiles {
				return fmt.Errorf("with its members the files are %w of 200,000", input.ErrLimit)
			}
			member.File = content
			c.add(member)
			return nil
		})
	})
	if err != nil {
		f.fail(err)
		c.Damaged(f, err)
	}
}

// Supply adds symbol files that the host fetched to meet a need, and reports whether any is new.
// They are not listed among the files, and are used only where an id or a checksum fits.
func (c *Catalog) Supply(files []input.File) (anyNew bool) {
	for _, f := range files {
		if c.byName[f.Name] == nil && !c.suppliedNames[f.Name] {
			c.suppliedNames[f.Name], anyNew = true, true
			found := c.identify(Source{File: f, SymbolsOnly: true, Fallback: math.MaxInt16})
			found.FoundAt = f.Name
			c.supplied.add(found.Objects)
		}
	}
	return anyNew
}

// OpenWith has open called in place of each object's own Open. With nil, objects open themselves again.
func (c *Catalog) OpenWith(open func(*symtab.Object, symtab.Companions) (symtab.Table, error)) {
	c.open, c.snapshot = open, nil
}

// File returns the file with this name, or nil.
func (c *Catalog) File(name string) *File { return c.byName[name] }

// Reports describes every file, in the order in which they were added.
func (c *Catalog) Reports() []FileReport {
	reports := make([]FileReport, len(c.files))
	for i, f := range c.files {
		reports[i] = f.FileReport
	}
	return reports
}

// Profiles returns the sorted names of the profiles that were given one by one or,
// if there are none, of those that came in folders.
func (c *Catalog) Profiles() []string {
	var named, inFolders []string
	for _, f := range c.files {
		switch {
		case f.Kind != KindProfile:
		case f.InFolder:
			inFolders = append(inFolders, f.Name)
		default:
			named = append(named, f.Name)
		}
	}
	if len(named) == 0 {
		named = inFolders
	}
	slices.Sort(named)
	return named
}

// Assign makes a file the only candidate for the module with this name or path.
func (c *Catalog) Assign(module, fileName string) error {
	f := c.byName[fileName]
	if f == nil || f.Kind != KindSymbols {
		return fmt.Errorf("%s is not one of the symbol files", fileName)
	}
	c.assigned[module], c.snapshot = []*File{f}, nil
	return nil
}

// Set changes one setting, or removes it if value is empty. Profiles whose reader takes settings will be read again.
func (c *Catalog) Set(name, value string) {
	c.settings[name], c.snapshot = value, nil
	if value == "" {
		delete(c.settings, name)
	}
	for _, f := range c.files {
		if f.reader != nil && len(f.reader.Settings) > 0 {
			f.profile = nil
		}
	}
}
