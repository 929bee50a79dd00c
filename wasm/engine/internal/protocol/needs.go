package protocol

// What the page needs in order to fetch symbols from a store, and to remember them: both go by the names of indexes.

import (
	"fmt"
	"io"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/symidx"
)

type need struct {
	Module  string   `json:"module"`
	Indexes []string `json:"indexes"`
	// Unserved says that no file has the module's id. Otherwise one has, but lacks lines.
	Unserved bool `json:"unserved"`
}

// modulesOf returns a profile's modules, with those of a saved comparison's baseline.
func modulesOf(result *symbolicate.Result) []profile.Module {
	if result.Baseline == nil {
		return result.Modules
	}
	return slices.Concat(result.Modules, result.Baseline.Modules)
}

// needsOf leaves out companions such as .dwo files, which have no index of their own.
func needsOf(result *symbolicate.Result) []need {
	isModule := map[[2]string]bool{}
	for _, module := range modulesOf(result) {
		isModule[[2]string{module.Name, module.Path}] = true
	}
	var needs []need
	for _, n := range result.Needs() {
		if names := symidx.Candidates(n.Module.ID, "", ""); len(names) > 0 && isModule[[2]string{n.Module.Name, n.Module.Path}] {
			needs = append(needs, need{n.Module.Name, names, n.Have == symtab.Companion})
		}
	}
	return needs
}

func (s *Server) suppliedFaults() []pair {
	var faults []pair
	for _, f := range s.supplied {
		if err := s.damage[f.Name]; err != nil {
			faults = append(faults, pair{f.Name, err.Error()})
		}
	}
	return faults
}

type build struct {
	Module string `json:"module"`
	ID     string `json:"id"`
	Index  string `json:"index"`
}

// builds lists the profile's modules that the user's files match by id. A guess is never among them.
func (s *Server) builds(r request) (any, error) {
	result, err := s.resolve(r)
	if err != nil {
		return nil, err
	}
	unlisted := map[string]bool{}
	indexes, _ := s.session.Indexes() // Its warnings are of files that have no id, or are tied to one run.
	for _, index := range indexes {
		unlisted[index.Name] = true
	}
	builds := []build{}
	for _, module := range modulesOf(result) {
		for _, name := range symidx.Candidates(module.ID, "", "") {
			if unlisted[name] && module.Report.Status == profile.Matched {
				unlisted[name], builds = false, append(builds, build{module.Name, module.ID.String(), name})
			}
		}
	}
	return builds, nil
}

// index writes the index that is called r.File.
func (s *Server) index(w io.Writer, r request) error {
	indexes, _ := s.session.Indexes()
	at := slices.IndexFunc(indexes, func(index symbolicate.Index) bool { return index.Name == r.File })
	if at < 0 {
		return fmt.Errorf("none of the files is of the build %s", r.File)
	}
	if _, err := indexes[at].Write(w); err != nil { // The index itself tells of any companion file that it lacked.
		return err
	}
	for _, name := range indexes[at].Files {
		if err := s.damage[name]; err != nil {
			return fmt.Errorf("%s is damaged: %w", name, err)
		}
	}
	return nil
}
