package main

import (
	"encoding/hex"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

const systemDebugFolder = "/usr/lib/debug"

// finder returns the session's way to reach files that the user did not name.
// The session uses them only where their id fits.
func (in *inputs) finder() (func(profile.Module, symtab.Detail) []input.File, error) {
	fetch, err := in.fetcher()
	return func(module profile.Module, have symtab.Detail) []input.File {
		paths := in.companionPaths(module)
		var debugFiles []string
		if id := buildID(module.ID); !in.noSystem {
			paths = append(paths, recordedPaths(module)...)
			if id != "" {
				debugFiles = []string{filepath.Join(systemDebugFolder, ".build-id", id[:2], id[2:]+".debug")}
			}
		}
		files := existingFiles(debugFiles)
		if id := buildID(module.ID); fetch != nil && id != "" && len(files) == 0 && have < symtab.Lines {
			files = fetch(module.Name, id)
		}
		return append(files, existingFiles(paths)...)
	}, err
}

// buildID returns an id in the form that paths and URLs take, or "" if it has none.
func buildID(id symtab.ID) string {
	if raw, err := hex.DecodeString(id.Code); err == nil && len(raw) >= 2 {
		return hex.EncodeToString(raw)
	}
	return ""
}

func existingFiles(paths []string) []input.File {
	var files []input.File
	for _, path := range paths {
		if file, ok := regularFile(path); ok {
			files = append(files, file)
		}
	}
	return files
}

func recordedPaths(module profile.Module) []string {
	if !filepath.IsAbs(module.Path) {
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
