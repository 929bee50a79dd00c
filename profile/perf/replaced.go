package perf

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// An inode tells apart the files that had one path. A file system uses a freed number again at once,
// with a new generation. The device is left out, since the kernel's events and /proc disagree on it
// for overlayfs and btrfs. Zero is unknown: perf has no generation for what it copies from /proc.
type inode struct{ number, generation uint64 }

func (a inode) sameAs(b inode) bool {
	return a.number == b.number && (a.generation == b.generation || a.generation == 0 || b.generation == 0)
}

// maxVersions bounds the search on a build machine, where one path is rewritten thousands of times.
const maxVersions = 64

// A pathHistory holds the files that were mapped under one path with no build ID of their own.
type pathHistory struct {
	versions []*fileVersion
	// current is the last one that was mapped while it still had the path.
	current *fileVersion
	// atStart is the first that had the path when the recording started.
	atStart *fileVersion
}

type fileVersion struct {
	inode
	// ordinal is the position in pathHistory.versions.
	ordinal int
	// twin is set where another container's file had the same path at the start. Neither replaced the
	// other, and perf reads the build ID of each, so they stay one module.
	twin *fileVersion
	// module is 0 until the file is first needed.
	module profile.ModuleID
}

// identify finds which of its path's files a mapping is of.
func (m *machine) identify(mapped *mapping) {
	if mapped.inode.number == 0 || mapped.Path == "" || !mapped.executable() {
		return
	}
	history := m.paths[mapped.Path]
	if history == nil {
		history = &pathHistory{}
		m.paths[mapped.Path] = history
	}
	for _, version := range slices.Backward(history.versions[max(0, len(history.versions)-maxVersions):]) {
		if version.sameAs(mapped.inode) {
			mapped.version, version.generation = version, max(version.generation, mapped.inode.generation)
			break
		}
	}
	if mapped.version == nil {
		mapped.version = &fileVersion{inode: mapped.inode, ordinal: len(history.versions)}
		history.versions = append(history.versions, mapped.version)
		if mapped.atStart && !mapped.deleted {
			mapped.version.twin, history.atStart = history.atStart, cmp.Or(history.atStart, mapped.version)
		}
	}
	mapped.version = cmp.Or(mapped.version.twin, mapped.version)
	if history.current == nil || !mapped.deleted {
		history.current = mapped.version
	}
}

// moduleOfVersion gives each file of a path a module of its own.
func (m *machine) moduleOfVersion(module profile.Module, version *fileVersion) profile.ModuleID {
	if version.module == 0 {
		name := module.Name
		if version.ordinal > 0 {
			module.Name += "/" + strconv.Itoa(version.ordinal) // Only to keep the builder from merging them.
		}
		version.module = m.Module(module)
		m.P.Modules[version.module].Name = name
	}
	return version.module
}

// setReplacedApart takes the build ID, the name and the path from each file that another has replaced.
// perf reads build IDs when the recording ends, so all three lead to the symbols of the last file.
func (m *machine) setReplacedApart() {
	hasFrames, replaced := make([]bool, len(m.P.Modules)), make([]bool, len(m.P.Modules))
	for _, frame := range m.P.Frames {
		hasFrames[frame.Module] = true
	}
	for _, path := range slices.Sorted(maps.Keys(m.paths)) {
		history, count := m.paths[path], 0
		for _, version := range history.versions {
			if version == history.current || version.module == 0 {
				continue
			}
			mark := "[replaced]"
			if count++; count > 1 {
				mark = "[replaced-" + strconv.Itoa(count) + "]"
			}
			module := &m.P.Modules[version.module]
			replaced[version.module] = true
			module.Name, module.Path, module.ID = module.Name+mark, module.Path+mark, symtab.ID{}
			if hasFrames[version.module] {
				m.Warnf("%s was replaced during the recording, or differs between containers. perf looks only at the last file, "+
					"so the one with inode %d is the module %s, whose build is unknown: assign it its symbol file, or record with --buildid-mmap",
					path, version.number, module.Name)
			}
		}
	}
	// The names that perf script printed came from the last file too.
	for i := range m.P.Frames {
		if frame := &m.P.Frames[i]; replaced[frame.Module] {
			frame.Site = 0
		}
	}
}
