package resolve

import (
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
)

// This file relates offsets in a binary to link-time addresses when the binary is not at hand.
//
// A profiler that sees a mapping of /opt/demo from offset 0x1000 records offset 0x22b8. GNU ld
// gives that byte the address 0x22b8; lld, which packs its file but not its pages, gives it 0x32b8.
// The binary's program headers say which. A debug-only file has lost the offsets, and a listing
// never had them, so there the recording's mappings and addresses must decide.

var pageSizes = []uint64{4 << 10, 16 << 10, 64 << 10}

// likelyShifts are the distances from file offset to relative address that linkers give code:
// none, or one or two of the largest page size that the target allows.
var likelyShifts = []uint64{0, 0x1000, 0x2000, 0x4000, 0x8000, 0x10000, 0x20000, 0x200000}

// layOut settles b.segments for a recording that holds file offsets.
func (b *binding) layOut(offsets []uint64, mappings []profile.Mapping) {
	switch {
	case len(b.segments) == 0:
		shift, sure := b.fitShift(offsets, mappings)
		b.segments = shifted(b.base + shift)
		if sure && shift != 0 {
			b.notef("The file does not say how the binary was laid out. Its code was taken to lie %#x above its "+
				"file offset, the only layout that fits the recording; add the binary to be certain.", shift)
		} else if !sure {
			b.notef("The file does not say how the binary was laid out, and the recording does not decide. Its code was "+
				"assumed to lie %#x above its file offset; if that is wrong, so are these names. Add the binary.", shift)
		}
	case b.files.Layout().Inferred && !b.takeOffsetsFrom(mappings):
		b.notef("File offsets were turned into addresses by laying out the debug file's segments again; " +
			"add the binary to be certain.")
	}
}

func shifted(by uint64) []symtab.Segment {
	return []symtab.Segment{{Address: by, Size: math.MaxUint64 - by, Executable: true}}
}

// takeOffsetsFrom gives each executable segment the file offset of the mapping that has exactly its
// size in pages, and reports whether every segment found one.
func (b *binding) takeOffsetsFrom(mappings []profile.Mapping) bool {
	b.segments = slices.Clone(b.segments)
	all := true
	for i, segment := range b.segments {
		if !segment.Executable {
			continue
		}
		var offsets []uint64
		for _, mapping := range lists.Keep(mappings, mapsCode) {
			for _, page := range pageSizes {
				lead := segment.Address % page
				if mapping.Offset%page == 0 && mapping.End-mapping.Start == mappedSize(segment, page) {
					offsets = lists.AppendNew(offsets, mapping.Offset+lead)
					break
				}
			}
		}
		if len(offsets) == 1 {
			b.segments[i].Offset = offsets[0]
		}
		all = all && slices.Contains(offsets, b.segments[i].Offset)
	}
	return all
}

// mappedSize is the size of the whole pages that hold a segment.
func mappedSize(segment symtab.Segment, page uint64) uint64 {
	return (segment.Address%page + segment.Size + page - 1) / page * page
}

func mapsCode(mapping profile.Mapping) bool {
	return mapping.Kind == profile.FileOffset && (len(mapping.Perms) < 3 || mapping.Perms[2] == 'x')
}

// fitShift finds the shift that puts the most offsets inside functions and the most functions
// inside the mapped code. It is sure when no other does as well.
func (b *binding) fitShift(offsets []uint64, mappings []profile.Mapping) (shift uint64, sure bool) {
	index, _ := b.table.Symbols() // Damage is among the table's notes.
	low, high := uint64(math.MaxUint64), uint64(0)
	for _, mapping := range lists.Keep(mappings, mapsCode) {
		low, high = min(low, mapping.Offset), max(high, mapping.Offset+mapping.End-mapping.Start)
	}
	fewest := math.MaxInt
	for _, candidate := range likelyShifts {
		misfits := outsideFunctions(index, offsets, b.base+candidate)
		for symbol := range index.All() {
			if offset := symbol.Start - b.base - candidate; low < high && (offset < low || offset >= high) {
				misfits++
			}
		}
		if misfits < fewest {
			shift, fewest, sure = candidate, misfits, true
		} else if misfits == fewest {
			sure = false
		}
	}
	return shift, sure
}

func outsideFunctions(index *symtab.Index, addresses []uint64, shift uint64) int {
	return len(lists.Keep(addresses, func(addr uint64) bool { _, inside := index.At(addr + shift); return !inside }))
}

// outsideCode counts the addresses that, moved by shift, lie in no executable segment or,
// where the segments are unknown, in no function.
func (b *binding) outsideCode(addresses []uint64, shift uint64) int {
	segments := b.files.Layout().Segments
	if len(segments) == 0 {
		index, _ := b.table.Symbols() // Damage is among the table's notes.
		return outsideFunctions(index, addresses, shift)
	}
	return len(lists.Keep(addresses, func(addr uint64) bool { return !inCode(segments, addr+shift) }))
}

func inCode(segments []symtab.Segment, addr uint64) bool {
	return slices.ContainsFunc(segments, func(s symtab.Segment) bool { return s.Executable && addr-s.Address < s.Size })
}

// checkForOffsets repairs a profile whose converter, lacking the binary, stored file offsets where
// relative addresses belong. The only sign of that is where the addresses land.
func (b *binding) checkForOffsets(addresses []uint64) {
	segments := b.segments
	if len(segments) == 0 {
		shift, _ := b.fitShift(addresses, nil)
		segments = shifted(b.base + shift)
	}
	code := slices.IndexFunc(segments, func(s symtab.Segment) bool { return s.Executable })
	if code < 0 || segments[code].Address-segments[code].Offset == b.base {
		return
	}
	shift := segments[code].Address - segments[code].Offset
	asGiven, asOffsets := b.outsideCode(addresses, b.base), b.outsideCode(addresses, shift)
	if asGiven == asOffsets {
		index, _ := b.table.Symbols() // Damage is among the table's notes.
		asGiven, asOffsets = outsideFunctions(index, addresses, b.base), outsideFunctions(index, addresses, shift)
	}
	const clearMargin = 4
	switch {
	case asOffsets*clearMargin < asGiven:
		b.segments, b.relativeAreOffsets = segments, true
		b.notef("The profile holds file offsets where addresses belong: %d of %d lay outside the code. "+
			"They were repaired by adding %#x.", asGiven, len(addresses), shift-b.base)
	case asGiven*clearMargin >= asOffsets:
		b.notef("If this profile was converted without the binary, its addresses are file offsets, %#x too low, and these "+
			"names are wrong. The addresses do not decide; give the original perf.data to be certain.", shift-b.base)
	}
}
