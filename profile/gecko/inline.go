package gecko

import (
	"math"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
)

// An inlineThread gathers the forms from before version 3, whose samples spell out their frames,
// into the tables of later ones.
type inlineThread struct {
	strings   texts
	stringRow map[string]int
	frameRow  map[[2]int]int

	frames, stacks, samples, markers rowSet
	// path holds the stack rows of the last sample, root first. The next one mostly shares them.
	path []int
}

func (t *thread) inlined() *inlineThread {
	if t.inline == nil {
		t.inline = &inlineThread{stringRow: map[string]int{}, frameRow: map[[2]int]int{}}
	}
	return t.inline
}

func (t *inlineThread) intern(text []byte) int {
	row, ok := t.stringRow[string(text)]
	if !ok {
		row = t.strings.add(text)
		t.stringRow[string(text)] = row
	}
	return row
}

// push makes a frame the one at this depth of the current sample, and returns its stack row.
func (t *inlineThread) push(depth, location, line int) float64 {
	frame, ok := t.frameRow[[2]int{location, line}]
	if !ok {
		frame = t.frames.count
		t.frameRow[[2]int{location, line}] = frame
		t.frames.add([]float64{float64(location), float64(line)})
	}
	if depth >= len(t.path) || t.stacks.columns[1].index(t.path[depth]) != frame {
		prefix := math.NaN()
		if depth > 0 {
			prefix = float64(t.path[depth-1])
		}
		t.path = append(t.path[:depth], t.stacks.count)
		t.stacks.add([]float64{prefix, float64(frame)})
	}
	return float64(t.path[depth])
}

// fill gives a thread the tables that were gathered.
func (t *inlineThread) fill(to *thread) {
	name := func(rows *rowSet, names ...string) table {
		named := table{length: rows.count}
		for position, name := range names {
			named.set(name, rows.columns[position])
		}
		return named
	}
	to.strings = &t.strings
	to.frames = name(&t.frames, "location", "line")
	to.stacks = name(&t.stacks, "prefix", "frame")
	to.samples = name(&t.samples, "stack", "time")
	to.markers = name(&t.markers, "name", "time", "data")
}

// isTabular reports whether an array in place of a table would be out of place, and so is ignored.
func (t *thread) isTabular() bool { return t.samples.length > 0 || t.stacks.length > 0 }

func (d *document) decodeInlineSamples(s *jsonscan.Scanner, t *thread) {
	for range s.Array() {
		if s.Peek() != '{' {
			d.strays.Record("at byte %d", s.Offset())
			continue
		}
		inline := t.inlined()
		firstMarker := inline.markers.count
		stack, time := math.NaN(), math.NaN()
		d.decodeInlineSample(s, t, &stack, &time)
		if s.Err() == nil {
			inline.samples.add([]float64{stack, time})
		}
		inline.dateMarkers(firstMarker, time)
		s.CheckLength(inline.samples.count)
	}
}

func (d *document) decodeInlineSample(s *jsonscan.Scanner, t *thread, stack, time *float64) {
	for key := range s.Object() {
		switch string(key) {
		case "frames":
			*stack = t.inline.decodeFrames(s)
		case "time":
			*time = s.Number()
		case "marker":
			d.decodeInlineMarkers(s, t)
		case "extraInfo":
			d.decodeInlineSample(s, t, stack, time)
		}
	}
}

// dateMarkers gives a sample's time to the markers inside it that have none.
func (t *inlineThread) dateMarkers(first int, time float64) {
	times := &t.markers.columns[1]
	for row := first; row < t.markers.count; row++ {
		for len(*times) <= row {
			*times = append(*times, math.NaN())
		}
		(*times)[row] = orElse((*times)[row], time)
	}
}

// decodeFrames reads frames, root first: {location, line}, a location, or a key of a wrapper's table.
func (t *inlineThread) decodeFrames(s *jsonscan.Scanner) float64 {
	stack := math.NaN()
	for depth := range s.Array() {
		if depth == build.MaxStackDepth {
			s.Fail(build.ErrStackDepth)
			break
		}
		location, line := -1, 0
		if s.Peek() == '{' {
			for key := range s.Object() {
				switch string(key) {
				case "location":
					location = t.intern(s.Scalar())
				case "line":
					line = int(s.Int())
				}
			}
		} else {
			location = t.intern(s.Scalar())
		}
		stack = t.push(depth, location, line)
	}
	return stack
}

// decodeInlineMarkers reads markers that are each a name or {name, time, data}.
func (d *document) decodeInlineMarkers(s *jsonscan.Scanner, t *thread) {
	for range s.Array() {
		inline := t.inlined()
		name, time, data := math.NaN(), math.NaN(), math.NaN()
		if s.Peek() == '"' {
			name = float64(inline.intern(s.Text()))
		} else {
			for key := range s.Object() {
				switch string(key) {
				case "name":
					name = float64(inline.intern(s.Text()))
				case "time":
					time = s.Number()
				case "data":
					data = d.decodePayload(s)
				}
			}
		}
		if s.Err() == nil {
			inline.markers.add([]float64{name, time, data})
		}
		s.CheckLength(inline.markers.count)
	}
}
