package perf

import "github.com/symdrop/symdrop/profile"

// To run on huge pages, a program copies its code to anonymous memory and puts that in the place of the
// file's mapping. perf then sees only the anonymous mapping. It records no unmapping, so generated code
// in the place of an unloaded library looks much the same, and what is named this way is a guess.

const hugePageSize = 2 << 20

// findOriginals returns the mappings of files whose code an anonymous mapping seems to be a copy of.
func (p *process) findOriginals(anonymous *mapping) (originals []*mapping) {
	for _, under := range [...]*mapping{p.program, p.ranges.At(anonymous.Start), p.ranges.At(anonymous.End - 1)} {
		switch {
		case under == nil || under.End <= anonymous.Start || anonymous.End <= under.Start:
		case under.Path == "" && len(originals) == 0:
			originals = under.originals[:len(under.originals):len(under.originals)]
		case under.Path == "" || !under.executable() || len(originals) > 0 && originals[len(originals)-1] == under:
		case under.Path == p.program.Path, looksMoved(anonymous, under): // A program is never unloaded.
			originals = append(originals, under)
		}
	}
	return originals[:min(len(originals), maxOriginals)]
}

// maxOriginals keeps a list short that each change of protection hands on.
const maxOriginals = 4

// looksMoved judges an anonymous mapping over a library. The offset of such a mapping is the address
// at which it was made, so it differs from the start only after mremap.
func looksMoved(anonymous, library *mapping) bool {
	isHuge := anonymous.Start%hugePageSize == 0 && anonymous.End%hugePageSize == 0
	wasRemapped := anonymous.Offset != 0 && anonymous.Offset != anonymous.Start
	return library.holds(anonymous.Start) && library.holds(anonymous.End-1) && (isHuge || wasRemapped)
}

// movedFrame returns the frame for an address in anonymous memory, if a file's code was moved there.
func (m *machine) movedFrame(anonymous *mapping, address uint64) (profile.Frame, bool) {
	for _, original := range anonymous.originals {
		if !original.holds(address) {
			continue
		}
		if !original.wasMoved {
			original.wasMoved = true
			m.Warnf("anonymous memory took the place of the code of %s, as when that is moved onto huge pages; "+
				"it is taken for a copy of the file, and its names are marked as guessed", original.Path)
		}
		return profile.Frame{Kind: profile.FileOffset, Address: address - original.Start + original.Offset, Module: m.moduleOf(original), Guessed: true}, true
	}
	return profile.Frame{}, false
}
