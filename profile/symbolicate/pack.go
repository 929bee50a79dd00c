package symbolicate

import (
	"errors"
	"io"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/bundle"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/profile/internal/unwind"
	"github.com/symdrop/symdrop/symtab/input"
)

// PackOptions choose what a pack holds.
type PackOptions struct {
	// Inputs names the profiles and crashes.
	Inputs []string
	// Sources are files of source code. Those that frames name go in.
	Sources []input.File
	// FindSource fetches a source file that is not among Sources. It may be nil.
	FindSource func(module profile.Module, path string) (input.File, bool)
	// Ask is called, perhaps twice, with each input's result. The pack can answer what it asks, such as Annotate.
	// It may be nil.
	Ask func(*Result)
}

// A PackReport says what went into a pack.
type PackReport struct {
	Members []PackMember
	// Profiles are the inputs, resolved.
	Profiles []*profile.Profile
	// LackingSources are the source files that frames name and that are not in the pack.
	LackingSources []string
	// WithMemory names the inputs that hold memory of their process, and so perhaps its secrets.
	WithMemory []string
	// Differences names the modules that the pack alone resolves otherwise than the session. There should be none.
	Differences []string
}

// A PackMember is one file of a pack.
type PackMember = bundle.Member

// Pack writes a zip file with some inputs and just what resolves them. A session that is given nothing else resolves
// them as this one does, which Pack checks before it writes.
func (s *Session) Pack(w io.Writer, options PackOptions) (report PackReport, err error) {
	if len(options.Inputs) == 0 || slices.Contains(options.Inputs, "") {
		return report, errors.New("name the profiles or crashes to pack")
	}
	recorder, inputs, isStale, err := s.record(options)
	if err == nil && isStale {
		recorder, inputs, _, err = s.record(options)
	}
	if err != nil {
		return report, err
	}
	for _, in := range inputs {
		if report.Profiles = append(report.Profiles, in.Result); holdsMemory(in.Recorded) {
			report.WithMemory = append(report.WithMemory, in.File.Name)
		}
	}
	var sources []input.File
	sources, report.LackingSources = bundle.PickSources(inputs, options.Sources)
	if options.FindSource != nil {
		sources, report.LackingSources = bundle.FindSources(inputs, sources, report.LackingSources, options.FindSource)
	}
	b := bundle.New(recorder, inputs)
	if report.Differences, err = b.Settle(resolveAlone, sources); err != nil {
		return report, err
	}
	report.Members, err = b.Write(w)
	return report, err
}

// record resolves the inputs and notes what each table is asked. isStale is set if the host supplied
// a file after the first input was resolved, which may then resolve otherwise.
func (s *Session) record(options PackOptions) (recorder *pack.Recorder, inputs []bundle.Input, isStale bool, err error) {
	// With no table open yet, every question reaches the recorder.
	recorder = new(pack.Recorder)
	watched := *s
	watched.tables = locate.Cache{}
	s.files.OpenWith(recorder.Open)
	defer s.files.OpenWith(nil)

	var results []*Result
	supplied := 0
	for i, name := range options.Inputs {
		result, err := watched.Resolve(name)
		if err != nil {
			return nil, nil, false, err
		}
		locator := result.origin.locator
		if i == 0 {
			supplied = locator.Files.Supplied.Len()
		}
		result.visitFrames()
		results, inputs = append(results, result), append(inputs, bundle.Input{
			File: s.files.File(name), Recorded: result.origin.recorded, Result: result.Profile, Inspected: result.withAnyVariables(),
			Locators: []*locate.Locator{locator, locate.New(locator.Files.ForBaseline(), watched.tables)},
		})
	}
	bundle.ShareFunctions(recorder, inputs)
	for i := 0; i < len(results) && options.Ask != nil; i++ {
		options.Ask(results[i])
	}
	return recorder, inputs, s.files.Snapshot().Supplied.Len() > supplied, nil
}

func holdsMemory(p *profile.Profile) bool {
	return slices.ContainsFunc(p.Captures, func(c profile.Capture) bool { return c.Memory != nil }) || p.Crash != nil && len(p.Crash.Variables) > 0
}

func (r *Result) withAnyVariables() *profile.Profile {
	if len(r.origin.threads) == 0 {
		return r.Profile
	}
	return r.WithVariables().Profile
}

// visitFrames asks for the variables that a viewer can show one frame at a time, at both ends of each stack.
func (r *Result) visitFrames() {
	const atEachEnd = 500
	r.inspect(func(in *unwind.Inspector) { in.AtEnds(atEachEnd, atEachEnd) })
}

// resolveAlone is a bundle.Resolver.
func resolveAlone(files []input.File, inputs []string) (results []*profile.Profile, err error) {
	session := NewSession(Options{})
	for _, f := range files {
		if err := session.Add(Source{File: f, InFolder: true}); err != nil {
			return nil, err
		}
	}
	for _, name := range inputs {
		result, err := session.Resolve(name)
		if err != nil {
			return nil, err
		}
		results = append(results, result.withAnyVariables())
	}
	return results, nil
}
