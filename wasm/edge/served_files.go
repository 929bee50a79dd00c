package edge

import (
	"cmp"
	"net/http"
	"sync"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
)

// servedFiles answers v5 requests from the server's own symbol files. Its session lasts until
// they change, so that a file is parsed once and not for each request.
type servedFiles struct {
	mutex   sync.Mutex
	session *symbolicate.Session
	version int
	damage  error
}

// A fileSet is the server's own symbol files at one moment.
type fileSet struct {
	sources []symbolicate.Source
	version int
}

func (h *handler) currentFiles() fileSet {
	sources, version := h.CurrentSymbols()
	files := fileSet{version: version}
	for _, source := range sources {
		// What a request brings with it comes first.
		source.SymbolsOnly, source.Fallback = true, source.Fallback+1
		files.sources = append(files.sources, source)
	}
	return files
}

func damagedFile(name string, err error) error {
	return refuse(http.StatusInternalServerError, "the symbol file %s is damaged: %w", name, err)
}

// lookup returns nil if no file has the id.
func (s *servedFiles) lookup(files fileSet, id symtab.ID, offsets []uint64) (*answers, error) {
	if len(files.sources) == 0 {
		return nil, nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// A session reports a file that fails to open only once, so one that met damage is replaced.
	if s.session == nil || s.damage != nil || s.version != files.version {
		s.session = symbolicate.NewSession(symbolicate.Options{
			Damaged: func(name string, err error) { s.damage = cmp.Or(s.damage, damagedFile(name, err)) },
		})
		if err := s.session.Add(files.sources...); err != nil {
			return nil, refuse(http.StatusInternalServerError, "%w", err)
		}
		s.version = files.version
		s.damage = nil // A file that cannot even be told has no id to be asked for.
	}
	build, report := s.session.Module(profile.Module{ID: id})
	if report.Status != profile.Matched {
		return nil, nil
	}
	found, _ := lookup(build.Table(), offsets) // The session has passed the error to Damaged.
	return found, s.damage
}
