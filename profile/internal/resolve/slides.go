package resolve

import (
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// This file finds where a module was loaded when a recording names it but has no mappings, as
// plain `perf script` text does. A module is loaded at a page boundary, and every address must land
// in its code. Where that leaves a choice, the names that the recording prints must make it.

// An inferredSlide is one place at which a module was loaded: addresses from low to high lie slide above
// their link-time addresses.
type inferredSlide struct{ low, high, slide uint64 }

// inferredSlides ascend, and do not overlap.
type inferredSlides []inferredSlide

func (l inferredSlides) linkAddress(addr uint64) (uint64, bool) {
	at := sort.Search(len(l), func(i int) bool { return l[i].high >= addr })
	if at == len(l) || addr < l[at].low {
		return 0, false
	}
	return addr - l[at].slide, true
}

// A sighting is a process address, and the last identifier of the name printed for it, if any.
type sighting struct {
	addr uint64
	word string
}

const (
	smallestPage = 4 << 10
	// maxWitnesses and maxTrials keep the search short for large modules in many processes.
	maxWitnesses = 16
	maxTrials    = 1 << 20
)

// inferSlides returns the load biases that the frames leave no doubt of, and whether those cover every frame.
func (b *binding) inferSlides(p *profile.Profile, frames []profile.FrameID) (found inferredSlides, all bool) {
	index, _ := b.table.Symbols() // Damage is among the table's notes.
	start, end := codeBounds(b.files.Layout(), index)
	sightings, trials := sightingsOf(p, frames), uint64(0)
	for all = true; len(sightings) > 0; {
		// Addresses further apart than the code is long belong to different processes.
		count := max(1, sort.Search(len(sightings), func(i int) bool { return sightings[i].addr-sightings[0].addr >= end-start }))
		one, ok := inferredSlide{low: sightings[0].addr, high: sightings[count-1].addr}, false
		if trials += (end - start) / smallestPage; trials < maxTrials {
			one.slide, ok = onlySlide(sightings[:count], index, start, end)
		}
		if all = all && ok; ok {
			found = append(found, one)
		}
		sightings = sightings[count:]
	}
	return found, all
}

// codeBounds returns the link-time range of the code: from the segments, or for a listing from its symbols.
func codeBounds(layout symtab.Layout, index *symtab.Index) (start, end uint64) {
	start = math.MaxUint64
	for _, segment := range layout.Segments {
		if segment.Executable {
			start, end = min(start, segment.Address), max(end, segment.Address+segment.Size)
		}
	}
	if len(layout.Segments) == 0 {
		for symbol := range index.All() {
			start, end = min(start, symbol.Start), max(end, symbol.Start+symbol.Size)
		}
		// Stubs with no symbols may lie on either side.
		start, end = start-min(start, smallestPage), end+smallestPage
	}
	return min(start, end), end
}

func sightingsOf(p *profile.Profile, frames []profile.FrameID) []sighting {
	var sightings []sighting
	for _, id := range frames {
		if frame := p.Frames[id]; frame.Kind == profile.ProcessAddress {
			seen := sighting{addr: stepBack(frame)}
			for site := range p.Chain(id) {
				seen.word = bareName(p.FuncName(site.Func))
			}
			sightings = append(sightings, seen)
		}
	}
	sort.SliceStable(sightings, func(i, j int) bool { return sightings[i].addr < sightings[j].addr })
	return sightings
}

// onlySlide tries each load bias that keeps the sightings within the code. It succeeds if one alone
// agrees with the most printed names, and with at least half of them.
func onlySlide(sightings []sighting, index *symtab.Index, start, end uint64) (slide uint64, ok bool) {
	var witnesses []sighting
	for _, seen := range sightings {
		if seen.word != "" && len(witnesses) < maxWitnesses && !slices.ContainsFunc(witnesses, func(w sighting) bool { return w.word == seen.word }) {
			witnesses = append(witnesses, seen)
		}
	}
	low, span := sightings[0].addr, sightings[len(sightings)-1].addr-sightings[0].addr
	most := -1
	for offset := (low - start) % smallestPage; offset+span < end-start; offset += smallestPage {
		candidate, agreeing := low-start-offset, 0
		for _, witness := range witnesses {
			if symbol, found := index.At(witness.addr - candidate); found && strings.Contains(symbol.Name, witness.word) {
				agreeing++
			}
		}
		if agreeing >= most {
			slide, ok, most = candidate, agreeing > most, agreeing
		}
	}
	return slide, ok && 2*most >= len(witnesses)
}
