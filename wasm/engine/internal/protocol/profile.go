package protocol

import (
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

func (s *Server) resolve(r request) (*symbolicate.Result, error) {
	names := append([]string{r.Profile}, r.Merge...)
	return remembered(s.results, strings.Join(names, "\x00"), func(string) (*symbolicate.Result, error) { return s.session.Merge(names...) })
}

func (s *Server) view(w io.Writer, r request) error {
	result, err := s.resolve(r)
	if err != nil {
		return err
	}
	if !r.Baseline {
		return report.Encode(w, titled(result.Profile, r.Title))
	}
	if result.Baseline == nil {
		return fmt.Errorf("%s holds no baseline", r.Profile)
	}
	return report.Encode(w, result.Baseline)
}

// preview writes a view without names, or nothing if resolving them will be quick.
func (s *Server) preview(w io.Writer, r request) error {
	p, err := s.session.Preview(r.Profile)
	if p == nil {
		return err
	}
	return report.Encode(w, titled(p, r.Title))
}

// rehearse does all the work of a first view again, and keeps none of it. It gives a browser cause to optimise that code.
func (s *Server) rehearse(r request) error {
	defer runtime.GC() // Or the garbage of all the rounds would lie until the first real collection.
	session := symbolicate.NewSession(symbolicate.Options{})
	if err := session.Add(s.sources...); err != nil {
		return err
	}
	result, err := session.Resolve(r.Profile)
	if err != nil {
		return err
	}
	return report.Encode(io.Discard, result.Profile)
}

func (s *Server) export(w io.Writer, r request) error {
	result, err := s.resolve(r)
	if err != nil {
		return err
	}
	if result, err = result.WithMetric(r.Metric); err != nil {
		return err
	}
	if r.Locals {
		result = result.WithVariables()
	}
	export, err := symbolicate.Export(result.Profile, r.Format)
	if err != nil {
		return err
	}
	if export.Name == report.Export.Name {
		export = report.ExportWith([]byte(r.Template))
	}
	p, err := r.Excerpt.of(result.Profile)
	if err != nil {
		return err
	}
	return symbolicate.Write(w, titled(p, r.Title), export, r.Gzip)
}

type sourceText struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// sourceTexts gives the source files that symbol files hold. They travel apart from the view, which a saved report stores.
func (s *Server) sourceTexts(r request) (any, error) {
	result, err := s.resolve(r)
	if err != nil {
		return nil, err
	}
	texts, answer := result.Sources(), []sourceText{}
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		answer = append(answer, sourceText{path, texts[path]})
	}
	return answer, nil
}

type summary struct {
	Format   string                     `json:"format"`
	Warnings []string                   `json:"warnings"`
	Metrics  []string                   `json:"metrics"`
	Modules  []symbolicate.ModuleReport `json:"modules"`
	Exports  []exportSummary            `json:"exports"`
	// Damaged says that the list of files has news.
	Damaged bool `json:"damaged"`
	// HasBaseline says that the profile is a saved comparison.
	HasBaseline bool `json:"hasBaseline"`
	// Needs are the builds whose index would add names or lines. Faults says what is wrong with supplied files.
	Needs  []need `json:"needs"`
	Faults []pair `json:"faults"`
}

type exportSummary struct {
	Format    string `json:"format"`
	FileName  string `json:"fileName"`
	MediaType string `json:"mediaType"`
}

func (s *Server) summary(r request) (any, error) {
	result, err := s.resolve(r)
	if err != nil {
		return nil, err
	}
	answer := summary{Format: result.Format, Warnings: result.Warnings, Modules: result.ModuleReports(), Damaged: len(s.damage) > 0}
	answer.HasBaseline, answer.Needs, answer.Faults = result.Baseline != nil, needsOf(result), s.suppliedFaults()
	for _, metric := range result.Metrics {
		answer.Metrics = append(answer.Metrics, metric.Name)
	}
	for _, export := range symbolicate.Exports(result.Profile) {
		answer.Exports = append(answer.Exports, exportSummary{
			Format: export.Name, FileName: symbolicate.OutputName(result.Profile, export), MediaType: export.MediaType,
		})
	}
	return answer, nil
}
