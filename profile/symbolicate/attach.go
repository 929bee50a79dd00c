package symbolicate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// A placement is what one run-tied source says of a range of one address space.
type placement struct {
	symtab.Placement
	source *object
	space  profile.SpaceID
	// frames are those of the space that only a placement can explain.
	frames []profile.FrameID
	notes  *[]string
	// module is where the placement's symbols are listed.
	module profile.ModuleID
}

func (p placement) holds(addr uint64) bool { return p.Start <= addr && addr < p.End }

// attach offers every address space to the sources that are tied to a run. It applies the
// mappings that they give, and keeps their tables for resolvePlaced.
func (r *resolver) attach() {
	sources := richestFirst(slices.Clone(r.session.given.attachers))
	if len(sources) == 0 {
		return
	}
	frames := make([][]profile.FrameID, len(r.P.Spaces))
	for id, frame := range r.P.Frames {
		if r.mayAttach(frame) {
			frames[frame.Space] = append(frames[frame.Space], profile.FrameID(id))
		}
	}
	heard, byPID := map[*object]bool{}, map[int][]*object{}
	for _, o := range sources {
		byPID[o.PID] = append(byPID[o.PID], o)
	}
	for id := 1; id < len(frames); id++ {
		space, asked := profile.SpaceID(id), sources
		if pid := r.P.Spaces[id].PID; pid != 0 && len(byPID[pid]) > 0 {
			asked = richestFirst(slices.Concat(byPID[pid], byPID[0]))
		}
		placements, refusals := r.offer(asked, space, frames[id], heard)
		// A memory map tells the other sources more than the recording did, so they are asked again.
		if maps := keep(placements, func(p placement) bool { return p.Table == nil }); len(maps) > 0 {
			r.applyMappings(maps)
			unexplained := keep(frames[id], func(id profile.FrameID) bool { return r.P.Frames[id].Kind == profile.ProcessAddress })
			placements, refusals = r.offer(asked, space, unexplained, heard)
		}
		for _, refusal := range refusals {
			r.Warnf("%s", refusal)
		}
		r.placements = append(r.placements, keep(placements, func(p placement) bool { return p.Table != nil })...)
	}
	for _, o := range sources {
		if given := o.file.source; !heard[o] && !given.InFolder && given.Fallback == 0 && len(o.file.objects) == 1 && len(r.P.Samples.Stack) > 0 {
			r.Warnf("%s is not used, since it explains none of the addresses. Check that it, and any setting for it, is of this run", o.file.Name)
		}
	}
	slices.SortStableFunc(r.placements, func(a, b placement) int { return cmp.Compare(b.Rank, a.Rank) })
}

// mayAttach reports whether a source that is tied to a run could explain a frame.
func (r *resolver) mayAttach(frame profile.Frame) bool {
	return (frame.Kind == profile.ProcessAddress || frame.Kind == profile.Key) && r.P.Modules[frame.Module].Place == nil
}

// offer also returns why sources placed nothing, and marks as heard those that said anything.
func (r *resolver) offer(sources []*object, id profile.SpaceID, frames []profile.FrameID, heard map[*object]bool) (placements []placement, refusals []string) {
	space := r.P.Spaces[id]
	run := symtab.Run{Space: space.Name, PID: space.PID, Settings: r.session.options.Settings}
	for _, mapping := range space.Mappings {
		run.Mappings = append(run.Mappings, mapping.Mapping)
	}
	for _, frame := range frames {
		run.Addresses = append(run.Addresses, r.P.Frames[frame].Address)
	}
	slices.Sort(run.Addresses)
	run.Addresses = slices.Compact(run.Addresses)
	for _, source := range sources {
		run.Peers = append(run.Peers, source.Object)
	}
	for _, source := range sources {
		notes := new([]string)
		run.Note = func(message string) { *notes = addNote(*notes, message) }
		placed, err := guard(func() ([]symtab.Placement, error) { return source.Attach(run) })
		if err != nil {
			r.Warnf("%s: %v", source.file.Name, err)
		}
		for _, one := range placed {
			placements = append(placements, placement{Placement: one, source: source, space: id, frames: frames, notes: notes})
		}
		heard[source] = heard[source] || len(placed)+len(*notes) > 0 || err != nil
		for _, note := range *notes {
			if len(placed) == 0 {
				refusals = append(refusals, source.file.Name+": "+note)
			} else if placed[0].Table == nil {
				r.Warnf("%s: %s", source.file.Name, note)
			}
		}
	}
	return placements, refusals
}

// resolvePlaced names, from the placed tables, the frames that no module's own files named.
func (r *resolver) resolvePlaced() {
	for i := range r.placements {
		p := &r.placements[i]
		frames := keep(p.frames, func(id profile.FrameID) bool {
			frame := r.P.Frames[id]
			return p.holds(stepBack(frame, frame.Address)) && outerName(r.answers[id]) == ""
		})
		if len(frames) == 0 {
			continue
		}
		table := &openTable{session: r.session, object: p.source, table: p.Table, answers: map[uint64]symtab.Location{}}
		r.lookUp(frames, table, func(frame profile.Frame) (uint64, bool) { return stepBack(frame, frame.Address), true }, 0)
		var served []profile.ModuleID
		for _, id := range frames {
			frame := &r.P.Frames[id]
			if outerName(r.answers[id]) == "" {
				continue
			}
			if r.unowned(*frame) {
				if p.module == 0 {
					p.module = r.moduleFor(symtab.Mapping{Path: cmp.Or(p.Path, p.source.File.Base()), Start: p.Start, End: p.End})
				}
				frame.Module = p.module
			}
			served = appendNew(served, frame.Module)
		}
		for _, id := range served {
			p.module = cmp.Or(p.module, id)
			p.credit(&r.P.Modules[id].Report, table.notes)
		}
	}
}

// credit records in a module's report that p named some of its frames.
func (p placement) credit(report *profile.Report, damage []string) {
	if len(report.Files) == 0 {
		*report = profile.Report{Status: profile.Matched}
	}
	report.Files = appendNew(report.Files, p.source.file.Name)
	if !p.Certain && report.Status == profile.Matched {
		report.Status = profile.Guessed
		report.Hint = fmt.Sprintf("Nothing proves that %s is from this run. If it is not, these names are wrong.", p.source.file.Name)
	}
	for _, note := range slices.Concat(*p.notes, damage) {
		report.Notes = addNote(report.Notes, note)
	}
}
