package resolve

import (
	"cmp"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
)

// applyMappings adds a memory map's lines to their space, and gives frames to the files mapped.
func (r *resolver) applyMappings(maps []placement) {
	id := maps[0].space
	mappings := make([]profile.Mapping, len(maps))
	for i, p := range maps {
		mappings[i] = profile.Mapping{Mapping: p.Mapping, Kind: profile.FileOffset}
		if p.Path != "" && mapsCode(mappings[i]) {
			mappings[i].Module = r.moduleFor(p.Mapping)
		}
	}
	r.P.Spaces[id].Mappings = slices.Concat(r.P.Spaces[id].Mappings, mappings)
	frames := slices.Clone(maps[0].frames)
	slices.SortFunc(frames, func(a, b profile.FrameID) int { return cmp.Compare(r.P.Frames[a].Address, r.P.Frames[b].Address) })
	// Where maps overlap, the first has the frame.
	homes := make([]*profile.Mapping, len(frames))
	for i, p := range slices.Backward(maps) {
		at := sort.Search(len(frames), func(at int) bool { return r.P.Frames[frames[at]].Address >= p.Start })
		for ; at < len(frames) && p.holds(r.P.Frames[frames[at]].Address); at++ {
			homes[at] = &mappings[i]
		}
	}
	for at, home := range homes {
		if home == nil || home.Module == 0 {
			continue
		}
		frame := &r.P.Frames[frames[at]]
		if mapped := home.Frame(id, frame.Address); r.unowned(*frame) || frame.Module == mapped.Module {
			frame.Kind, frame.Address, frame.Module, frame.Space = mapped.Kind, mapped.Address, mapped.Module, 0
		}
	}
}

// unowned reports whether the recording gave a frame to no particular file.
func (r *resolver) unowned(frame profile.Frame) bool {
	module := r.P.Modules[frame.Module]
	return frame.Module == 0 || module.Unnamed || module.NoFile != ""
}

// moduleFor returns the module that a mapping names, adding it if the recording lacks it.
func (r *resolver) moduleFor(mapping symtab.Mapping) profile.ModuleID {
	if id := r.named.find(r.P.Modules, mapping.Path); id != 0 {
		return id
	}
	return r.Module(profile.Module{Path: mapping.Path, Start: mapping.Start, End: mapping.End, Offset: mapping.Offset})
}

// moduleNames indexes a list of modules as it grows. Each map has the first module with that key.
type moduleNames struct {
	// byPathOrName serves a whole path or a bare name, and pathless the last part of a path.
	byPathOrName, pathless map[string]profile.ModuleID
	indexed                profile.ModuleID
}

func (n *moduleNames) find(modules []profile.Module, path string) profile.ModuleID {
	if n.indexed == 0 {
		n.byPathOrName, n.pathless = map[string]profile.ModuleID{}, map[string]profile.ModuleID{}
	}
	for int(n.indexed)+1 < len(modules) {
		n.indexed++
		module := &modules[n.indexed]
		note := func(index map[string]profile.ModuleID, key string) { index[key] = cmp.Or(index[key], n.indexed) }
		note(n.byPathOrName, module.Path)
		note(n.byPathOrName, module.Name)
		if module.Path == "" {
			note(n.pathless, module.Name)
		}
	}
	return cmp.Or(n.byPathOrName[path], n.pathless[build.BaseName(path)])
}
