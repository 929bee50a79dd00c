package bodies

import (
	"cmp"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
)

// A Span is a range of a function's code with a name and a place in the source.
// Depth 0 is the function's own lines; an inlined call is one deeper than its caller.
type Span struct {
	Start, End uint64
	Depth      int
	Name, File string
	Line       uint32
}

// Spans is a function's body.
type Spans []Span

// Sort must be called between adding spans and searching them.
func (s *Spans) Sort() {
	*s = slices.DeleteFunc(*s, func(span Span) bool { return span.End <= span.Start })
	slices.SortStableFunc(*s, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.Depth, b.Depth), cmp.Compare(a.Start, b.Start))
	})
}

func (s Spans) at(depth int, addr uint64) (Span, bool) {
	after := sort.Search(len(s), func(i int) bool { return s[i].Depth > depth || s[i].Depth == depth && s[i].Start > addr })
	if after == 0 || s[after-1].Depth != depth || addr >= s[after-1].End {
		return Span{}, false
	}
	return s[after-1], true
}

// AppendChain appends a frame for each depth that has a span at addr, innermost first.
// The last frame, which is always there, is called function.
func (s Spans) AppendChain(frames []symtab.Frame, function string, addr uint64) []symtab.Frame {
	first := len(frames)
	own, _ := s.at(0, addr)
	frames = append(frames, symtab.Frame{Name: function, File: own.File, Line: own.Line})
	for depth := 1; ; depth++ {
		span, ok := s.at(depth, addr)
		if !ok {
			slices.Reverse(frames[first:])
			return frames
		}
		frames = append(frames, symtab.Frame{Name: span.Name, File: span.File, Line: span.Line})
	}
}

// AppendBoundaries appends both ends of every span.
func (s Spans) AppendBoundaries(bounds []uint64) []uint64 {
	for i := range s {
		bounds = append(bounds, s[i].Start, s[i].End)
	}
	return bounds
}
