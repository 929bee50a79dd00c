package protocol

import (
	"fmt"
	"io"
	"slices"
)

type inspection struct {
	Format   string   `json:"format"`
	Warnings []string `json:"warnings"`
	Parts    []part   `json:"parts"`
}

type part struct {
	Facts    []pair    `json:"facts"`
	Listings []listing `json:"listings"`
}

// A listing leaves out its rows, which are asked for a page at a time.
type listing struct {
	Name      string   `json:"name"`
	Columns   []string `json:"columns"`
	OnRequest bool     `json:"onRequest"`
}

func (s *Server) inspect(r request) (any, error) {
	found, err := remembered(s.inspections, r.File, s.session.Inspect)
	if err != nil {
		return nil, err
	}
	answer := inspection{Format: found.Format, Warnings: found.Warnings, Parts: make([]part, len(found.Parts))}
	for i, description := range found.Parts {
		p := &answer.Parts[i]
		for _, f := range description.Facts {
			p.Facts = append(p.Facts, pair{Name: f.Name, Value: fmt.Sprint(f.Value)})
		}
		for _, l := range description.Listings {
			p.Listings = append(p.Listings, listing{Name: l.Name, Columns: l.Columns, OnRequest: l.OnRequest})
		}
	}
	return answer, nil
}

// content writes a file as it is stored, which is how the page reads source code from an archive.
func (s *Server) content(w io.Writer, r request) error {
	file, found := s.session.Content(r.File)
	if !found {
		return fmt.Errorf("%s is not one of the files", r.File)
	}
	_, err := io.Copy(w, io.NewSectionReader(file, 0, file.Size))
	return err
}

func (s *Server) listing(r request) (any, error) {
	found, err := remembered(s.inspections, r.File, s.session.Inspect)
	if err != nil {
		return nil, err
	}
	if uint(r.Part) >= uint(len(found.Parts)) || uint(r.Listing) >= uint(len(found.Parts[r.Part].Listings)) {
		return nil, fmt.Errorf("%s has no such listing", r.File)
	}
	return pageOf(found.Parts[r.Part].Listings[r.Listing].Rows, r, exactCells), nil
}

// exactCells copies a row, with text in place of the integers that JavaScript would round.
func exactCells(row []any) []any {
	const digitsHeldExactly = 15
	cells := slices.Clone(row)
	for i, cell := range cells {
		if text := fmt.Sprint(cell); len(text) > digitsHeldExactly {
			cells[i] = text
		}
	}
	return cells
}
