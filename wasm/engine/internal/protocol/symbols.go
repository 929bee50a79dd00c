package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A page is some rows of a sequence that may be too long to send, or even to count.
type page[Row any] struct {
	Rows []Row `json:"rows"`
	More bool  `json:"more"`
}

func pageOf[Row any](rows iter.Seq[Row], r request, keep func(Row) Row) (p page[Row]) {
	skipped := 0
	for row := range rows {
		switch {
		case skipped < r.Skip:
			skipped++
		case len(p.Rows) < r.Limit:
			p.Rows = append(p.Rows, keep(row))
		default:
			p.More = true
			return p
		}
	}
	return p
}

func parseAddresses(texts ...string) ([]uint64, error) {
	addresses := make([]uint64, len(texts))
	for i, text := range texts {
		var ok bool
		if addresses[i], ok = input.Hex(strings.TrimSpace(text)); !ok {
			return nil, fmt.Errorf("%q is not an address: give up to 16 hex digits, as in 0x1d5d", text)
		}
	}
	return addresses, nil
}

func (s *Server) symbols(r request) (any, error) {
	bounds, err := parseAddresses(cmp.Or(r.From, "0"), cmp.Or(r.To, "0"))
	if err != nil {
		return nil, err
	}
	result, err := s.resolve(r)
	if err != nil {
		return nil, err
	}
	query := symbolicate.Query{Module: r.Module, Kinds: r.Kinds, Text: r.Text, From: bounds[0], To: bounds[1]}
	return pageOf(result.Symbols(query), r, func(s symbolicate.Symbol) symbolicate.Symbol { return s }), nil
}

// at takes an address, or an offset from the module or function that r.Text names.
func (s *Server) at(r request) (any, error) {
	address, err := parseAddresses(r.From)
	if err != nil {
		return nil, err
	}
	result, err := s.resolve(r)
	switch {
	case err != nil:
		return nil, err
	case r.Text == "":
		return result.At(address[0])
	case slices.ContainsFunc(result.Modules, func(m profile.Module) bool { return m.Name == r.Text || m.Path == r.Text }):
		return result.AtOffset(r.Text, address[0])
	}
	return inFunction(result, r.Text, address[0])
}

// inFunction tells what lies at an offset in each function of a name, which may lack its parameters.
func inFunction(result *symbolicate.Result, name string, offset uint64) (places []symbolicate.Place, err error) {
	known := false
	for symbol := range result.Symbols(symbolicate.Query{Text: name}) {
		if symbol.Name != name && symbol.Linkage != name && !strings.HasPrefix(symbol.Name, name+"(") {
			continue
		}
		known = true
		found, err := result.At(uint64(symbol.Start) + offset)
		if err != nil {
			return nil, err
		}
		places = append(places, slices.DeleteFunc(found, func(p symbolicate.Place) bool { return p.Module != symbol.Module })...)
	}
	if !known {
		return nil, fmt.Errorf("no module or function is called %q", name)
	}
	return places, nil
}

type lookedUp struct {
	Address symbolicate.Address `json:"address"`
	Frames  []symbolicate.Frame `json:"frames"`
}

type lookupAnswer struct {
	Results  []lookedUp `json:"results"`
	Warnings []string   `json:"warnings"`
}

// lookup takes link-time addresses and adjusts nothing.
func (s *Server) lookup(r request) (any, error) {
	addresses, err := parseAddresses(r.Addresses...)
	if err != nil {
		return nil, err
	}
	build, err := s.onlyBuild(r.Arch)
	if err != nil {
		return nil, err
	}
	batch := slices.Compact(slices.Sorted(slices.Values(addresses)))
	locations, _ := build.Table().Lookup(batch) // Damage is among the build's notes.
	results := make([]lookedUp, len(addresses))
	for i, address := range addresses {
		position, _ := slices.BinarySearch(batch, address)
		results[i].Address = symbolicate.Address(address)
		for _, frame := range locations[position].Frames {
			results[i].Frames = append(results[i].Frames, symbolicate.Frame{Function: frame.DisplayName(), File: frame.File, Line: frame.Line})
		}
		if frames := results[i].Frames; len(frames) > 0 {
			frames[len(frames)-1].Also = symbolicate.Also(locations[position])
		}
	}
	return lookupAnswer{Results: results, Warnings: build.Notes()}, nil
}

func (s *Server) onlyBuild(arch string) (*symbolicate.Build, error) {
	builds := s.session.Builds()
	if len(builds) == 0 {
		return nil, errors.New("none of the files holds symbols")
	}
	var fitting []*symbolicate.Build
	var all []string
	for _, build := range builds {
		all = append(all, fmt.Sprintf("%s (%s)", build.Files[0], cmp.Or(build.Arch, "any architecture")))
		if arch == "" || build.Arch == "" || build.Arch == symtab.Arch(arch) {
			fitting = append(fitting, build)
		}
	}
	if len(fitting) != 1 {
		return nil, fmt.Errorf("give the files of one build, and an architecture that it has; these hold %s", strings.Join(all, ", "))
	}
	return fitting[0], nil
}
