package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

// A walk gathers the files under a folder. web/api/node-files.ts has the same rules.
type walk struct {
	root, realRoot string
	wanted         func(within string, isFolder bool) bool
	// visited holds the real paths of folders, and links the links to folders that are still to be followed.
	visited map[string]bool
	links   []string

	files    []input.File
	problems []string
}

// filesUnder returns the files under a folder, following links, and a message for each thing that it could not read.
// wanted sees each entry's path within the folder, and prunes folders too.
func filesUnder(folder string, wanted func(within string, isFolder bool) bool) (files []input.File, problems []string) {
	w := walk{root: folder, realRoot: realPath(folder), wanted: wanted, visited: map[string]bool{}}
	w.visit(".", w.realRoot)
	// Links come last, so that a file which has a path without them is known by that one.
	for i := 0; i < len(w.links); i++ {
		link := filepath.Join(folder, w.links[i])
		if target := realPath(link); target != w.realRoot && contains(target, w.realRoot) {
			w.problems = append(w.problems, filepath.ToSlash(link)+": it is a link to a folder above, and is not followed")
		} else {
			w.visit(w.links[i], target)
		}
	}
	return w.files, w.problems
}

func (w *walk) visit(folder, realFolder string) {
	if w.visited[realFolder] {
		return
	}
	w.visited[realFolder] = true
	entries, err := os.ReadDir(filepath.Join(w.root, folder))
	if err != nil {
		w.cannotRead(folder, err)
	}
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		within := path.Join(folder, entry.Name())
		if entry.Type().IsRegular() && !w.wanted(within, false) {
			continue // A large build tree is searched without a call for each file.
		}
		info, err := os.Stat(filepath.Join(w.root, within))
		switch {
		case !w.wanted(within, err == nil && info.IsDir()):
		case err != nil:
			w.cannotRead(within, err)
		case entry.IsDir():
			w.visit(within, filepath.Join(realFolder, entry.Name()))
		case info.IsDir():
			w.links = append(w.links, within)
		case info.Mode().IsRegular():
			w.files = append(w.files, fileAt(filepath.Join(w.root, within), info))
		}
	}
}

func (w *walk) cannotRead(within string, err error) {
	reason := strings.ToLower(cmp.Or(errors.Unwrap(err), err).Error()) // WebAssembly's messages begin with a capital.
	w.problems = append(w.problems, fmt.Sprintf("%s: it cannot be read, and is left out: %s", filepath.ToSlash(filepath.Join(w.root, within)), reason))
}

// realPath returns an absolute path without links or, if there is none, the path itself.
func realPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	if here, err := os.Getwd(); err == nil && !filepath.IsAbs(resolved) {
		return filepath.Join(realPath(here), resolved)
	}
	return resolved
}

func contains(folder, path string) bool {
	within, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(within)
}
