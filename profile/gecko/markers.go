package gecko

import (
	"math"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
)

// The phases of a marker.
const (
	phaseInstant = iota
	phaseInterval
	phaseStart
	phaseEnd
)

// A cause is the stack that a marker's payload names, as a row of the thread's stack table or -1.
type cause struct {
	stack int
	time  float64
}

// A markerRow is a marker as the file has it: the two ends of an interval may be two rows.
type markerRow struct {
	start, end, causeTime float64
	name                  profile.StringID
	stack                 profile.StackID
	// category and payload are -1 when absent.
	category, payload int32
	phase             uint8
}

// decodePayload keeps the JSON of a marker's data, and returns its position in d.payloads.
func (d *document) decodePayload(s *jsonscan.Scanner) float64 {
	c := cause{stack: -1, time: math.NaN()}
	text := s.Capture(func() {
		for key := range s.Object() {
			if string(key) == "stack" || string(key) == "cause" {
				d.decodeCause(s, &c)
			}
		}
	})
	if len(text) == 0 || text[0] != '{' {
		return math.NaN()
	}
	d.causes = build.Append(d.causes, c)
	return float64(d.payloads.add(text))
}

// decodeCause reads a processed {stack, time}, or a raw thread of one sample.
func (d *document) decodeCause(s *jsonscan.Scanner, c *cause) {
	for key := range s.Object() {
		switch string(key) {
		case "stack":
			c.stack = column{s.Number()}.index(0)
		case "time":
			c.time = s.Number()
		case "samples":
			d.decodeCauseSample(s, c)
		}
	}
}

func (d *document) decodeCauseSample(s *jsonscan.Scanner, c *cause) {
	stackAt, timeAt := -1, -1
	d.row = d.row[:0]
	for key := range s.Object() {
		switch string(key) {
		case "schema":
			for key := range s.Object() {
				switch string(key) {
				case "stack":
					stackAt = int(s.Int())
				case "time":
					timeAt = int(s.Int())
				}
			}
		case "data":
			for range s.Array() {
				d.row = s.Numbers(d.row[:0], nil)
			}
		}
	}
	c.stack, c.time = column(d.row).index(stackAt), column(d.row).number(timeAt)
}

// addMarkers adds a thread's markers and returns their rows. last is the time of its last sample.
func (im *importer) addMarkers(t *thread, thread int32, stacks *stackImporter, shift, last float64) []markerRow {
	columns := t.markers.columns
	names, payloads, phases, categories := columns["name"], columns["data"], columns["phase"], columns["category"]
	starts, ends, times := columns["startTime"], columns["endTime"], columns["time"]
	rows := make([]markerRow, 0, t.markers.length)
	for i := range t.markers.length {
		name := names.index(i)
		if !t.strings.has(name) {
			continue
		}
		row := markerRow{name: t.strings.intern(im.Builder, name), category: int32(categories.index(i)), payload: -1}
		if payload := payloads.index(i); im.doc.payloads.has(payload) {
			c := im.doc.causes[payload]
			row.payload, row.stack, row.causeTime = int32(payload), stacks.captured(c.stack), c.time+shift
		}
		if phases != nil {
			row.start, row.end, row.phase = starts.number(i), ends.number(i), uint8(min(phases.count(i), phaseEnd))
		} else {
			row.start, row.end, row.phase = timesInPayload(im.doc.payloads.at(int(row.payload)), times.number(i))
		}
		row.start, row.end = orElse(row.start, orElse(row.end, 0))+shift, orElse(row.end, orElse(row.start, 0))+shift
		rows = append(rows, row)
	}
	im.pairMarkers(rows, thread, orElse(t.registered, 0)+shift, last)
	return rows
}

// timesInPayload finds the phase of a marker from before raw version 20, which has only one time.
func timesInPayload(payload []byte, time float64) (start, end float64, phase uint8) {
	start, end = math.NaN(), math.NaN()
	s := jsonscan.Bytes(payload)
	for key := range s.Object() {
		switch string(key) {
		case "startTime":
			start = s.Number()
		case "endTime":
			end = s.Number()
		case "interval":
			switch s.String() {
			case "start":
				return time, time, phaseStart
			case "end":
				return time, time, phaseEnd
			}
		}
	}
	if end > start {
		return start, end, phaseInterval
	}
	return orElse(time, start), orElse(time, start), phaseInstant
}

// pairMarkers joins each end to the latest open start of its name. An interval that lacks one of
// the two runs from the thread's first moment or to its last.
func (im *importer) pairMarkers(rows []markerRow, thread int32, first, last float64) {
	markers := im.P.Markers
	open := map[profile.StringID][]int{}
	for _, row := range rows {
		marker := profile.Marker{Thread: thread, Name: row.name, Start: row.start, End: row.start, Stack: row.stack}
		switch row.phase {
		case phaseInterval:
			marker.End = max(row.end, row.start)
		case phaseStart:
			marker.End = max(last, row.start)
			open[row.name] = append(open[row.name], len(markers))
		case phaseEnd:
			if starts := open[row.name]; len(starts) > 0 {
				begun := &markers[starts[len(starts)-1]]
				begun.End = max(row.end, begun.Start)
				open[row.name] = starts[:len(starts)-1]
				continue
			}
			marker.Start, marker.End = min(first, row.end), row.end
		}
		markers = build.Append(markers, marker)
	}
	im.P.Markers = markers
}
