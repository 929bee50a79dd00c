package core

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// An image is a module whose ELF headers the core holds.
type image struct {
	segments []segment
	// bias is the load bias, and end is the process address at which the last segment ends.
	bias, end uint64
	id        symtab.ID
}

const (
	readableCode = 5
	pageMask     = 4<<10 - 1
	// These are far above what a linker writes. They bound the work on a damaged core.
	maxImageSegments = 64
	maxImageNotes    = 1 << 10
	maxVDSO          = 1 << 20
)

// imageAt reads the headers of the module that starts at an address. It returns nil if they were not dumped.
func (r *reader) imageAt(start uint64) *image {
	at, count := r.memory.programHeaders(start)
	if r.memory.text(start, 4) != elfMagic || count > maxImageSegments {
		return nil
	}
	im := &image{segments: r.memory.segments(at, count)}
	first := slices.IndexFunc(im.segments, func(s segment) bool { return s.kind == segmentLoad })
	if first < 0 {
		return nil
	}
	im.bias = start - (im.segments[first].address - im.segments[first].offset)
	for _, s := range im.segments {
		if s.kind == segmentLoad {
			im.end = max(im.end, im.bias+s.end())
		} else if s.kind == segmentNote && im.id.Debug == "" {
			// Only a GNU build ID has a Debug form, so it replaces Go's.
			im.id = cmp.Or(r.buildID(im.bias+s.address, s), im.id)
		}
	}
	return im
}

// buildID returns the GNU build ID in a segment of notes, or else Go's own.
func (r *reader) buildID(at uint64, s segment) (id symtab.ID) {
	const noteGNUBuildID, noteGoBuildID = 3, 4
	align, size := uint64(4), min(s.fileSize, maxImageNotes)
	if s.align == 8 {
		align = 8
	}
	if r.memory.text(at+12, 4) == "Go" {
		// Go's linker puts the GNU note after its own, but outside the segment.
		size = maxImageNotes
	}
	for n := range r.memory.notes(at, size, align) {
		switch {
		case n.owner == "GNU" && n.kind == noteGNUBuildID:
			return symtab.BuildID(r.memory.bytes(n.at, n.size), binary.LittleEndian)
		case n.owner == "Go" && n.kind == noteGoBuildID:
			if text := r.memory.text(n.at, n.size); isGoBuildID(text) {
				id.Code = text
			}
		}
	}
	return id
}

// isGoBuildID accepts hashes in base64 joined by slashes. A fixed word, as Bazel's "redacted", tells no builds apart.
func isGoBuildID(text string) bool {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_/"
	return strings.Contains(text, "/") && strings.Trim(text, alphabet) == ""
}

// findModules lists the mappings of modules. They replace those of anonymous code, which come first.
func (r *reader) findModules() {
	sort.SliceStable(r.loads, func(i, j int) bool { return r.loads[i].address < r.loads[j].address })
	for _, s := range r.loads {
		if s.isCode() && s.size > 0 {
			r.mappings = append(r.mappings, profile.Mapping{Mapping: symtab.Mapping{Start: s.address, End: s.end(), Perms: s.permissions()}})
		}
	}
	if len(r.files) > 0 {
		r.addMappedFiles()
	} else {
		r.addLinkedObjects()
	}
	r.addVDSO()
}

// loadAt returns the position in loads of the one that holds an address, or else of the next.
func (r *reader) loadAt(address uint64) (position int, holds bool) {
	i := sort.Search(len(r.loads), func(i int) bool { return r.loads[i].end() > address })
	return i, i < len(r.loads) && r.loads[i].holds(address)
}

// addImage maps a module by its own headers. They give link-time addresses, so a debug file alone is enough to name them.
func (r *reader) addImage(path string, im *image) profile.ModuleID {
	var loads []segment
	for _, s := range im.segments {
		if s.kind == segmentLoad {
			s.address += im.bias
			loads = append(loads, s)
		}
	}
	return r.addLoads(path, im.id, loads, profile.LinkAddress, im.bias)
}

// addLoads gives loads to a module whose addresses count from origin, if one of them is code.
func (r *reader) addLoads(path string, id symtab.ID, loads []segment, kind profile.AddressKind, origin uint64) profile.ModuleID {
	first := slices.IndexFunc(loads, segment.isCode)
	if first < 0 || len(r.mappings) > 2*maxSegments {
		return 0
	}
	code := loads[first]
	module := r.Module(profile.Module{Path: path, Arch: r.cpu.Name, ID: id, Start: code.address, End: code.end(), Offset: code.address - origin})
	for _, s := range loads {
		if s.address < s.end() {
			m := symtab.Mapping{Path: path, Start: s.address, End: s.end(), Offset: s.address - origin, Perms: s.permissions()}
			r.mappings = append(r.mappings, profile.Mapping{Mapping: m, Module: module, Kind: kind})
		}
	}
	return module
}

func (r *reader) addMappedFiles() {
	for files := r.files; len(files) > 0; {
		// A file's mappings follow each other. Some of them may show its first page again.
		im, count := r.imageAt(files[0].Start), 1
		for im != nil && count < len(files) && files[count].Path == files[0].Path && files[count].Start < im.end {
			count++
		}
		if im != nil && slices.ContainsFunc(files[:count], r.mayBeCode) {
			r.addImage(files[0].Path, im)
		} else if f := files[0]; r.mayBeCode(f) && f.Start < f.End {
			r.addLoads(f.Path, symtab.ID{}, []segment{{flags: readableCode, address: f.Start, size: f.End - f.Start}}, profile.FileOffset, f.Start-f.Offset)
		}
		files = files[count:]
	}
}

// mayBeCode is also true for a mapping that has no segment, since gdb writes none for a file's unchanged pages.
func (r *reader) mayBeCode(m symtab.Mapping) bool {
	i, holds := r.loadAt(m.Start)
	return !holds || r.loads[i].isCode()
}

// addVDSO adds the kernel's library, which is in no file but is dumped whole.
func (r *reader) addVDSO() {
	const name = "[vdso]"
	start := r.auxiliary[auxVDSO]
	i, holds := r.loadAt(start)
	im := r.imageAt(start)
	if !holds || im == nil {
		return
	}
	if module := r.addImage(name, im); im.id.IsZero() && module != 0 {
		r.P.Modules[module].NoFile = "This code is the kernel's, and has no build ID."
	} else {
		r.P.Embedded = []input.File{input.Bytes("vdso-"+im.id.Code+".so", r.memory.bytes(start, min(r.loads[i].end()-start, maxVDSO)))}
	}
}
