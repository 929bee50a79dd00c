package pack

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// A span is the addresses from start up to end.
type span struct{ start, end uint64 }

// spans is a set of addresses. After merged, its spans ascend and do not touch.
type spans []span

func (s spans) merged() (apart spans) {
	slices.SortFunc(s, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, next := range s {
		if last := len(apart) - 1; last >= 0 && next.start <= apart[last].end {
			apart[last].end = max(apart[last].end, next.end)
		} else if next.start < next.end {
			apart = append(apart, next)
		}
	}
	return apart
}

// from returns the spans that end above an address.
func (s spans) from(address uint64) spans {
	return s[sort.Search(len(s), func(i int) bool { return s[i].end > address }):]
}

func (s spans) overlap(start, end uint64) bool {
	rest := s.from(start)
	return len(rest) > 0 && rest[0].start < end
}

func (s spans) hold(address uint64) bool { return s.overlap(address, address+1) }

// Within yields the parts of the spans that lie from start up to end.
func (s spans) Within(start, end uint64) iter.Seq2[uint64, uint64] {
	return func(yield func(start, end uint64) bool) {
		for _, one := range s.from(start) {
			if one.start >= end || !yield(max(one.start, start), min(one.end, end)) {
				return
			}
		}
	}
}
