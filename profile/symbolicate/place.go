package symbolicate

import (
	"cmp"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// A Place is what lies at one address.
type Place struct {
	Address Address `json:"address"`
	Module  string  `json:"module"`
	Path    string  `json:"path"`
	// Frames is the inline chain, innermost first. It is empty when nothing names the address.
	Frames []Frame `json:"frames"`
	// Offset counts from the start of the real function.
	Offset uint64 `json:"offset"`
	// Label is a place inside the function, such as an assembler label or a bytecode span.
	Label string `json:"label,omitempty"`
}

// A Frame is one function of an inline chain, as it is shown.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     uint32 `json:"line"`
}

// At tells what lies at a process address, taken as it is. Processes can differ, so there may be
// several answers; there is none for an address in no module. Where the profile tells no process
// addresses, addr is taken as a link-time address in each module.
func (r *Result) At(addr uint64) ([]Place, error) {
	probed, err := r.resolver.probe(framesAt(r.Profile, addr))
	if err != nil {
		return nil, err
	}
	var places []Place
	for id := 1; id < len(probed.Frames); id++ {
		frame, place := probed.Frames[id], placeOf(probed, profile.FrameID(id), addr)
		inModule := frame.Module != 0 && (frame.Kind != profile.LinkAddress || len(place.Frames) > 0)
		if inModule && !slices.ContainsFunc(places, func(p Place) bool { return p.Path == place.Path && p.Offset == place.Offset }) {
			places = append(places, place)
		}
	}
	return places, nil
}

// probe returns a profile of just these frames. They are resolved with what the recorded ones showed of
// each module and address space, so that a question costs little and cannot sway an inference.
func (r *resolver) probe(frames []profile.Frame) (*profile.Profile, error) {
	p := build.New(build.Count).P
	p.Modules, p.Spaces, p.Frames = r.P.Modules, r.P.Spaces, append(p.Frames, frames...)
	probe := r.session.newResolver(p)
	bySpace := map[profile.SpaceID][]profile.FrameID{}
	for i, frame := range frames {
		own := []profile.FrameID{profile.FrameID(i + 1)}
		if r.mayAttach(frame) {
			bySpace[frame.Space] = own
		}
		if frame.Module == 0 || r.bindingOf(frame.Module) == nil {
			continue
		}
		b := *r.bindings[frame.Module]
		if !b.placed && !b.learned[frame.Kind] {
			b.learn(p, frame.Module, own)
		}
		probe.lookUp(own, b.table, b.address, b.base)
	}
	for _, placed := range r.placements {
		placed.frames = bySpace[placed.space]
		probe.placements = append(probe.placements, placed)
	}
	probe.resolvePlaced()
	probe.nameFrames()
	return probe.Finish()
}

// framesAt returns the frame that each address space would have recorded for addr.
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

// Places lists the profile's own addresses that lie in a module, in order. They are the
// process's where the profile tells them.
func (r *Result) Places() []Place {
	type recorded struct {
		address uint64
		frame   profile.FrameID
	}
	mappings := map[profile.ModuleID][]profile.Mapping{}
	var all []recorded
	for id, frame := range r.Frames {
		if frame.Module == 0 || !frame.Resolved.HasAddress && frame.Kind != profile.Key {
			continue
		}
		if _, ok := mappings[frame.Module]; !ok {
			mappings[frame.Module] = mappingsOf(r.Profile, frame.Module)
		}
		all = append(all, recorded{processAddress(frame, mappings[frame.Module]), profile.FrameID(id)})
	}
	// An address that was both sampled and returned to is told as it was sampled.
	slices.SortStableFunc(all, func(a, b recorded) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(r.Frames[a.frame].Module, r.Frames[b.frame].Module),
			cmp.Compare(r.Frames[b.frame].Resolved.Address, r.Frames[a.frame].Resolved.Address))
	})
	var places []Place
	for i, one := range all {
		if i == 0 || one.address != all[i-1].address || r.Frames[one.frame].Module != r.Frames[all[i-1].frame].Module {
			places = append(places, placeOf(r.Profile, one.frame, one.address))
		}
	}
	return places
}

func processAddress(frame profile.Frame, mappings []profile.Mapping) uint64 {
	if frame.Kind == profile.SymbolOffset {
		return frame.Resolved.Address
	}
	for _, mapping := range mappings {
		if mapping.Kind == frame.Kind && frame.Kind != profile.ProcessAddress && frame.Address-mapping.Offset < mapping.End-mapping.Start {
			return frame.Address - mapping.Offset + mapping.Start
		}
	}
	return frame.Address
}

func placeOf(p *profile.Profile, id profile.FrameID, addr uint64) Place {
	frame := p.Frames[id]
	module := p.Modules[frame.Module]
	place := Place{Address: Address(addr), Module: module.Name, Path: cmp.Or(module.Path, module.Name),
		Frames: []Frame{}, Label: p.Strings[frame.Resolved.Label]}
	if frame.Resolved.FuncSize > 0 {
		place.Offset = frame.Resolved.Address - frame.Resolved.FuncStart
	}
	if !isUnknown(p, id) {
		for site := range p.Chain(id) {
			place.Frames = append(place.Frames, Frame{Function: p.FuncName(site.Func), File: p.Strings[site.File], Line: site.Line})
		}
	}
	return place
}
