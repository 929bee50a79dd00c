package gecko

import (
	"cmp"
	"fmt"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/profile/internal/vectors"
	"github.com/symdrop/symdrop/symtab"
)

// Our own exports add this member to a library whose addresses are not relative, because no file
// was there to convert them.
const (
	addressKindKey = "addressKind"
	fileOffsets    = "fileOffset"
	linkAddresses  = "linkAddress"
)

// unnamed stands for the name of a library or a function that has none.
const unnamed = "(unnamed)"

type lib struct {
	start, end, offset          uint64
	name, path, debugName, arch string
	id                          symtab.ID
	kind                        profile.AddressKind
}

func decodeLibs(s *jsonscan.Scanner) (libs []lib) {
	s.Embedded(func(s *jsonscan.Scanner) {
		for range s.Array() {
			if l := decodeLib(s); s.Err() == nil {
				libs = append(libs, l)
			}
		}
	})
	return libs
}

func decodeLib(s *jsonscan.Scanner) lib {
	s.CountDescription()
	l := lib{kind: profile.RelativeAddress}
	var signature string
	var age uint64
	for key := range s.Object() {
		switch string(key) {
		case "start":
			l.start = s.Uint()
		case "end":
			l.end = s.Uint()
		case "offset":
			l.offset = s.Uint()
		case "name":
			l.name = s.String()
		case "path":
			l.path = s.String()
		case "debugName", "pdbName":
			l.debugName = build.BaseName(s.String())
		case "arch":
			l.arch = symtab.Arch(s.String())
		case "breakpadId":
			l.id.Debug = s.String()
		case "codeId":
			l.id.Code = s.String()
		case "pdbSignature":
			signature = s.String()
		case "pdbAge":
			age = s.Uint()
		case addressKindKey:
			switch s.String() {
			case fileOffsets:
				l.kind = profile.FileOffset
			case linkAddresses:
				l.kind = profile.LinkAddress
			}
		}
	}
	if l.id.Debug == "" && signature != "" {
		guid := strings.NewReplacer("{", "", "}", "", "-", "").Replace(signature)
		l.id.Debug = fmt.Sprintf("%s%X", strings.ToUpper(guid), age)
	}
	// Before version 4 the name is the path.
	l.path = cmp.Or(l.path, l.name)
	l.name = cmp.Or(build.BaseName(l.name), build.BaseName(l.path), l.debugName)
	return l
}

// module returns the one module of a library's build. A sandboxed process may not know the name
// of its own executable, so the id decides where there is one.
func (im *importer) module(l lib) profile.ModuleID {
	key := strings.ToUpper(cmp.Or(symtab.ID{Debug: l.id.Debug}.String(), l.id.String()))
	if id, ok := im.builds[key]; ok {
		if known := &im.P.Modules[id]; known.Name == unnamed && l.name != "" {
			known.Name, known.Path = l.name, l.path
		}
		return id
	}
	m := profile.Module{
		Name: cmp.Or(l.name, unnamed), Path: l.path, ID: l.id,
		Arch: cmp.Or(l.arch, im.doc.root.meta.arch()), Start: l.start, End: l.end, Offset: l.offset,
		// Only the product's name tells that samply converted a perf.data.
		MaybeOffsets: l.kind == profile.RelativeAddress && strings.Contains(im.doc.root.meta.texts["product"], "(perf version "),
	}
	if l.debugName != l.name {
		m.DebugName = l.debugName
	}
	if l.name == vectors.Name && !im.doc.root.meta.isProcessed {
		vectors.Attach(&m)
	}
	id := im.Module(m)
	if key != "" {
		im.builds[key] = id
	}
	return id
}

// An addressSpace finds the library that holds an address of a raw profile's process.
type addressSpace struct {
	id profile.SpaceID
	// mappings ascend by start, and reach[i] is the highest end among the first i+1.
	mappings []profile.Mapping
	reach    []uint64
	// named finds a module by the name or path that an already named frame gives.
	named map[string]profile.ModuleID
}

func (im *importer) addressSpace(p *process, pid int) *addressSpace {
	space := &addressSpace{named: map[string]profile.ModuleID{}}
	for _, l := range p.libs {
		m := profile.Mapping{Module: im.module(l), Kind: l.kind}
		m.Mapping = symtab.Mapping{Start: l.start, End: l.end, Offset: l.offset, Path: l.path}
		switch {
		case l.name == vectors.Name:
			m.Kind = profile.ProcessAddress
		case l.offset != 0 && p.meta.version <= 2:
			// Such libraries are lines of /proc/PID/maps.
			m.Kind = profile.FileOffset
		}
		space.mappings = append(space.mappings, m)
		space.named[l.name], space.named[l.path] = m.Module, m.Module
	}
	sort.SliceStable(space.mappings, func(i, j int) bool { return space.mappings[i].Start < space.mappings[j].Start })
	var reach uint64
	for _, m := range space.mappings {
		reach = max(reach, m.End)
		space.reach = append(space.reach, reach)
	}
	space.id = im.Space(profile.Space{PID: pid, Mappings: space.mappings})
	return space
}

func (a *addressSpace) frame(address uint64) profile.Frame {
	after := sort.Search(len(a.mappings), func(i int) bool { return a.mappings[i].Start > address })
	if after > 0 && address < a.mappings[after-1].End {
		return a.mappings[after-1].Frame(a.id, address)
	}
	// A library's range may span a gap in which a smaller one lies.
	if outer := sort.Search(after, func(i int) bool { return a.reach[i] > address }); outer < after {
		return a.mappings[outer].Frame(a.id, address)
	}
	return profile.Mapping{}.Frame(a.id, address)
}
