// Package pack is the stored form of an input together with just what resolves it: a manifest, and excerpts
// that stand in for symbol files. docs/pack.md describes both.
package pack

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/symdrop/symdrop/profile/internal/jsonout"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/symtab/input"
)

const (
	// ManifestName is the name of a pack's first file.
	ManifestName = "symdrop-pack.json"
	version      = 1
	maxManifest  = 64 << 20
)

// A Role says what a file is to its pack.
type Role string

// The roles.
const (
	// Input is a profile or a crash.
	Input Role = "input"
	// Symbols is a symbol file that the user gave.
	Symbols Role = "symbols"
	// Found is a symbol file that the host fetched, and so is used only where its id or checksum fits.
	Found Role = "found"
	// Source is source code.
	Source Role = "source"
)

// A Manifest says how a pack's files were given, so that they are matched as their originals were.
type Manifest struct {
	Settings input.Settings
	// Files are by their paths within the pack.
	Files map[string]Entry
}

// An Entry describes one file.
type Entry struct {
	Role Role
	// Fallback is the rank of the search path that the file came from, or 0.
	Fallback int
	// Modules are the names and paths to which the file was assigned.
	Modules []string
	// At is the recorded path at which a Found file lay, if that is why it was taken.
	At string
	// Inputs are the paths of the only inputs that the file serves. It is nil if the file may serve all.
	Inputs []string
}

func errNewer(found int64) error {
	return fmt.Errorf("it has pack version %d, and this symdrop reads up to version %d: update symdrop", found, version)
}

// ReadManifest reads a manifest. It passes over the keys that it does not know.
func ReadManifest(f input.File) (*Manifest, error) {
	if f.Size > maxManifest {
		return nil, fmt.Errorf("the manifest is %w of 64 MiB", input.ErrLimit)
	}
	m, s, found := &Manifest{Settings: input.Settings{}, Files: map[string]Entry{}}, jsonscan.New(f.Stream()), int64(0)
	for key := range s.Object() {
		switch string(key) {
		case "version":
			if found = s.Int(); found > version {
				return nil, errNewer(found)
			}
		case "settings":
			for key := range s.Object() {
				name := string(key)
				m.Settings[name] = s.String()
			}
		case "files":
			for key := range s.Object() {
				path := string(key)
				m.Files[path] = readEntry(s)
			}
		}
	}
	if s.Err() == nil && found < 1 {
		return nil, errors.New("the manifest states no version")
	}
	return m, s.Err()
}

func readEntry(s *jsonscan.Scanner) (e Entry) {
	for key := range s.Object() {
		switch string(key) {
		case "role":
			e.Role = Role(s.String())
		case "fallback":
			e.Fallback = int(min(max(s.Int(), 0), 1<<15-1))
		case "at":
			e.At = s.String()
		case "inputs":
			for range s.Array() {
				e.Inputs = append(e.Inputs, s.String())
			}
		case "modules":
			for range s.Array() {
				e.Modules = append(e.Modules, s.String())
			}
		}
	}
	return e
}

// Write writes the manifest. The version comes first, so that an older reader meets nothing else.
func (m *Manifest) Write(to io.Writer) error {
	w := jsonout.New(to)
	w.Object(func() {
		w.Key("version").Int(version)
		w.Key("settings").Object(func() {
			for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
				w.Key(name).String(m.Settings[name])
			}
		})
		w.Key("files").Object(func() {
			for _, path := range slices.Sorted(maps.Keys(m.Files)) {
				e := m.Files[path]
				w.Key(path).Object(func() {
					if w.Key("role").String(string(e.Role)); e.Fallback > 0 {
						w.Key("fallback").Int(int64(e.Fallback))
					}
					if e.At != "" {
						w.Key("at").String(e.At)
					}
					if len(e.Inputs) > 0 {
						w.Key("inputs").Array(len(e.Inputs), func(i int) { w.String(e.Inputs[i]) })
					}
					if len(e.Modules) > 0 {
						w.Key("modules").Array(len(e.Modules), func(i int) { w.String(e.Modules[i]) })
					}
				})
			}
		})
	})
	return w.Close()
}
