// Package resolve is the fourth stage: it turns each frame's recorded address into the address that its
// module's table takes, looks it up, and gives the frame a function, file, line and inline chain.
package resolve

import (
	"fmt"
	"iter"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A Resolution is a resolved profile, with what is needed to answer questions about other addresses.
type Resolution struct {
	Profile *profile.Profile
	locator *locate.Locator
	names   Names
	// bindings has the modules that had frames.
	bindings   map[profile.ModuleID]*binding
	placements []placement
	// held has the source files of scripts, by the names that the profile shows.
	held map[string]heldSource
	// misled has the refusals of files that unwinding had already used.
	misled map[profile.ModuleID]locate.Match
}

// SettleRefusals reports whether the stacks were unwound with files that resolving then refused.
// The locator offers those no more, so the stacks can be unwound again.
func (r *Resolution) SettleRefusals() bool {
	for id, refusal := range r.misled {
		r.locator.Settle(r.Profile.Modules[id], refusal)
	}
	return len(r.misled) > 0
}

// A resolver does one pass over one profile.
type resolver struct {
	Resolution
	*build.Builder
	// locations holds what the tables said of each frame.
	locations []symtab.Location
	// hasLines holds the modules whose files can tell lines.
	hasLines map[profile.ModuleID]bool
	// guessed holds the functions that this pass has named by a guess.
	guessed map[profile.FuncID]bool
	named   moduleNames
	// displayed holds the demangled name of each linkage name.
	displayed map[profile.StringID]profile.StringID
	// ignored is the module of ignore-listed code, once there is any.
	ignored profile.ModuleID
	// until is for symtab.Run, and timed has the answers that depend on when a frame was sampled.
	until uint64
	timed map[timedFrame]symtab.Location
}

func newResolver(p *profile.Profile, locator *locate.Locator, names Names) *resolver {
	return &resolver{
		Resolution: Resolution{locator: locator, names: names, bindings: map[profile.ModuleID]*binding{}, held: map[string]heldSource{},
			misled: map[profile.ModuleID]locate.Match{}},
		Builder:   build.Resume(p),
		displayed: map[profile.StringID]profile.StringID{},
		locations: make([]symtab.Location, len(p.Frames)),
		guessed:   map[profile.FuncID]bool{},
		hasLines:  map[profile.ModuleID]bool{},
	}
}

// Profile resolves a copy of p, in which every frame has a site and every module a report.
func Profile(p *profile.Profile, locator *locate.Locator, names Names) (*Resolution, error) {
	r := newResolver(p, locator, names)
	r.attach()
	r.findOwners()
	for id := range r.P.Frames {
		if frame := &r.P.Frames[id]; frame.Kind != profile.NoAddress {
			frame.Resolved = asRecorded(*frame)
		}
	}
	frames := framesByModule(r.P)
	locator.Files.Prefetch(filesFor(r.P, frames, locator))
	r.resolveModules(frames)
	r.resolvePlaced()
	r.resolveInterrupted()
	r.reportOwnerless()
	r.warnOfStrayAssignments()
	locator.Files.Trim()
	r.nameFrames()
	resolution := r.Resolution
	var err error
	if resolution.Profile, err = r.Finish(); err != nil {
		return nil, fmt.Errorf("%s: %w", p.Source.Name, err)
	}
	return &resolution, nil
}

// Survey chooses and opens the files of the modules that p has addresses in, which brings up their needs.
// A host that meets those first is spared a whole pass of resolving.
func Survey(p *profile.Profile, locator *locate.Locator) {
	frames := framesByModule(p)
	locator.Files.Prefetch(filesFor(p, frames, locator))
	for id := 1; id < len(frames); id++ {
		if len(frames[id]) > 0 && p.Modules[id].Arch != symtab.ScriptArch {
			locator.Table(locator.Match(p.Modules[id]).Used...)
		}
	}
}

// framesByModule lists, for each module, its frames that have an address.
func framesByModule(p *profile.Profile) [][]profile.FrameID {
	frames := make([][]profile.FrameID, len(p.Modules))
	for id := range p.Frames {
		if frame := &p.Frames[id]; frame.Kind != profile.NoAddress {
			frames[frame.Module] = append(frames[frame.Module], profile.FrameID(id))
		}
	}
	return frames
}

// filesFor yields the user's files that the modules with frames will use.
func filesFor(p *profile.Profile, frames [][]profile.FrameID, locator *locate.Locator) iter.Seq[input.File] {
	return func(yield func(input.File) bool) {
		for id := 1; id < len(frames); id++ {
			if len(frames[id]) == 0 {
				continue
			}
			for _, o := range locator.MatchGiven(p.Modules[id]).Used {
				if !yield(o.In.Source.File) {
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
	case frame.Kind == profile.SymbolOffset || frame.Kind == profile.WasmFunction || frame.Kind == profile.Key || frame.Kind == profile.ScriptPlace:
		return profile.Resolved{}
	}
	return profile.Resolved{Address: stepBack(frame), HasAddress: true}
}

// stepBack returns a frame's recorded address, moved into the call if it is a return address.
func stepBack(frame profile.Frame) uint64 {
	var unknown *machine.Arch
	return unknown.Instruction(frame.Address, frame.Return)
}

// resolveModules makes a job of each module that has frames, runs the jobs, and merges them in the modules' order.
func (r *resolver) resolveModules(frames [][]profile.FrameID) {
	jobs := make([]*job, len(frames))
	for id := profile.ModuleID(1); int(id) < len(frames); id++ {
		if module := r.P.Modules[id]; len(frames[id]) > 0 && module.Arch != symtab.ScriptArch {
			match, unreadable := r.locator.WithoutUnreadable(r.locator.Match(module))
			jobs[id] = r.newJob(id, frames[id], match, unreadable)
		}
	}
	r.runJobs(lists.Keep(jobs, func(j *job) bool { return j != nil }))
	for id := profile.ModuleID(1); int(id) < len(frames); id++ {
		switch {
		case jobs[id] != nil:
			r.merge(jobs[id])
		case len(frames[id]) > 0:
			r.resolveScript(id, frames[id])
		default:
			r.reportUnsampled(&r.P.Modules[id])
		}
	}
}

func (r *resolver) newJob(id profile.ModuleID, frames []profile.FrameID, match locate.Match, unreadable []string) *job {
	return &job{p: r.P, module: id, frames: frames, match: match, files: r.locator.Table(match.Used...), unreadable: unreadable,
		wasUnwound: r.locator.WasUnwound(r.P.Modules[id])}
}

func (r *resolver) reportUnsampled(module *profile.Module) {
	module.Report = reportOn(*module, r.locator.MatchGiven(*module))
	// A scan of a dump's stack takes no frame in a module whose file is refused, so only this tells of it.
	if r.P.Crash != nil && r.P.Crash.Text == "" && module.Report.Status == profile.Mismatch {
		r.Warnf("%s: mismatch. %s", module.Name, module.Report.Hint)
	}
}

// merge puts a job's outcome into the profile. A job that refused its files is first run again without them.
func (r *resolver) merge(j *job) {
	module := &r.P.Modules[j.module]
	if j.refusal != "" || j.unproven {
		match := j.match.Unproven()
		if j.refusal != "" {
			match = r.locator.Refuse(j.match, *module, j.refusal)
		}
		if j.wasUnwound {
			r.misled[j.module] = match
		}
		j = r.newJob(j.module, j.frames, match, j.unreadable)
		j.run()
	}
	done := j.outcome
	if r.savedNamesWin(module.Report, j.frames, j.match) {
		done = r.fillIn(module.Report, done)
	} else {
		r.forgetGuesses(module.Report, j.frames, j.match)
	}
	module.Report, r.bindings[j.module], r.hasLines[j.module] = done.report, done.binding, j.match.Detail() == symtab.Lines
	r.record(done.answers)
}

// record stores answers with their frames.
func (r *resolver) record(answers []answer) {
	for _, a := range answers {
		frame := &r.P.Frames[a.frame]
		r.locations[a.frame] = *a.Location
		if frame.Kind == profile.WasmFunction || frame.Kind == profile.Key {
			continue
		}
		frame.Resolved.Address, frame.Resolved.HasAddress = a.address-a.base, true
		if a.Size > 0 {
			frame.Resolved.FuncStart, frame.Resolved.FuncSize = a.Start-a.base, a.Size
		}
		if len(a.Frames) > 0 {
			frame.Resolved.Label = r.String(a.Label)
		}
	}
}

func (r *resolver) warnOfStrayAssignments() {
	for _, name := range r.locator.Files.AssignedModules() {
		if !slices.ContainsFunc(r.P.Modules, func(m profile.Module) bool { return m.Name == name || m.Path == name }) {
			r.Warnf("it has no module %s, so the file assigned to that name is not used for it", name)
		}
	}
}
