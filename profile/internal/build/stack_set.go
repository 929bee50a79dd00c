package build

import (
	"math/bits"

	"github.com/symdrop/symdrop/profile"
)

// stackSet is an open-addressed set of the rows of a stack table. Readers ask it once for each
// frame of each sample, and WebAssembly has no instructions for the hash that Go's maps use.
type stackSet struct {
	slots []profile.StackID
	shift int
}

func (s *stackSet) intern(rows *[]profile.Stack, stack profile.Stack) (id profile.StackID, added bool) {
	if 2*len(*rows) >= len(s.slots) {
		s.grow(*rows)
	}
	slot := s.slot(*rows, stack)
	if added = *slot == 0; added {
		*slot = profile.StackID(len(*rows))
		*rows = append(*rows, stack)
	}
	return *slot, added
}

// slot returns the slot that holds stack, or the empty one where it belongs.
func (s *stackSet) slot(rows []profile.Stack, stack profile.Stack) *profile.StackID {
	const goldenRatio = 0x9e3779b97f4a7c15
	i := int((uint64(stack.Parent)<<32 | uint64(stack.Frame)) * goldenRatio >> s.shift)
	for s.slots[i] != 0 && rows[s.slots[i]] != stack {
		i = (i + 1) & (len(s.slots) - 1)
	}
	return &s.slots[i]
}

func (s *stackSet) grow(rows []profile.Stack) {
	width := max(10, bits.Len(uint(len(rows)))+1)
	s.slots, s.shift = make([]profile.StackID, 1<<width), 64-width
	for id := 1; id < len(rows); id++ {
		*s.slot(rows, rows[id]) = profile.StackID(id)
	}
}
