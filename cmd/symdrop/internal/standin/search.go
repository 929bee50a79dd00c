package standin

import (
	"cmp"
	"hash/crc32"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

const systemDebugFolder = "/usr/lib/debug"

// A search finds a binary's debug files where addr2line and llvm-symbolizer look for them.
type search struct {
	*session
	// debugFolders hold .build-id trees, and linkFolder mirrors the binaries' own folders.
	debugFolders []string
	linkFolder   string
	dsymHints    []string
	dwp          string
	// read holds the objects in each file that was tried.
	read map[string][]*symtab.Object
}

func (s *search) buildIDPaths(id string) (paths []string) {
	if len(id) < 4 || strings.Trim(id, "0123456789abcdefABCDEF") != "" {
		return nil
	}
	id = strings.ToLower(id)
	for _, folder := range choose(len(s.debugFolders) > 0, s.debugFolders, []string{systemDebugFolder}) {
		paths = append(paths, filepath.Join(folder, ".build-id", id[:2], id[2:]+".debug"))
	}
	return paths
}

// debugFile returns the separate debug file of a binary, or nil. Its id or checksum must fit.
func (s *search) debugFile(binary *symtab.Object, path string) *symtab.Object {
	var paths []string
	for _, id := range binary.IDs {
		paths = append(paths, s.buildIDPaths(id.Code)...)
	}
	for _, place := range slices.Compact([]string{path, realPath(path)}) {
		folder, base := filepath.Split(place)
		for _, bundle := range append([]string{place}, s.dsymHints...) {
			paths = append(paths, filepath.Join(strings.TrimSuffix(filepath.Clean(bundle), ".dSYM")+".dSYM", "Contents", "Resources", "DWARF", base))
		}
		paths = append(paths, strings.TrimSuffix(place, filepath.Ext(base))+".pdb")
		if link := binary.Link.Name; link != "" {
			absolute, _ := filepath.Abs(folder) // Without a working directory, the other places remain.
			paths = append(paths, filepath.Join(folder, link), filepath.Join(folder, ".debug", link),
				filepath.Join(cmp.Or(s.linkFolder, systemDebugFolder), absolute, link))
		}
	}
	for _, candidate := range paths {
		objects, _ := s.objectsAt(candidate) // Most places hold nothing.
		for _, o := range objects {
			saysMore := o.Detail > binary.Detail || o.Detail == symtab.Lines && o != binary
			if saysMore && (hasID(o, binary.IDs...) || binary.Link.Name != "" && checksum(o.File) == binary.Link.CRC) {
				return o
			}
		}
	}
	return nil
}

func hasID(o *symtab.Object, ids ...symtab.ID) bool {
	for _, id := range ids {
		if slices.ContainsFunc(o.IDs, func(own symtab.ID) bool { _, same := own.Compare(id); return same }) {
			return true
		}
	}
	return false
}

func checksum(file input.File) uint32 {
	sum := crc32.NewIEEE()
	_, _ = io.CopyBuffer(sum, io.NewSectionReader(file, 0, file.Size), make([]byte, 1<<20)) // A failed read gives another sum.
	return sum.Sum32()
}

func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path)
}

// companions finds the dwz, .dwo and .dwp files of one file.
type companions struct {
	*search
	binaryPath, ownPath string
}

// Find implements symtab.Companions.
func (c companions) Find(name string, id symtab.ID) (found []*symtab.Object) {
	paths := append(c.buildIDPaths(id.Code), name)
	for _, place := range []string{realPath(c.ownPath), c.binaryPath} {
		// A tree that was moved keeps only the end of the recorded path.
		for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "/") {
			paths = append(paths, filepath.Join(filepath.Dir(place), rest))
		}
	}
	if strings.HasSuffix(name, ".dwp") {
		paths = append(paths, c.dwp, c.binaryPath+".dwp")
	}
	for _, path := range paths {
		objects, _ := c.objectsAt(path) // Most places hold nothing.
		for _, o := range objects {
			if (id.IsZero() || hasID(o, id)) && !slices.Contains(found, o) {
				found = append(found, o)
			}
		}
	}
	return found
}
