package catalog

import (
	"cmp"
	"hash/crc32"
	"io"
	"slices"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/symtab"
)

// An Object is a symtab.Object and the file that it was found in.
type Object struct {
	*symtab.Object
	In *File
	// position is the object's place in its objectIndex.
	position int
	checksum *uint32
}

// A Verdict answers whether two things are of one build.
type Verdict uint8

// The verdicts.
const (
	Undecided Verdict = iota
	Same
	Different
)

// CompareID compares the object's ids with these. One pair that is equal decides.
func (o *Object) CompareID(ids ...symtab.ID) Verdict {
	result := Undecided
	for _, own := range o.IDs {
		for _, id := range ids {
			if comparable, equal := own.Compare(id); equal {
				return Same
			} else if comparable {
				result = Different
			}
		}
	}
	return result
}

// LinksTo reports whether o's debug link has the name and checksum of target.
func (o *Object) LinksTo(target *Object) bool {
	if o == target || o.Link.Name == "" || build.BaseName(o.Link.Name) != target.File.Base() {
		return false
	}
	if target.In.IsExcerpt {
		return pack.OriginalChecksum(target.File) == o.Link.CRC
	}
	if target.checksum == nil {
		hash := crc32.NewIEEE()
		_, _ = io.Copy(hash, target.File.Stream()) // A short read gives a checksum that fits nothing.
		target.checksum = new(hash.Sum32())
	}
	return *target.checksum == o.Link.CRC
}

// KnownChecksum returns the CRC-32 of the object's file if LinksTo has needed it, and otherwise 0.
func (o *Object) KnownChecksum() uint32 {
	if o.checksum == nil {
		return 0
	}
	return *o.checksum
}

// partiality puts a whole file before a pack's excerpt.
func (o *Object) partiality() int {
	if o.In.IsExcerpt {
		return 1
	}
	return 0
}

// RichestFirst sorts objects and drops repeats. The order does not depend on the order of adding.
func RichestFirst(objects []*Object) []*Object {
	slices.SortFunc(objects, func(a, b *Object) int {
		return cmp.Or(
			cmp.Compare(b.Detail, a.Detail),
			cmp.Compare(a.partiality(), b.partiality()),
			cmp.Compare(a.In.Source.Fallback, b.In.Source.Fallback),
			cmp.Compare(len(b.IDs), len(a.IDs)),
			cmp.Compare(a.File.Name, b.File.Name),
			cmp.Compare(b.File.Size, a.File.Size),
			cmp.Compare(a.In.Name, b.In.Name),
			cmp.Compare(slices.Index(a.In.Objects, a), slices.Index(b.In.Objects, b)),
		)
	})
	return slices.Compact(objects)
}
