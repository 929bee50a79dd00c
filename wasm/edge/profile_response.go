package edge

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

func (h *handler) export(ctx context.Context, p *profile.Profile, format string) (profile.Export, error) {
	export, err := symbolicate.Export(p, format)
	if err != nil || export.Name != report.Export.Name {
		return export, err
	}
	if h.ReportTemplate == nil {
		return export, refuse(http.StatusNotImplemented, "this server has no viewer to put in a report: ask for another format")
	}
	template, err := h.ReportTemplate(ctx)
	if err != nil {
		return export, refuse(http.StatusNotImplemented, "%w", err)
	}
	return report.ExportWith(template), nil
}

// describeModules tells what a format may have no place for: what is a guess, and what is unknown.
func describeModules(header http.Header, p *profile.Profile) {
	const mostWarnings, longest = 12, 500
	warnings := slices.Clone(p.Warnings)
	counts := map[profile.Status]int{}
	for _, module := range p.Modules[1:] {
		if r := module.Report; r.Samples != 0 {
			counts[r.Status]++
			if r.Status != profile.Matched || len(r.Notes) > 0 {
				warnings = append(warnings, fmt.Sprintf("%s: %s. %s", module.Name, r.Status, strings.TrimSpace(r.Hint+" "+strings.Join(r.Notes, " "))))
			}
		}
	}
	var tally []string
	for _, status := range []profile.Status{profile.Matched, profile.Guessed, profile.Mismatch, profile.Ambiguous, profile.Missing} {
		tally = append(tally, fmt.Sprintf("%s=%d", status, counts[status]))
	}
	header.Set("Symdrop-Modules", strings.Join(tally, ", "))
	for _, warning := range warnings[:min(len(warnings), mostWarnings)] {
		header.Add("Symdrop-Warning", strconv.QuoteToASCII(warning[:min(len(warning), longest)]))
	}
}

func checkStrict(query url.Values, p *profile.Profile) error {
	if strict := query.Get("strict"); !query.Has("strict") || strict == "0" || strict == "false" {
		return nil
	}
	for _, module := range p.Modules[1:] {
		if r := module.Report; module.LacksSymbols() {
			return refuse(http.StatusUnprocessableEntity, "%s: %s. %s", module.Name, r.Status, r.Hint)
		}
	}
	return nil
}

func writeProfile(w http.ResponseWriter, p *profile.Profile, export profile.Export) error {
	mediaType := export.MediaType
	if strings.HasPrefix(mediaType, "text/") && !strings.Contains(mediaType, "charset") {
		mediaType += "; charset=utf-8"
	}
	w.Header().Set("Content-Type", mediaType)
	// The body repeats what the request said, so no browser may run it as a page of this origin.
	w.Header().Set("Content-Disposition", "attachment")
	started := &startedWriter{Writer: w}
	err := symbolicate.Write(started, p, export, false)
	if err != nil && started.started {
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		return refuse(http.StatusInternalServerError, "the profile cannot be written as %s: %w", export.Name, err)
	}
	return nil
}

// A startedWriter tells whether it is too late to answer with an error, and the connection must be broken.
type startedWriter struct {
	io.Writer
	started bool
}

func (w *startedWriter) Write(p []byte) (int, error) {
	w.started = true
	return w.Writer.Write(p)
}
