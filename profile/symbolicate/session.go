// Package symbolicate is the engine's public face. A Session takes files and runs the stages under
// profile/internal in order: catalog, locate, unwind, resolve and analyze.
package symbolicate

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/analyze"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/formats"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/profile/internal/resolve"
	"github.com/symdrop/symdrop/profile/internal/unwind"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Options configure a Session. The zero value is ready to use.
type Options struct {
	Settings input.Settings
	// Progress is called now and then during long work.
	Progress func(Progress)
	// Find meets a Need from wherever the host can reach: the system, debuginfod, a store. Its files are used
	// only where their id or checksum fits. have is the best that the session holds for the module.
	Find func(module profile.Module, have symtab.Detail) []input.File
	// FindBinary is called for a module's binary itself, if what Find gave lacks the unwind rules or instructions
	// that a stage reads. It is also called for a module that has neither an id nor a file: a file whose
	// name is that module's Path is then used as a guess, unless the recording contradicts it.
	FindBinary func(module profile.Module) []input.File
	// Damaged is called when a symbol file fails to read, which otherwise is only a note in a report.
	Damaged func(name string, err error)
	// Delegate is for a host whose threads share no memory. It offers a Job to another thread, which calls Job.Run.
	// Without it, jobs run on goroutines. Either way the callbacks above are called one at a time.
	Delegate func(Job) (collect func(wait bool) (answer []byte, pending bool))
}

// A Session holds files, which may come in any order and at any time. What it resolves depends
// only on the set of files. It is not safe for concurrent use.
type Session struct {
	files      *catalog.Catalog
	find       func(module profile.Module, have symtab.Detail) []input.File
	findBinary func(module profile.Module) []input.File
	delegate   locate.Delegate
	// tables and names keep decoded symbols and demangled names from one result to the next.
	tables locate.Cache
	names  resolve.Names
}

// NewSession returns a Session with no files.
func NewSession(options Options) *Session {
	observer := catalog.Observer{OnProgress: options.Progress, OnDamage: options.Damaged}
	return &Session{files: catalog.New(formats.All, options.Settings, observer), find: options.Find, findBinary: options.FindBinary,
		delegate: options.Delegate, tables: locate.Cache{}, names: resolve.Names{}}
}

// Add tells what each file is, reading only headers. A bad file is noted in Files and costs no
// other. The only error is for too many files, and then none is added.
func (s *Session) Add(sources ...Source) error { return s.files.Add(sources...) }

// AddFor adds a file that is tied to a run, such as a JIT map or a list of kernel symbols, for the profiles
// with these names alone. Process ids and addresses recur, so it could misname the frames of another.
func (s *Session) AddFor(file input.File, profiles ...string) error {
	return s.files.AddFor(file, profiles)
}

// Files reports on every file, in the order in which they were added.
func (s *Session) Files() []FileReport { return s.files.Reports() }

// Content returns the file with this name in Files, which may be a member of an archive.
func (s *Session) Content(name string) (file input.File, found bool) {
	if f := s.files.File(name); f != nil {
		return f.Source.File, true
	}
	return file, false
}

// Profiles returns the sorted names of the profiles that the user gave one by one or,
// if there are none, of those that came in folders.
func (s *Session) Profiles() []string { return s.files.Profiles() }

// Assign says that a file holds the symbols of the module with this name or path, in place of
// any earlier choice. A file with another id is still not used.
func (s *Session) Assign(module, fileName string) error { return s.files.Assign(module, fileName) }

// Set changes one setting. An empty value removes it.
func (s *Session) Set(name, value string) { s.files.Set(name, value) }

// Settings lists every setting that some format understands.
func Settings() []input.Setting { return formats.Settings(formats.All) }

// Inspect describes the file called name.
func (s *Session) Inspect(name string) (inspection Inspection, err error) {
	locator := s.locator()
	s.meetNeeds(locator, func() { inspection, err = analyze.Inspect(s.files, locator, name) })
	return inspection, err
}

// Read returns the profile that Resolve starts from, for a host that looks for files by its modules.
// The session keeps it, so it must not be changed.
func (s *Session) Read(name string) (*profile.Profile, error) {
	if name == "" {
		return profileOf(s.Builds()), nil
	}
	return s.files.Read(name)
}

// Resolve names the frames of the profile in the file called name, with the files added so far.
// The empty name gives a profile with no samples whose modules are the symbol files' builds.
func (s *Session) Resolve(name string) (*Result, error) {
	recorded, err := s.Read(name)
	if err != nil {
		return nil, err
	}
	s.files.Supply(recorded.Embedded)
	result, err := s.runStages(name, recorded, locate.New(s.files.SnapshotFor(name), s.tables))
	if err != nil || recorded.Baseline == nil {
		return result, err
	}
	baseline, err := s.runStages(name, recorded.Baseline, locate.New(s.files.Snapshot().ForBaseline(), s.tables))
	if err != nil {
		return nil, err
	}
	result.Baseline, result.origin.needs = baseline.Profile, append(result.origin.needs, baseline.Needs()...)
	return result, nil
}

// runStages resolves one profile, which was read from the file called name.
func (s *Session) runStages(name string, recorded *profile.Profile, locator *locate.Locator) (_ *Result, err error) {
	locator.Delegate = s.delegate
	s.meetNeeds(locator, func() { resolve.Survey(recorded, locator) })

	var unwound *profile.Profile
	var threads []unwind.Thread
	s.meetNeeds(locator, func() {
		unwound, err = guard.Call(func() (p *profile.Profile, err error) {
			p, threads, err = unwind.Threads(recorded, locator.CodeTable)
			return p, err
		})
	})
	if err != nil {
		return nil, s.files.File(name).Unreadable(err)
	}

	var resolution *resolve.Resolution
	s.meetNeeds(locator, func() { resolution, err = resolve.Profile(unwound, locator, s.names) })
	if err != nil {
		return nil, err
	}
	// A guess can be tested only once there are stacks, and a wrong one has shaped them. Each round refuses more modules.
	if resolution.SettleRefusals() {
		return s.runStages(name, recorded, locator)
	}

	analyze.WeighModules(resolution.Profile, recorded)
	return &Result{Profile: resolution.Profile, origin: &origin{s, locator, recorded, resolution, locator.Unmet(), threads}}, nil
}

func (s *Session) locator() *locate.Locator { return locate.New(s.files.Snapshot(), s.tables) }

// meetNeeds runs a stage, offers the needs that it brought up to the host, and runs it again for as long
// as the host supplies new files. No stage calls the host itself.
func (s *Session) meetNeeds(locator *locate.Locator, stage func()) {
	for again := true; again; {
		stage()
		again = false
		for _, need := range locator.NewNeeds() {
			if s.find != nil && s.files.Supply(s.find(need.Module, need.Have)) {
				again = true
			}
		}
		if again || s.findBinary == nil {
			continue // The new files may hold what a binary was wanted for.
		}
		for _, module := range locator.NewBinaryNeeds() {
			again = s.files.Supply(s.findBinary(module)) || again
		}
	}
}
