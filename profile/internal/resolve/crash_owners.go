package resolve

import (
	"maps"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/catalog"
)

// This file finds the module of a crash text's frames that name none, among the builds that the user gave.

// unknownModule holds the frames that no build claims, so that they count as lacking symbols.
var unknownModule = profile.Module{Name: "[unknown module]"}

// A bid is one build's claim to the frames that a load bias puts in its code.
type bid struct {
	build  []*catalog.Object
	clues  []clue
	weight int
}

// findOwners gives each such frame to the build that fits it better than any other.
func (r *resolver) findOwners() {
	var frames []profile.FrameID
	for id, frame := range r.P.Frames {
		if needsBias(frame) && (frame.Module == 0 || r.P.Modules[frame.Module].Name == unknownModule.Name) {
			r.P.Frames[id].Module, frames = 0, append(frames, profile.FrameID(id))
		}
	}
	if len(frames) == 0 {
		return
	}
	spaces := cluesBySpace(r.P, frames)
	var bids []bid
	for _, build := range r.locator.OwnBuilds() {
		f := newFitter(r.locator.Table(build...), spaces)
		for _, space := range slices.Sorted(maps.Keys(spaces)) {
			bids = append(bids, f.bids(build, spaces[space])...)
		}
	}
	sort.SliceStable(bids, func(a, b int) bool { return bids[a].weight > bids[b].weight })
	// strongest has, for each frame, the first bid for it. One that a stronger or an equal bid overlaps is void.
	strongest, void := map[profile.FrameID]int{}, make([]bool, len(bids))
	for i, b := range bids {
		for _, c := range b.clues {
			if rival, taken := strongest[c.frame]; taken {
				void[i], void[rival] = true, void[rival] || bids[rival].weight == b.weight
			} else {
				strongest[c.frame] = i
			}
		}
	}
	for i, b := range bids {
		if void[i] || len(b.build[0].Names) == 0 {
			continue
		}
		name := b.build[0].Names[0]
		module := r.named.find(r.P.Modules, name)
		if module == 0 {
			module = r.Module(profile.Module{Path: name, Files: []string{b.build[0].File.Base()}})
		}
		for _, c := range b.clues {
			r.P.Frames[c.frame].Module = module
		}
	}
}

// bids tries the biases that a named frame or a usual load address suggests.
func (f *fitter) bids(build []*catalog.Object, clues []clue) (bids []bid) {
	biases := slices.DeleteFunc(append([]uint64{0}, usualBiases...), func(bias uint64) bool { return !f.isUsual(bias) })
	for _, c := range clues {
		for _, s := range f.functions[c.name] {
			for offset := (c.address - s.Start) % smallestPage; offset < s.Size && !f.isFixed && f.trials < maxCrashTrials; offset += smallestPage {
				biases, f.trials = append(biases, c.address-s.Start-offset), f.trials+1
			}
		}
	}
	slices.Sort(biases)
	for _, bias := range slices.Compact(biases) {
		if f.trials >= maxCrashTrials {
			return nil
		}
		// A hint alone fits too many programs.
		own := f.within(clues, bias)
		if weight := f.weigh(own, bias, false); len(own) > 0 && weight > weightOfHint {
			bids = append(bids, bid{build, own, weight})
		}
	}
	return bids
}

// reportOwnerless gathers the frames that still have neither a module nor a name, and says what would place them.
func (r *resolver) reportOwnerless() {
	const lowestCode = 0x1000
	var module profile.ModuleID
	for id := range r.P.Frames {
		frame := &r.P.Frames[id]
		if needsBias(*frame) && frame.Module == 0 && frame.Address >= lowestCode && (frame.Site == 0 || r.isUnknown(profile.FrameID(id))) {
			module = r.Module(unknownModule)
			frame.Module = module
		}
	}
	if module != 0 {
		r.P.Modules[module].Report = profile.Report{Status: profile.Missing, Hint: "The text does not say which module these addresses " +
			"lie in or its load address, and no symbol file given fits them beyond doubt. " + howToAddModules}
	}
}
