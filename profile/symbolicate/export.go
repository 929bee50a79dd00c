package symbolicate

import (
	"io"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/formats"
)

// Exports lists the formats that p can be written as. A nil p lists them all.
func Exports(p *profile.Profile) []profile.Export { return formats.Exports(p) }

// Export returns the named format, if p can be written so. The empty name is p's default.
func Export(p *profile.Profile, name string) (profile.Export, error) { return formats.Export(p, name) }

// Write writes a resolved profile in a format, gzipped if asked. The html format needs the
// built viewer, which only a host has: see report.ExportWith.
func Write(w io.Writer, p *profile.Profile, export profile.Export, gzipped bool) error {
	return formats.Write(w, p, export, gzipped)
}

// OutputName returns the usual base name for p written in a format. If it ends in .gz,
// the content is to be gzipped.
func OutputName(p *profile.Profile, export profile.Export) string {
	return formats.OutputName(p, export)
}
