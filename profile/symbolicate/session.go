// Package symbolicate is the only place where profiles meet symbols. A Session tells files
// apart, matches them to a profile's modules, resolves every address and reports what it did.
package symbolicate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate/internal/archive"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

const maxFiles = 200_000

// Options configure a Session. The zero value is ready to use.
type Options struct {
	Settings input.Settings
	// Progress is called now and then during long work.
	Progress func(Progress)
	// Find offers more files for a module, from wherever the host can reach. They are used only
	// where their id or checksum fits. have is the best that the session holds for the module.
	Find func(module profile.Module, have symtab.Detail) []input.File
	// Damaged is called when a symbol file fails to read, which otherwise is only a note in a report.
	Damaged func(name string, err error)
}

// Progress says how far one stage has come. Total is 0 when it is unknown.
type Progress struct {
	// Stage is "scanning" (files), "reading" (bytes) or "resolving" (modules).
	Stage string `json:"stage"`
	// Name is the file or module in hand.
	Name  string `json:"name"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// A Source is a file and how the user gave it.
type Source struct {
	input.File
	// InFolder marks a file that came with its folder: if it is unknown, that is no error.
	InFolder bool
	// SymbolsOnly keeps the file from being taken as a profile.
	SymbolsOnly bool
	// Module assigns the file to the module with this name or path.
	Module string
	// Fallback is above 0 for a file from a search path. Of several builds that share a name,
	// the one with the lowest Fallback is used.
	Fallback int
}

// A Session holds files, which may come in any order and at any time. What it resolves depends
// only on the set of files. It is not safe for concurrent use.
type Session struct {
	options Options
	files   []*file
	byName  map[string]*file
	// given holds the user's objects, and found those that came from Options.Find.
	given, found catalog
	foundFiles   map[string]bool
	assigned     map[string][]*file
	archives     archive.Walker
	// generation counts additions, so that work which lacked a file is done again.
	generation int
	demangled  demangled
}

// NewSession returns a Session with no files.
func NewSession(options Options) *Session {
	settings := input.Settings{}
	maps.Copy(settings, options.Settings)
	options.Settings = settings
	return &Session{
		options:    options,
		byName:     map[string]*file{},
		foundFiles: map[string]bool{},
		assigned:   map[string][]*file{},
		demangled:  demangled{},
	}
}

// Add tells what each file is, reading only headers. A bad file is noted in Files and costs no
// other. The only error is for too many files, and then none is added.
func (s *Session) Add(sources ...Source) error {
	if len(s.files)+len(sources) > maxFiles {
		return fmt.Errorf("%d files are %w of 200,000: give only the folders that hold symbols",
			len(s.files)+len(sources), input.ErrLimit)
	}
	s.generation++
	for i, source := range sources {
		s.progress("scanning", source.Name, i, len(sources))
		s.add(source)
	}
	return nil
}

func (s *Session) add(source Source) {
	f := s.identify(source)
	// Files dropped from two folders can share a name, and neither may displace the other.
	for first := s.byName[f.Name]; s.byName[f.Name] != nil; first.namesakes++ {
		f.Name = fmt.Sprintf("%s (%d)", source.Name, first.namesakes+2)
	}
	s.files = append(s.files, f)
	s.byName[f.Name] = f
	s.given.add(f.objects)
	if source.Module != "" {
		s.assigned[source.Module] = append(s.assigned[source.Module], f)
	}
	if f.Kind == KindArchive {
		s.addMembers(f)
	}
}

// addMembers adds an archive's files as if they had come in a folder.
func (s *Session) addMembers(f *file) {
	member := f.source
	member.InFolder = true
	_, err := guard(func() (any, error) {
		head, _ := s.watch(f).Head() // Damage shows again in the walk.
		return nil, s.archives.Walk(head, func(content input.File) error {
			if len(s.files) >= maxFiles {
				return fmt.Errorf("with its members the files are %w of 200,000", input.ErrLimit)
			}
			member.File = content
			s.add(member)
			return nil
		})
	})
	if err != nil {
		f.fail(err)
		s.damaged(f, err)
	}
}

// Files reports on every file, in the order of their adding.
func (s *Session) Files() []FileReport {
	reports := make([]FileReport, len(s.files))
	for i, f := range s.files {
		reports[i] = f.FileReport
	}
	return reports
}

// Profiles returns the sorted names of the profiles that the user gave one by one or,
// if there are none, of those that came in folders.
func (s *Session) Profiles() []string {
	var named, inFolders []string
	for _, f := range s.files {
		switch {
		case f.Kind != KindProfile:
		case f.source.InFolder:
			inFolders = append(inFolders, f.Name)
		default:
			named = append(named, f.Name)
		}
	}
	if len(named) == 0 {
		named = inFolders
	}
	slices.Sort(named)
	return named
}

// Assign says that a file holds the symbols of the module with this name or path, in place of
// any earlier choice. A file with another id is still not used.
func (s *Session) Assign(module, fileName string) error {
	f := s.byName[fileName]
	if f == nil || f.Kind != KindSymbols {
		return fmt.Errorf("%s is not one of the symbol files", fileName)
	}
	s.assigned[module] = []*file{f}
	s.generation++
	return nil
}

// Set changes one setting. An empty value removes it.
func (s *Session) Set(name, value string) {
	s.options.Settings[name] = value
	if value == "" {
		delete(s.options.Settings, name)
	}
	for _, f := range s.files {
		if f.reader != nil && len(f.reader.Settings) > 0 {
			f.profile = nil
		}
	}
}

// Settings lists every setting that some format understands.
func Settings() []input.Setting {
	var settings []input.Setting
	for _, format := range formats {
		for _, setting := range format.settings() {
			if !slices.Contains(settings, setting) {
				settings = append(settings, setting)
			}
		}
	}
	return settings
}

func (s *Session) progress(stage, name string, done, total int) {
	if s.options.Progress != nil {
		s.options.Progress(Progress{Stage: stage, Name: name, Done: int64(done), Total: int64(total)})
	}
}

// guard runs a format's code, so that a fault in it costs one file and not the session.
// The standard library's debug packages say that bad input may make them panic.
func guard[T any](run func() (T, error)) (result T, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = errors.Join(err, fmt.Errorf("its content stopped the reader (%v)", fault))
		}
	}()
	return run()
}
