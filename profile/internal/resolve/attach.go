package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
)

// A placement is what a source that is tied to one run, such as a JIT map, says of a range of one address space.
type placement struct {
	symtab.Placement
	source *catalog.Object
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
	sources := catalog.RichestFirst(r.locator.Files.Given.Attachers())
	if len(sources) == 0 {
		return
	}
	frames := make([][]profile.FrameID, len(r.P.Spaces))
	for id, frame := range r.P.Frames {
		if mayAttach(r.P, frame) {
			frames[frame.Space] = append(frames[frame.Space], profile.FrameID(id))
		}
	}
	r.until = lastSampleTime(r.P)
	heard, byPID := map[*catalog.Object]bool{}, map[int][]*catalog.Object{}
	for _, o := range sources {
		byPID[o.PID] = append(byPID[o.PID], o)
	}
	for id := 1; id < len(frames); id++ {
		space, asked := profile.SpaceID(id), sources
		if pid := r.P.Spaces[id].PID; pid != 0 && len(byPID[pid]) > 0 {
			asked = catalog.RichestFirst(slices.Concat(byPID[pid], byPID[0]))
		}
		placements, refusals := r.offer(asked, space, frames[id], heard)
		// A memory map tells the other sources more than the recording did, so they are asked again.
		if maps := lists.Keep(placements, func(p placement) bool { return p.Table == nil }); len(maps) > 0 {
			r.applyMappings(maps)
			unexplained := lists.Keep(frames[id], func(id profile.FrameID) bool { return r.P.Frames[id].Kind == profile.ProcessAddress })
			placements, refusals = r.offer(asked, space, unexplained, heard)
		}
		for _, refusal := range refusals {
			r.Warnf("%s", refusal)
		}
		r.placements = append(r.placements, lists.Keep(placements, func(p placement) bool { return p.Table != nil })...)
	}
	for _, o := range sources {
		if given := o.In.Source; !heard[o] && !given.InFolder && given.Fallback == 0 && len(o.In.Objects) == 1 && len(r.P.Samples.Stack) > 0 {
			r.Warnf("%s is not used, since it explains none of the addresses. Check that it, and any setting for it, is of this run", o.In.Name)
		}
	}
	sort.SliceStable(r.placements, func(i, j int) bool { return r.placements[i].Rank > r.placements[j].Rank })
	r.splitByTime()
}

// mayAttach reports whether a source that is tied to a run could explain a frame.
func mayAttach(p *profile.Profile, frame profile.Frame) bool {
	return (frame.Kind == profile.ProcessAddress || frame.Kind == profile.Key) && p.Modules[frame.Module].Live == nil
}

// offer asks sources about one address space. It returns their placements and the reasons of those that
// placed nothing, and marks as heard each source that said anything.
func (r *resolver) offer(sources []*catalog.Object, id profile.SpaceID, frames []profile.FrameID, heard map[*catalog.Object]bool) (placements []placement, refusals []string) {
	space := r.P.Spaces[id]
	run := symtab.Run{Space: space.Name, PID: space.PID, Settings: r.locator.Files.Settings, Until: r.until}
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
		run.Note = func(message string) { *notes = lists.AppendNotes(*notes, message) }
		placed, err := guard.Call(func() ([]symtab.Placement, error) { return source.Attach(run) })
		if err != nil {
			r.Warnf("%s: %v", source.In.Name, err)
		}
		for _, one := range placed {
			placements = append(placements, placement{Placement: one, source: source, space: id, frames: frames, notes: notes})
		}
		heard[source] = heard[source] || len(placed)+len(*notes) > 0 || err != nil
		for _, note := range *notes {
			if len(placed) == 0 {
				refusals = append(refusals, source.In.Name+": "+note)
			} else if placed[0].Table == nil {
				r.Warnf("%s: %s", source.In.Name, note)
			}
		}
	}
	return placements, refusals
}

// resolvePlaced names, from the placed tables, the frames that no module's own files named.
func (r *resolver) resolvePlaced() {
	for i := range r.placements {
		p := &r.placements[i]
		var answers []answer
		for _, id := range p.frames {
			if address := stepBack(r.P.Frames[id]); p.holds(address) && locate.OuterName(r.locations[id]) == "" {
				answers = append(answers, answer{frame: id, address: address})
			}
		}
		if len(answers) == 0 {
			continue
		}
		batch := batchOf(answers)
		locations, damage := r.locator.LookUpIn(p.source, p.Table, batch)
		distribute(r.P, answers, batch, locations)
		r.answerByTime(p, answers)
		r.record(answers)
		var served []profile.ModuleID
		for _, a := range answers {
			frame := &r.P.Frames[a.frame]
			if locate.OuterName(*a.Location) == "" {
				continue
			}
			if r.unowned(*frame) {
				if p.module == 0 {
					p.module = r.moduleFor(symtab.Mapping{Path: cmp.Or(p.Path, p.source.File.Base()), Start: p.Start, End: p.End})
				}
				frame.Module = p.module
			}
			served = lists.AppendNew(served, frame.Module)
		}
		for _, id := range served {
			p.module = cmp.Or(p.module, id)
			p.credit(&r.P.Modules[id].Report, damage)
		}
	}
}

// credit records in a module's report that p named some of its frames.
func (p placement) credit(report *profile.Report, damage []string) {
	if len(report.Files) == 0 {
		*report = profile.Report{Status: profile.Matched}
	}
	report.Files = lists.AppendNew(report.Files, p.source.In.Name)
	if !p.Certain && report.Status == profile.Matched {
		report.Status = profile.Guessed
		report.Hint = fmt.Sprintf("Nothing proves that %s is from this run. If it is not, these names are wrong.", p.source.In.Name)
	}
	report.Notes = lists.AppendNotes(report.Notes, slices.Concat(*p.notes, damage)...)
}
