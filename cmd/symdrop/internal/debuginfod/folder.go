package debuginfod

import (
	"debug/elf"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
)

func isFolder(server *url.URL) bool {
	return server.Scheme == "file" && server.Path != "" && (server.Host == "" || server.Host == "localhost")
}

func folderOf(server *url.URL) string {
	if onDrive := strings.TrimPrefix(server.Path, "/"); filepath.VolumeName(onDrive) != "" {
		return onDrive
	}
	return server.Path
}

// findInFolder takes a folder that is laid out as a server's URLs are, as elfutils' client does.
// Any other folder is searched for the build ID.
func (c *Client) findInFolder(folder string, q query) (string, error) {
	if _, err := os.Stat(folder); err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(folder, "buildid")); err == nil || q.kind == source {
		path := filepath.Join(folder, "buildid", q.buildID, q.kind, q.path)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return "", errMiss
		}
		return path, q.check(path)
	}
	if _, searched := c.folders[folder]; !searched {
		c.folders[folder] = indexFolder(folder)
	}
	for _, o := range c.folders[folder] {
		isBuild := slices.ContainsFunc(o.IDs, func(id symtab.ID) bool { _, same := id.Compare(symtab.ID{Code: q.buildID}); return same })
		if isBuild && (q.kind == debugInfo && o.Detail != symtab.Exports || q.kind == executable && hasCode(o.File.Name)) {
			return o.File.Name, nil
		}
	}
	return "", errMiss
}

// A folderIndex has the ELF files under a folder, richest first.
type folderIndex []*symtab.Object

func indexFolder(folder string) (index folderIndex) {
	// The separator makes the walk enter a folder that is a link. What cannot be read is left out.
	_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
		objects, _ := readELF(path)
		for _, o := range objects {
			o.File.Name, index = path, append(index, o)
		}
		return nil
	})
	slices.SortStableFunc(index, func(a, b *symtab.Object) int { return int(b.Detail) - int(a.Detail) })
	return index
}

// hasCode tells a binary from a debug file, whose sections of code are empty.
func hasCode(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return slices.ContainsFunc(file.Sections, func(s *elf.Section) bool { return s.Type == elf.SHT_PROGBITS && s.Flags&elf.SHF_EXECINSTR != 0 })
}
