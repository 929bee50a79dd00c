package perf

import "math/rand/v2"

// ranges is what an address space holds at one moment: a treap of ranges that do not overlap.
// It is never changed in place, so a fork shares its parent's and a sample can keep the one it saw.
// Nil is the empty space.
type ranges struct {
	start, end   uint64
	mapping      *mapping
	below, above *ranges
	priority     uint32
}

func newRange(start, end uint64, m *mapping) *ranges {
	return &ranges{start: start, end: end, mapping: m, priority: rand.Uint32()}
}

// at returns the mapping that holds address, or nil.
func (r *ranges) at(address uint64) *mapping {
	for r != nil {
		switch {
		case address < r.start:
			r = r.below
		case address >= r.end:
			r = r.above
		default:
			return r.mapping
		}
	}
	return nil
}

// with returns the space in which m has replaced what it overlaps.
func (r *ranges) with(m *mapping) *ranges {
	below, rest := r.split(m.Start)
	_, above := rest.split(m.End)
	return below.join(newRange(m.Start, m.End, m)).join(above)
}

// split parts the space at address, and cuts in two a range that lies across it.
func (r *ranges) split(address uint64) (below, above *ranges) {
	if r == nil {
		return nil, nil
	}
	top := *r
	switch {
	case r.end <= address:
		top.above, above = r.above.split(address)
		return &top, above
	case r.start >= address:
		below, top.below = r.below.split(address)
		return below, &top
	}
	top.end, top.above = address, nil
	return &top, newRange(address, r.end, r.mapping).join(r.above)
}

// join unites two spaces, of which r lies wholly below the other.
func (r *ranges) join(above *ranges) *ranges {
	switch {
	case r == nil:
		return above
	case above == nil:
		return r
	case r.priority > above.priority:
		top := *r
		top.above = r.above.join(above)
		return &top
	}
	top := *above
	top.below = r.join(above.below)
	return &top
}
