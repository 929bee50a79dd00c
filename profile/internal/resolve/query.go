package resolve

import (
	"cmp"
	"iter"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Probe returns a resolved profile with a frame for each meaning that a process address could have.
// It reuses what the recorded frames showed of each module and address space, so that a question
// costs little and cannot sway an inference.
func (r *Resolution) Probe(addr uint64) (*profile.Profile, error) {
	return r.probe(framesAt(r.Profile, addr))
}

// ProbeOffset is Probe for a place that is given as an unknown frame is named, MODULE+OFFSET.
// It also returns the place's address as List gives addresses.
func (r *Resolution) ProbeOffset(id profile.ModuleID, offset uint64) (*profile.Profile, uint64, error) {
	frame := profile.Frame{Kind: profile.RelativeAddress, Address: offset, Module: id}
	for _, recorded := range r.Profile.Frames {
		if recorded.Module != id {
			continue
		}
		// An unknown function whose bounds are known is named by its start, which counts from the module's base.
		unknown := r.Profile.Funcs[r.Profile.Sites[recorded.Site].Func].Flags&profile.Unknown != 0
		if unknown && recorded.Resolved.FuncSize > 0 && recorded.Resolved.FuncStart == offset {
			frame.Kind = profile.RelativeAddress
			break
		}
		// Any other is named by its address as recorded.
		if recorded.Kind == profile.FileOffset || recorded.Kind == profile.LinkAddress {
			frame.Kind = recorded.Kind
		}
	}
	probed, err := r.probe([]profile.Frame{frame})
	if err != nil {
		return nil, 0, err
	}
	if b := r.bindingOf(id); b.table != nil && probed.Frames[1].Resolved.HasAddress {
		offset = probed.Frames[1].Resolved.Address + b.base + b.slideIn(MappingsOf(r.Profile, id))
	}
	return probed, offset, nil
}

func (r *Resolution) probe(frames []profile.Frame) (*profile.Profile, error) {
	p := build.New(build.Count).P
	p.Modules, p.Spaces, p.Frames = r.Profile.Modules, r.Profile.Spaces, append(p.Frames, frames...)
	probe := newResolver(p, r.locator, r.names)
	bySpace := map[profile.SpaceID][]profile.FrameID{}
	for i, frame := range frames {
		own := []profile.FrameID{profile.FrameID(i + 1)}
		if mayAttach(p, frame) {
			bySpace[frame.Space] = own
		}
		if frame.Module == 0 {
			continue
		}
		if b := *r.bindingOf(frame.Module); b.table != nil {
			if !b.live && !b.prepared[frame.Kind] {
				b.prepare(p, frame.Module, own)
			}
			probe.record(b.lookUp(p, own))
		}
	}
	for _, placed := range r.placements {
		placed.frames = bySpace[placed.space]
		probe.placements = append(probe.placements, placed)
	}
	probe.resolvePlaced()
	probe.nameFrames()
	return probe.Finish()
}

// bindingOf also serves a module that had no frames, and so was not bound while resolving.
func (r *Resolution) bindingOf(id profile.ModuleID) *binding {
	if b := r.bindings[id]; b != nil {
		return b
	}
	return bind(r.Profile, id, nil, r.locator.Table(r.locator.Match(r.Profile.Modules[id]).Used...))
}

// framesAt returns the frame that each address space would have recorded for addr. In a profile
// with no mappings, addr is taken as a link-time address in each module.
func framesAt(p *profile.Profile, addr uint64) []profile.Frame {
	var frames []profile.Frame
	mapped := false
	for id, space := range p.Spaces[1:] {
		frame := profile.Frame{Kind: profile.ProcessAddress, Address: addr, Space: profile.SpaceID(id + 1)}
		for _, mapping := range space.Mappings {
			// A memory map explains only what the recording does not.
			if mapped = true; mapping.Start <= addr && addr < mapping.End && (frame.Module == 0 || !mapping.Listed) {
				frame = mapping.Frame(profile.SpaceID(id+1), addr)
			}
		}
		frames = append(frames, frame)
	}
	for id := 1; id < len(p.Modules) && !mapped; id++ {
		frames = append(frames, profile.Frame{Kind: profile.LinkAddress, Address: addr, Module: profile.ModuleID(id)})
	}
	return frames
}

// A Listing is the symbols of one module.
type Listing struct {
	// Symbols ascend. Slide added to their addresses gives the process's.
	Symbols iter.Seq[symtab.Symbol]
	Slide   uint64
	// Notes tell of damage and doubts.
	Notes []string
}

// List reads the symbols of a module.
func (r *Resolution) List(id profile.ModuleID) Listing {
	var placed []symtab.Table
	for _, p := range r.placements {
		if p.module == id {
			placed = append(placed, p.Table)
		}
	}
	if len(placed) > 0 {
		return Listing{Symbols: symbolsOf(placed...)}
	}
	b := r.bindingOf(id)
	if b.table == nil {
		return Listing{Symbols: symbolsOf()}
	}
	return Listing{Symbols: symbolsOf(b.table), Slide: b.slideIn(MappingsOf(r.Profile, id)), Notes: b.allNotes()}
}

func symbolsOf(tables ...symtab.Table) iter.Seq[symtab.Symbol] {
	var all []symtab.Symbol
	for _, table := range tables {
		index, _ := guard.Call(table.Symbols) // Damage is among the table's notes.
		if index == nil {
			continue
		}
		if len(tables) == 1 {
			return index.All()
		}
		all = slices.AppendSeq(all, index.All())
	}
	slices.SortStableFunc(all, func(a, b symtab.Symbol) int { return cmp.Compare(a.Start, b.Start) })
	return slices.Values(all)
}

// slideIn returns the module's load bias in the first of its mappings that tells it.
func (b *binding) slideIn(mappings []profile.Mapping) uint64 {
	if b.hasSlide {
		return b.slide
	}
	for _, mapping := range mappings {
		origin := mapping.Start - mapping.Offset
		switch mapping.Kind {
		case profile.RelativeAddress:
			return origin - b.base
		case profile.LinkAddress:
			return origin
		}
		for _, segment := range b.segments {
			if segment.Executable && mapsCode(mapping) {
				return origin + segment.Offset - segment.Address
			}
		}
	}
	return 0
}

// Files returns the table by which a module's frames were named, whose Layout().Base their resolved addresses count from.
// It returns nil if they were named by what the running process said, and no file has their code.
func (r *Resolution) Files(id profile.ModuleID) *locate.Table {
	if b := r.bindingOf(id); !b.live && !slices.ContainsFunc(r.placements, func(p placement) bool { return p.module == id }) {
		return r.locator.ForCode(r.Profile.Modules[id], b.files)
	}
	for _, p := range r.placements {
		if _, hasCode := p.Table.(machine.Code); hasCode && p.module == id {
			return r.locator.Table(p.source)
		}
	}
	return nil
}
