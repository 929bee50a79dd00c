package symbolicate

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A Result is a resolved profile: every frame has a site and every module a report.
// It stays as it is when files are added to its Session.
type Result struct {
	*profile.Profile
	resolver *resolver
}

// Resolve names the frames of the profile in the file called name, with the files added so far.
// The empty name gives a profile with no samples whose modules are the symbol files' builds.
func (s *Session) Resolve(name string) (*Result, error) {
	p, err := s.Read(name)
	if err != nil {
		return nil, err
	}
	if p.Unwind != nil {
		if p, err = s.unwind(p); err != nil {
			return nil, s.byName[name].unreadable(err)
		}
	}
	return s.resolve(p)
}

// A resolver does one pass over one profile.
type resolver struct {
	*build.Builder
	session  *Session
	recorded *profile.Profile
	// answers holds what the tables said of each frame.
	answers []symtab.Location
	// hasLines holds the modules whose files can tell lines.
	hasLines map[profile.ModuleID]bool
	// bindings has the tables of the modules that were looked into.
	bindings   map[profile.ModuleID]*binding
	placements []placement
	named      moduleNames
}

func (s *Session) newResolver(p *profile.Profile) *resolver {
	return &resolver{
		Builder:  build.Resume(p),
		session:  s,
		recorded: p,
		answers:  make([]symtab.Location, len(p.Frames)),
		hasLines: map[profile.ModuleID]bool{},
		bindings: map[profile.ModuleID]*binding{},
	}
}

func (s *Session) resolve(p *profile.Profile) (*Result, error) {
	r := s.newResolver(p)
	r.attach()
	frames := make([][]profile.FrameID, len(r.P.Modules))
	for id := range r.P.Frames {
		if frame := &r.P.Frames[id]; frame.Kind != profile.NoAddress {
			frames[frame.Module] = append(frames[frame.Module], profile.FrameID(id))
			frame.Resolved = asRecorded(*frame)
		}
	}
	s.archives.Load(r.filesFor(frames))
	for id := 1; id < len(frames); id++ {
		if len(frames[id]) > 0 {
			s.progress("resolving", r.P.Modules[id].Name, id-1, len(frames)-1)
		}
		r.resolveModule(profile.ModuleID(id), frames[id])
	}
	r.resolvePlaced()
	r.resolveInterrupted()
	r.warnOfStrayAssignments()
	s.archives.Trim()
	r.nameFrames()
	r.weighModules(r.P)
	r.answers = nil
	resolved, err := r.Finish()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Source.Name, err)
	}
	return &Result{Profile: resolved, resolver: r}, nil
}

// filesFor yields the user's files that the modules with frames will use.
func (r *resolver) filesFor(frames [][]profile.FrameID) iter.Seq[input.File] {
	return func(yield func(input.File) bool) {
		for id := 1; id < len(frames); id++ {
			if len(frames[id]) == 0 {
				continue
			}
			for _, o := range r.session.match(r.P.Modules[id], false).used {
				if !yield(o.file.source.File) {
					return
				}
			}
		}
	}
}

// asRecorded is what is known of a frame's place with no file at hand.
func asRecorded(frame profile.Frame) profile.Resolved {
	switch {
	case frame.Resolved.HasAddress:
		return frame.Resolved
	case frame.Kind == profile.SymbolOffset || frame.Kind == profile.WasmFunction || frame.Kind == profile.Key:
		return profile.Resolved{}
	}
	return profile.Resolved{Address: stepBack(frame, frame.Address), HasAddress: true}
}

// stepBack moves a return address into the call before it.
func stepBack(frame profile.Frame, addr uint64) uint64 {
	if frame.Return && addr > 0 {
		return addr - 1
	}
	return addr
}

func (r *resolver) resolveModule(id profile.ModuleID, frames []profile.FrameID) {
	module := &r.P.Modules[id]
	m := r.session.match(*module, len(frames) > 0)
	var unread []string
	if len(frames) > 0 {
		m, unread = r.session.withoutUnreadable(m)
	}
	// A saved report keeps what it said until a file says better.
	if module.Report.Status == "" || len(m.used) > 0 {
		module.Report = m.report(*module)
	}
	module.Report.Notes = slices.Concat(module.Report.Notes, unread)
	if len(frames) == 0 {
		return
	}
	b := r.bind(id, m, frames)
	if b.table != nil {
		if len(m.used) == 0 {
			module.Report.Status, module.Report.Hint, module.Report.Fetch = profile.Matched, "", ""
		}
		r.hasLines[id] = m.detail() == symtab.Lines
		r.lookUp(frames, b.table, b.address, b.base)
		if m.status == profile.Guessed && m.detail() >= symtab.Functions {
			r.checkGuess(b, frames)
		}
	}
	for _, note := range b.allNotes() {
		module.Report.Notes = addNote(module.Report.Notes, note)
	}
}

// lookUp asks a table about frames in one sorted batch. address gives the table's address
// for a frame, and base is what the table's addresses are above relative ones.
func (r *resolver) lookUp(frames []profile.FrameID, table symtab.Table, address func(profile.Frame) (uint64, bool), base uint64) {
	var asked []profile.FrameID
	var own []uint64
	for _, id := range frames {
		if addr, ok := address(r.P.Frames[id]); ok {
			asked, own = append(asked, id), append(own, addr)
		}
	}
	batch := slices.Compact(slices.Sorted(slices.Values(own)))
	locations, _ := table.Lookup(batch) // Damage is among the table's notes.
	for i, id := range asked {
		position, _ := slices.BinarySearch(batch, own[i])
		location, frame := locations[position], &r.P.Frames[id]
		if frame.Kind == profile.WasmFunction && len(location.Frames) > 0 {
			// An index names a whole function, and no line or inlined call within it.
			outer := location.Frames[len(location.Frames)-1]
			outer.Line = 0
			location.Frames = []symtab.Frame{outer}
		}
		r.answers[id] = location
		if frame.Kind == profile.WasmFunction || frame.Kind == profile.Key {
			continue
		}
		frame.Resolved.Address, frame.Resolved.HasAddress = own[i]-base, true
		if location.Size > 0 {
			frame.Resolved.FuncStart, frame.Resolved.FuncSize = location.Start-base, location.Size
		}
		if len(location.Frames) > 0 {
			frame.Resolved.Label = r.String(location.Label)
		}
	}
}

func (r *resolver) warnOfStrayAssignments() {
	for _, name := range slices.Sorted(maps.Keys(r.session.assigned)) {
		if !slices.ContainsFunc(r.P.Modules, func(m profile.Module) bool { return m.Name == name || m.Path == name }) {
			r.Warnf("it has no module %s, so the file assigned to that name is not used for it", name)
		}
	}
}
