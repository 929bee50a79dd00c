package build

import (
	"hash/maphash"
	"math/bits"
)

// A rowSet finds the rows of one table, other than row 0, by their hashes. Readers ask one for each
// frame of each sample, and Go's maps are several times slower as WebAssembly.
type rowSet[Row comparable] struct {
	// slots is open-addressed, by the top bits of the hash, and at most half full.
	slots []slot
	shift uint8
	used  int
}

type slot struct {
	hash uint32
	row  int32
}

// intern returns the position of row in rows, to which it is appended if it is new.
func (s *rowSet[Row]) intern(rows *[]Row, row Row, hash uint32) (position int32, added bool) {
	found := s.find(*rows, row, hash)
	if added = found.row == 0; added {
		*found = slot{hash, int32(len(*rows))}
		*rows = Append(*rows, row)
		s.used++
	}
	return found.row, added
}

// fill makes the set know the rows that a table already has. Of equal rows, it gives the first.
func (s *rowSet[Row]) fill(rows []Row, hash func(Row) uint32) {
	s.resize(len(rows))
	for i := 1; i < len(rows); i++ {
		sum := hash(rows[i])
		if found := s.find(rows, rows[i], sum); found.row == 0 {
			*found = slot{sum, int32(i)}
			s.used++
		}
	}
}

// find returns the slot that holds row, or the empty one where it belongs.
func (s *rowSet[Row]) find(rows []Row, row Row, hash uint32) *slot {
	if 2*s.used >= len(s.slots) {
		s.resize(s.used)
	}
	for i := int(hash >> s.shift); ; i = (i + 1) & (len(s.slots) - 1) {
		if at := &s.slots[i]; at.row == 0 || at.hash == hash && rows[at.row] == row {
			return at
		}
	}
}

func (s *rowSet[Row]) resize(rows int) {
	old, width := s.slots, max(6, bits.Len(uint(rows))+1)
	s.slots, s.shift = make([]slot, 1<<width), uint8(32-width)
	for _, kept := range old {
		if kept.row != 0 {
			i := int(kept.hash >> s.shift)
			for s.slots[i].row != 0 {
				i = (i + 1) & (len(s.slots) - 1)
			}
			s.slots[i] = kept
		}
	}
}

// The seeds differ from run to run, so that no file can make its rows collide.
var (
	textSeed   = maphash.MakeSeed()
	numberSeed = maphash.String(textSeed, "numbers")
)

func hashText(text string) uint32 { return uint32(maphash.String(textSeed, text)) }

// hashWords chains: its result may be one of the words of the next call.
func hashWords(a, b uint64) uint32 {
	const odd1, odd2 = 0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9
	sum := (a ^ numberSeed) * odd1
	sum = (sum ^ sum>>32 + b) * odd2
	return uint32((sum ^ sum>>29) * odd1 >> 32)
}

func pair[A, B ~int32 | ~uint32 | ~uint16 | ~uint8](a A, b B) uint64 {
	return uint64(uint32(a))<<32 | uint64(uint32(b))
}
