// Package ranges records what an address space holds at one moment.
package ranges

import "math/rand/v2"

// A Map is a treap of address ranges that do not overlap. It is never changed in place, so a forked
// process can share its parent's. Nil is the empty map.
type Map[T any] struct {
	start, end   uint64
	value        *T
	below, above *Map[T]
	priority     uint32
}

func single[T any](start, end uint64, value *T) *Map[T] {
	return &Map[T]{start: start, end: end, value: value, priority: rand.Uint32()}
}

// At returns the value of the range that holds address, or nil.
func (m *Map[T]) At(address uint64) *T {
	for m != nil {
		switch {
		case address < m.start:
			m = m.below
		case address >= m.end:
			m = m.above
		default:
			return m.value
		}
	}
	return nil
}

// With returns the map in which [start, end) has replaced what it overlaps.
func (m *Map[T]) With(start, end uint64, value *T) *Map[T] {
	below, rest := m.split(start)
	_, above := rest.split(end)
	return below.join(single(start, end, value)).join(above)
}

// split parts the map at address, and cuts in two a range that lies across it.
func (m *Map[T]) split(address uint64) (below, above *Map[T]) {
	if m == nil {
		return nil, nil
	}
	top := *m
	switch {
	case m.end <= address:
		top.above, above = m.above.split(address)
		return &top, above
	case m.start >= address:
		below, top.below = m.below.split(address)
		return below, &top
	}
	top.end, top.above = address, nil
	return &top, single(address, m.end, m.value).join(m.above)
}

// join unites two maps, of which m lies wholly below the other.
func (m *Map[T]) join(above *Map[T]) *Map[T] {
	switch {
	case m == nil:
		return above
	case above == nil:
		return m
	case m.priority > above.priority:
		top := *m
		top.above = m.above.join(above)
		return &top
	}
	top := *above
	top.below = m.join(above.below)
	return &top
}
