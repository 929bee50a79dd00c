package catalog

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/symtab/input"
)

// A packFolder is a pack, zipped or not. Its settings and assignments hold only for its own inputs.
type packFolder struct {
	// prefix starts the names of its files.
	prefix string
	// manifest is nil if it cannot be read, and fault then says why.
	manifest *pack.Manifest
	fault    error
	assigned map[string][]*File
}

func isManifest(source Source) bool { return path.Base(source.Name) == pack.ManifestName }

// openPack reads a manifest, which applies to the files beside it that are added from now on.
func (c *Catalog) openPack(source Source) *File {
	p := &packFolder{prefix: strings.TrimSuffix(source.Name, pack.ManifestName), assigned: map[string][]*File{}}
	f := &File{Source: source, pack: p, FileReport: FileReport{Name: source.Name, Size: source.Size, InFolder: source.InFolder, Kind: KindArchive, Format: "pack"}}
	if p.manifest, p.fault = pack.ReadManifest(source.File); p.fault != nil {
		p.manifest = nil
		f.fail(p.fault)
	}
	c.packs = append(c.packs, p)
	return f
}

// identifyInPack is identify for a file that may be in a pack. The role is empty if it is not.
func (c *Catalog) identifyInPack(source Source) (*File, pack.Role) {
	if isManifest(source) {
		return c.openPack(source), ""
	}
	for _, p := range slices.Backward(c.packs) {
		within, ok := strings.CutPrefix(source.Name, p.prefix)
		report := FileReport{Name: source.Name, Size: source.Size, InFolder: source.InFolder, Kind: KindUnknown}
		if ok && p.fault != nil && pack.IsMemberPath(within) {
			report.Kind, report.Message = KindSkipped, fmt.Sprintf("its pack cannot be read: %v", p.fault)
			return &File{Source: source, FileReport: report}, ""
		}
		if !ok || p.fault != nil {
			continue
		}
		entry := p.manifest.Files[within]
		switch entry.Role {
		case pack.Input:
			// Not even a saved report is passed over, as it would be in a folder.
			source.InFolder = false
		case pack.Symbols:
			source.SymbolsOnly, source.Fallback = true, max(source.Fallback, entry.Fallback)
		case pack.Found:
			source.SymbolsOnly, source.Fallback = true, math.MaxInt16
		case pack.Source:
			report.Format = "source code"
			return &File{Source: source, FileReport: report}, entry.Role
		default:
			continue
		}
		f := c.identify(source)
		f.pack, f.InFolder, f.FoundAt = p, report.InFolder, entry.At
		for _, name := range entry.Inputs {
			f.onlyFor = append(f.onlyFor, p.prefix+name)
		}
		for _, module := range entry.Modules {
			p.assigned[module] = append(p.assigned[module], f)
		}
		return f, entry.Role
	}
	return c.identify(source), ""
}

// settingsFor returns the user's settings, over those of a file's pack.
func (c *Catalog) settingsFor(f *File) input.Settings {
	if f.pack == nil || f.pack.manifest == nil {
		return c.settings
	}
	settings := maps.Clone(f.pack.manifest.Settings)
	maps.Copy(settings, c.settings)
	return settings
}

// SnapshotFor is Snapshot for resolving the file called name, which has the files of its own run, and may
// bring a pack's settings and assignments.
func (c *Catalog) SnapshotFor(name string) *Snapshot {
	f, s := c.byName[name], *c.Snapshot()
	if s.Given.input = f; f == nil || f.pack == nil {
		return &s
	}
	s.pack, s.Settings, s.assigned = f.pack, maps.Clone(c.settingsFor(f)), maps.Clone(f.pack.assigned)
	maps.Copy(s.assigned, c.assigned)
	return &s
}

// AtPath returns the supplied objects that lay at a recorded path. A path holds other builds at other
// times, so a pack's inputs take only what that pack found there, and no other input takes that.
func (s *Snapshot) AtPath(recorded string) []*Object {
	return lists.Keep(s.Supplied.InFiles(recorded), func(o *Object) bool { return o.In.FoundAt == recorded && o.In.pack == s.pack })
}

// Assignments returns, sorted, the module names and paths to which a file is assigned.
func (s *Snapshot) Assignments(f *File) []string {
	return slices.DeleteFunc(s.AssignedModules(), func(module string) bool { return !slices.Contains(s.assigned[module], f) })
}

// IsStrayExcerpt reports whether an object was cut for other inputs than the one in hand, and so may lack what that needs.
func (s *Snapshot) IsStrayExcerpt(o *Object) bool { return o.In.IsExcerpt && o.In.pack != s.pack }
