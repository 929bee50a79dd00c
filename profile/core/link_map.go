package core

import (
	"cmp"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// This file finds the modules of a core that has no NT_FILE note, as qemu-user writes it. The auxiliary
// vector leads to the program, whose dynamic section leads to the dynamic linker's list of objects.

const (
	maxPath    = 4096
	maxObjects = 1 << 14
	// maxSearched bounds the search for a dynamic section.
	maxSearched = 32 << 20
)

// A linkedObject is a struct link_map.
type linkedObject struct {
	path          string
	bias, dynamic uint64
}

func (r *reader) addLinkedObjects() {
	first, holds := r.loadAt(r.auxiliary[auxProgramHeaders])
	if !holds {
		r.Warnf("the core does not say which files were mapped, so no frame can be named")
		return
	}
	start, path := r.loads[first].address, cmp.Or(r.memory.text(r.auxiliary[auxFileName], maxPath), r.process, "program")
	program := r.imageAt(start)
	if program != nil {
		r.addImage(path, program)
	} else if entry, holds := r.loadAt(r.auxiliary[auxEntry]); holds {
		r.addLoads(path, symtab.ID{}, r.loads[min(first, entry):entry+1], profile.RelativeAddress, start)
	}
	if r.auxiliary[auxLoader] == 0 {
		return // The program is static.
	}
	objects := r.linkedObjects(r.findLinkMap(first, program))
	if len(objects) == 0 {
		r.Warnf("the core has neither a list of mapped files nor the dynamic linker's list, so frames in libraries cannot be named")
		return
	}
	for _, o := range objects[1:] { // The first is the program.
		r.addLibrary(o)
	}
}

func (r *reader) addLibrary(o linkedObject) {
	if o.path == "" && o.bias == r.auxiliary[auxLoader] {
		o.path = r.cpu.loader // Its path is among the program's headers, which were not dumped.
	}
	first, _ := r.loadAt(o.bias)
	last, _ := r.loadAt(o.dynamic)
	switch im := r.imageAt(o.bias); {
	case o.path == "" || o.bias == r.auxiliary[auxVDSO]:
	case im != nil:
		r.addImage(o.path, im)
	case first < last && last-first <= maxImageSegments:
		// Linkers put code before the dynamic section.
		r.addLoads(o.path, symtab.ID{}, r.loads[first:last], profile.LinkAddress, o.bias)
	}
}

// findLinkMap returns the address of the first object, or 0. The program starts at loads[first].
// Without its headers, the data that follows its code is searched for the dynamic section.
func (r *reader) findLinkMap(first int, program *image) uint64 {
	const debugTag = 21
	places := slices.DeleteFunc(slices.Clone(r.loads[first:min(first+8, len(r.loads))]), segment.isCode)
	if program != nil {
		places = nil
		for _, s := range program.segments {
			if s.kind == segmentDynamic {
				places = append(places, segment{address: program.bias + s.address, fileSize: s.fileSize})
			}
		}
	}
	m, left := r.memory, uint64(maxSearched)
	for _, s := range places {
		size := min(s.fileSize, left)
		left -= size
		for at := s.address; at-s.address < size; at += m.word {
			if m.pointer(at, 0) != debugTag {
				continue
			}
			// DT_DEBUG points to a struct r_debug, whose first object must point back to this dynamic section.
			if object := m.pointer(m.pointer(at, 1), 1); object != 0 && at-m.pointer(object, 2) <= pageMask {
				return object
			}
		}
	}
	return 0
}

func (r *reader) linkedObjects(at uint64) (objects []linkedObject) {
	m, seen := r.memory, map[uint64]bool{0: true}
	for ; !seen[at] && len(objects) < maxObjects; at = m.pointer(at, 3) {
		seen[at] = true
		objects = append(objects, linkedObject{bias: m.pointer(at, 0), path: m.text(m.pointer(at, 1), maxPath), dynamic: m.pointer(at, 2)})
	}
	return objects
}
