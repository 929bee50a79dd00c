package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

// layers lists the core's packages from the bottom up. Each may import the layers below it and its own
// subpackages. A package belongs to the longest entry that holds it, and "*" is any other package of that folder.
var layers = []string{
	"symtab/input", "symtab/machine", "symtab/verbatim", "symtab", "symtab/internal/*", "symtab/*",
	"profile", "profile/internal/*", "profile/internal/unwind", "profile/*",
	"profile/internal/formats", "profile/internal/catalog", "profile/internal/locate",
	"profile/internal/resolve", "profile/internal/analyze", "profile/internal/bundle", "profile/symbolicate",
}

func layerOf(pkg string) string {
	for at := pkg; strings.Contains(at, "/"); at = path.Dir(at) {
		for _, layer := range []string{at, path.Dir(at) + "/*"} {
			if slices.Contains(layers, layer) {
				return layer
			}
		}
	}
	return pkg
}

// mayImport holds the rules for one of the core's files, and a package of this module.
func mayImport(file, imported string) bool {
	from, to := layerOf(path.Dir(file)), layerOf(imported)
	switch {
	case from == "symtab" && to == "symtab/internal/*":
		return true // The demanglers and the sort lie below symtab, and the decoders above it.
	case to == "profile/internal/unwind" && from != to:
		// Unwinding comes after reading. It lies below the readers only for the adapter of Profile.Unwind.
		return from == "profile/symbolicate" || path.Base(file) == "deprecated.go"
	case to == "symtab/*" && strings.HasPrefix(from, "profile"), to == "profile/*" && from != to:
		// No stage names a format. Only writing an index, and the excerpts that hold one, are tied to one.
		return from == "profile/internal/formats" ||
			imported == "symtab/symidx" && (file == "profile/symbolicate/index.go" || path.Dir(file) == "profile/internal/pack")
	}
	return slices.Contains(layers, to) && slices.Index(layers, to) <= slices.Index(layers, from)
}

func TestImportsFollowTheStages(t *testing.T) {
	root := os.DirFS(fixture.Root(t))
	visit := func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") || strings.HasSuffix(path.Dir(file), "test") {
			return err
		}
		source, _ := fs.ReadFile(root, file)
		parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.ImportsOnly)
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			own, isOwn := strings.CutPrefix(imported, "github.com/symdrop/symdrop/")
			if isOwn && !mayImport(file, own) || slices.Contains([]string{"os", "os/exec", "net", "net/http"}, imported) {
				t.Errorf("%s imports %s", file, imported)
			}
		}
		return err
	}
	for _, folder := range []string{"symtab", "profile"} {
		if err := fs.WalkDir(root, folder, visit); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheImportRulesRefuseAStepBack(t *testing.T) {
	for file, imported := range map[string]string{
		"profile/internal/catalog/read.go":  "profile/internal/locate",
		"profile/internal/locate/match.go":  "profile/internal/unwind",
		"profile/internal/unwind/walker.go": "profile/internal/resolve",
		"profile/internal/resolve/job.go":   "symtab/elf",
		"profile/internal/resolve/names.go": "profile/crash",
		"profile/internal/analyze/top.go":   "profile/symbolicate",
		"profile/internal/build/builder.go": "profile/internal/catalog",
		"profile/perf/data.go":              "profile/internal/unwind",
		"profile/gecko/import.go":           "symtab/nm",
		"symtab/elf/table.go":               "profile",
		"profile/symbolicate/session.go":    "wasm/edge",
	} {
		if mayImport(file, imported) {
			t.Errorf("%s may import %s", file, imported)
		}
	}
}
