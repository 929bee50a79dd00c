package main

import (
	"cmp"
	"encoding/hex"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/input"
)

const systemDebugFolder = "/usr/lib/debug"

// A fileServer gives the paths of local copies of a build's files.
type fileServer interface {
	DebugInfo(buildID string) (string, error)
	Executable(buildID string) (string, error)
	Source(buildID, path string) (string, error)
}

// findSymbols reaches the files that the user did not name. The session uses them only where their id fits.
func (in *inputs) findSymbols(module profile.Module, have symtab.Detail) []input.File {
	id, paths := buildID(module.ID), in.companionPaths(module)
	if !in.noSystem {
		paths = append(paths, recordedPaths(module)...)
	}
	files := existingFiles(paths...)
	if !in.noSystem && id != "" {
		files = append(files, existingFiles(filepath.Join(systemDebugFolder, ".build-id", id[:2], id[2:]+".debug"))...)
		for _, cached := range inPerfCache(id, "elf", "debug", "vdso") {
			if max(have, detailIn(files, module.ID)) < detailIn([]input.File{cached}, module.ID) {
				files = append(files, cached)
			}
		}
	}
	if in.server == nil || id == "" || module.NoFile != "" {
		return files
	}
	if have = max(have, detailIn(files, module.ID)); have == symtab.Lines {
		return files
	}
	path, err := in.server.DebugInfo(id)
	if in.reportMiss(module.Name, err); err != nil && have == symtab.Companion {
		path, _ = in.server.Executable(id) // It may still name the exported functions.
	}
	return append(files, existingFiles(path)...)
}

// findBinary gets a module's binary itself: by its id or, to be tested as a guess, by its recorded path.
func (in *inputs) findBinary(module profile.Module) []input.File {
	id := buildID(module.ID)
	if id == "" {
		return in.local.atRecordedPath(module)
	}
	var files []input.File
	if !in.noSystem {
		files = inPerfCache(id, "elf", "vdso")
	}
	if in.server == nil || module.NoFile != "" || detailIn(files, module.ID) > symtab.Companion {
		return files
	}
	path, err := in.server.Executable(id)
	in.reportMiss("the binary "+module.Name, err)
	return existingFiles(path)
}

// fetchSource gets from debuginfod, if that is allowed, a source file that the frames of a module name.
func (in *inputs) fetchSource(module profile.Module, file string) (fetched input.File, found bool) {
	id := buildID(module.ID)
	if in.server == nil || id == "" {
		return fetched, false
	}
	path, err := in.server.Source(id, file)
	if in.verbose {
		in.reportMiss(file, err)
	}
	return regularFile(path)
}

func (in *inputs) reportMiss(what string, err error) {
	if err != nil {
		in.bar.clear()
		sayf(in.cmd, "%s: debuginfod: %v", what, err)
	}
}

// detailIn returns the detail of the richest ELF file that has this id.
func detailIn(files []input.File, id symtab.ID) (detail symtab.Detail) {
	for _, file := range files {
		objects, _ := elf.Format.Read(file) // Any other file adds nothing.
		for _, o := range objects {
			if slices.ContainsFunc(o.IDs, func(own symtab.ID) bool { _, same := own.Compare(id); return same }) {
				detail = max(detail, o.Detail)
			}
		}
	}
	return detail
}

// perfCache returns the folder in which perf record keeps a copy of each sampled file.
func perfCache() string {
	home, _ := os.UserHomeDir() // With no home there is no cache to find.
	return cmp.Or(os.Getenv("PERF_BUILDID_DIR"), filepath.Join(cmp.Or(home, "/"), ".debug"))
}

// inPerfCache returns a build's files of these names. Before Linux 4.8 a build's entry was the file itself.
func inPerfCache(id string, names ...string) []input.File {
	paths := []string{filepath.Join(perfCache(), ".build-id", id[:2], id[2:])}
	for _, name := range names {
		paths = append(paths, filepath.Join(paths[0], name))
	}
	return existingFiles(paths...)
}

// buildID returns an id in the form that paths and URLs take, or "" if it has none.
func buildID(id symtab.ID) string {
	if raw, err := hex.DecodeString(id.Code); err == nil && len(raw) >= 2 {
		return hex.EncodeToString(raw)
	}
	return ""
}

// existingFiles takes paths that a recording may have chosen. Reading a pipe, a device or a file of /proc,
// which has no size, could block for good.
func existingFiles(paths ...string) []input.File {
	var files []input.File
	for _, path := range paths {
		if file, ok := regularFile(path); ok && file.Size > 0 {
			files = append(files, file)
		}
	}
	return files
}

// isLocalPath refuses two leading slashes, with which Windows would connect to the host that the path names.
func isLocalPath(path string) bool {
	return filepath.IsAbs(path) && (runtime.GOOS != "windows" || !strings.HasPrefix(filepath.ToSlash(path), "//"))
}

func recordedPaths(module profile.Module) []string {
	if !isLocalPath(module.Path) {
		return nil
	}
	return append(besides(module.Path, filepath.Base(module.Path)+".debug"), module.Path)
}

// besides lists the places beside a binary where tools put its debug file.
func besides(binary, debugLink string) []string {
	folder, base := filepath.Split(binary)
	paths := []string{
		filepath.Join(binary+".dSYM", "Contents", "Resources", "DWARF", base),
		strings.TrimSuffix(binary, filepath.Ext(base)) + ".pdb",
	}
	if debugLink = filepath.Base(debugLink); debugLink != "." {
		paths = append(paths, filepath.Join(folder, debugLink), filepath.Join(folder, ".debug", debugLink))
	}
	return paths
}

// companionPaths lists where a split DWARF or dwz file may lie beside the files that the user named.
func (in *inputs) companionPaths(wanted profile.Module) []string {
	if !wanted.ID.IsZero() && !strings.Contains(wanted.Path, "dwz") && !strings.HasSuffix(wanted.Path, ".debug") {
		return nil
	}
	var paths []string
	for _, named := range in.named {
		folder := filepath.Dir(named)
		paths = append(paths, filepath.Join(folder, wanted.Name), filepath.Join(folder, wanted.Path))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// buildTreeSources finds the files named after modules in the two trees of a B2G build.
func (in *inputs) buildTreeSources(modules []profile.Module) []symbolicate.Source {
	names := map[string]bool{}
	for _, module := range modules[1:] {
		names[module.Name] = true
	}
	var sources []symbolicate.Source
	for i, variable := range []string{"GECKO_OBJDIR", "PRODUCT_OUT"} {
		tree := os.Getenv(variable)
		if tree == "" {
			continue
		}
		files, problems := filesUnder(tree, func(within string, isFolder bool) bool {
			if isFolder {
				return variable != "GECKO_OBJDIR" || within != "dist"
			}
			return names[path.Base(within)] || names[strings.TrimSuffix(path.Base(within), path.Ext(within))]
		})
		in.reportUnread(problems)
		sources = append(sources, sourcesLike(symbolicate.Source{InFolder: true, SymbolsOnly: true, Fallback: i + 1}, files)...)
	}
	return sources
}
