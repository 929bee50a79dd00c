package formats

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/guard"
)

const outputInfix = ".symbolicated"

// Exports lists the formats that p can be written as. A nil p lists them all.
func Exports(p *profile.Profile) []profile.Export {
	var fitting []profile.Export
	for _, export := range exports {
		if p == nil || export.Applies == nil || export.Applies(p) {
			fitting = append(fitting, *export)
		}
	}
	return fitting
}

// Export returns the named format, if p can be written so. The empty name is p's default.
func Export(p *profile.Profile, name string) (profile.Export, error) {
	if name == "" && p != nil {
		if name = p.Output; name == "" {
			name = exports[0].Name
		}
	}
	var names []string
	for _, export := range Exports(p) {
		if export.Name == name {
			return export, nil
		}
		names = append(names, export.Name)
	}
	if slices.ContainsFunc(exports, func(export *profile.Export) bool { return export.Name == name }) {
		return profile.Export{}, fmt.Errorf("%s cannot be written as %s: choose from %s",
			WithArticle(p.Format), name, strings.Join(names, ", "))
	}
	return profile.Export{}, fmt.Errorf("there is no format %q: choose from %s", name, strings.Join(names, ", "))
}

// Write writes a resolved profile in a format, gzipped if asked.
func Write(w io.Writer, p *profile.Profile, export profile.Export, gzipped bool) error {
	if gzipped {
		// The standard encoder is linked in any case, and a second would add to the engine's size.
		compressor := gzip.NewWriter(w)
		if err := Write(compressor, p, export, false); err != nil {
			return err
		}
		return compressor.Close()
	}
	buffer := bufio.NewWriterSize(w, 256<<10)
	if _, err := guard.Call(func() (any, error) { return nil, export.Write(buffer, p) }); err != nil {
		return err
	}
	return buffer.Flush()
}

// OutputName returns the usual base name for p written in a format. If it ends in .gz,
// the content is to be gzipped.
func OutputName(p *profile.Profile, export profile.Export) string {
	if export.Name == "syms" {
		return path.Base(p.Source.Name) + export.Extensions[0]
	}
	base := p.Source.Base()
	if stem := strings.TrimSuffix(base, path.Ext(base)); stem != "" {
		base = stem
	}
	return base + outputInfix + export.Extensions[0]
}

// IsOutputName reports whether OutputName could have made a base name.
func IsOutputName(base string) bool {
	return strings.HasSuffix(base, ".syms") || strings.Contains(base, outputInfix+".")
}
