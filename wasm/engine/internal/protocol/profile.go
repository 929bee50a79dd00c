package protocol

import (
	"fmt"
	"io"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

func (s *Server) resolve(r request) (*symbolicate.Result, error) {
	return remembered(s.results, r.Profile, func(name string) (*symbolicate.Result, error) {
		for _, f := range s.session.Files() {
			if f.Name == name && f.Kind == symbolicate.KindFailed {
				return nil, fmt.Errorf("%s: %s", name, f.Message)
			}
		}
		return s.session.Resolve(name)
	})
}

func (s *Server) view(w io.Writer, r request) error {
	result, err := s.resolve(r)
	if err != nil {
		return err
	}
	return report.Encode(w, result.Profile)
}

func (s *Server) export(w io.Writer, r request) error {
	result, err := s.resolve(r)
	if err != nil {
		return err
	}
	p := *result.Profile
	if p.DefaultMetric, err = symbolicate.MetricNamed(&p, r.Metric); err != nil {
		return err
	}
	export, err := symbolicate.Export(&p, r.Format)
	if err != nil {
		return err
	}
	if export.Name == report.Export.Name {
		export = report.ExportWith([]byte(r.Template))
	}
	return symbolicate.Write(w, &p, export, r.Gzip)
}

func (s *Server) top(r request) (any, error) {
	result, err := s.resolve(r)
	if err != nil {
		return nil, err
	}
	return symbolicate.Top(result.Profile, symbolicate.TopOptions{By: r.By, NoInline: r.NoInline, Metric: r.Metric})
}

type summary struct {
	Format   string          `json:"format"`
	Warnings []string        `json:"warnings"`
	Metrics  []string        `json:"metrics"`
	Modules  []moduleSummary `json:"modules"`
	Exports  []exportSummary `json:"exports"`
}

type moduleSummary struct {
	Name    string              `json:"name"`
	Path    string              `json:"path"`
	ID      string              `json:"id"`
	Start   symbolicate.Address `json:"start"`
	End     symbolicate.Address `json:"end"`
	Status  profile.Status      `json:"status"`
	Files   []string            `json:"files"`
	Samples int64               `json:"samples"`
	Hint    string              `json:"hint"`
	Notes   []string            `json:"notes"`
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
	answer := summary{Format: result.Format, Warnings: result.Warnings}
	for _, metric := range result.Metrics {
		answer.Metrics = append(answer.Metrics, metric.Name)
	}
	for _, m := range result.Modules[1:] {
		answer.Modules = append(answer.Modules, moduleSummary{
			Name: m.Name, Path: m.Path, ID: m.ID.String(), Start: symbolicate.Address(m.Start), End: symbolicate.Address(m.End),
			Status: m.Report.Status, Files: m.Report.Files, Samples: m.Report.Samples, Hint: m.Report.Hint, Notes: m.Report.Notes,
		})
	}
	for _, export := range symbolicate.Exports(result.Profile) {
		answer.Exports = append(answer.Exports, exportSummary{
			Format: export.Name, FileName: symbolicate.OutputName(result.Profile, export), MediaType: export.MediaType,
		})
	}
	return answer, nil
}
