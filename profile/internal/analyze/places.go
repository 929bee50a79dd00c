package analyze

import (
	"cmp"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/resolve"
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
	// Guessed and Also are as in a Row.
	Guessed bool  `json:"guessed,omitzero"`
	Also    Names `json:"also,omitzero"`
}

// ProbedPlaces lists the distinct places among the frames that resolve.Resolution.Probe made for addr.
func ProbedPlaces(probed *profile.Profile, addr uint64) []Place {
	var places []Place
	for id := 1; id < len(probed.Frames); id++ {
		frame, place := probed.Frames[id], placeOf(probed, profile.FrameID(id), addr)
		inModule := frame.Module != 0 && (frame.Kind != profile.LinkAddress || len(place.Frames) > 0)
		if inModule && !slices.ContainsFunc(places, func(p Place) bool { return p.Path == place.Path && p.Offset == place.Offset }) {
			places = append(places, place)
		}
	}
	return places
}

// Places lists the profile's own addresses that lie in a module, in order. They are the
// process's where the profile tells them.
func Places(p *profile.Profile) []Place {
	type recorded struct {
		address uint64
		frame   profile.FrameID
	}
	mappings := map[profile.ModuleID][]profile.Mapping{}
	var all []recorded
	for id, frame := range p.Frames {
		if frame.Module == 0 || !frame.Resolved.HasAddress && frame.Kind != profile.Key {
			continue
		}
		if _, ok := mappings[frame.Module]; !ok {
			mappings[frame.Module] = resolve.MappingsOf(p, frame.Module)
		}
		all = append(all, recorded{processAddress(frame, mappings[frame.Module]), profile.FrameID(id)})
	}
	// An address that was both sampled and returned to is told as it was sampled.
	slices.SortStableFunc(all, func(a, b recorded) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(p.Frames[a.frame].Module, p.Frames[b.frame].Module),
			cmp.Compare(p.Frames[b.frame].Resolved.Address, p.Frames[a.frame].Resolved.Address))
	})
	var places []Place
	for i, one := range all {
		if i == 0 || one.address != all[i-1].address || p.Frames[one.frame].Module != p.Frames[all[i-1].frame].Module {
			places = append(places, placeOf(p, one.frame, one.address))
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
			f := p.Funcs[site.Func]
			place.Frames = append(place.Frames, Frame{Function: p.Strings[f.Name], File: p.Strings[site.File], Line: site.Line,
				Guessed: f.Flags&profile.GuessedName != 0, Also: Names(p.Strings[f.Also])})
		}
	}
	return place
}
