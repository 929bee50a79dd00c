package pprof

import (
	"github.com/symdrop/symdrop/symtab/input"
)

// A protocol buffer has no magic number, so every field in the head must fit profile.proto.
func sniff(head input.Head) bool {
	const enough = 8
	evidence, strings, emptyFirst := 0, 0, false
	for f := range fields(head.Bytes) {
		switch {
		case f.number > profileLast:
			return false
		case f.number == profileString:
			emptyFirst = emptyFirst || strings == 0 && len(f.data) == 0
			if strings++; f.wire != wireBytes || !emptyFirst {
				return false
			}
			evidence++
		case f.isMessage():
			if f.wire != wireBytes || !wellFormed(f.data) {
				return false
			}
			if f.number == profileSampleType && scalars(f.data)[valueTypeName] != 0 && len(f.data) <= 12 {
				evidence += enough - 1
			} else if len(f.data) > 0 && f.data[0] < ' ' {
				evidence++
			}
		}
	}
	return evidence >= enough
}

// tables hold all of a profile but its samples. Names are still positions in strings.
type tables struct {
	strings     []string
	sampleTypes [][8]uint64
	mappings    [][8]uint64
	functions   map[uint64][3]uint64
	locations   map[uint64]location
	lines       []line
	comments    []uint64

	periodType                [8]uint64
	period, time, defaultType uint64
}

// A location's lines are lines[first:end], innermost first.
type location struct {
	mapping, address uint64
	first, end       int
}

type line struct {
	function       uint64
	number, column uint32
}

func (t *tables) add(f field) bool {
	switch f.number {
	case profileSampleType:
		t.sampleTypes = append(t.sampleTypes, scalars(f.data))
	case profileMapping:
		t.mappings = append(t.mappings, scalars(f.data))
	case profileLocation:
		t.addLocation(f.data)
	case profileFunction:
		values := scalars(f.data)
		t.functions[values[fieldID]] = [3]uint64{values[functionName], values[functionSystemName], values[functionFile]}
	case profileString:
		t.strings = append(t.strings, string(f.data))
	case profileTime:
		t.time = f.value
	case profilePeriodType:
		t.periodType = scalars(f.data)
	case profilePeriod:
		t.period = f.value
	case profileComment:
		t.comments = f.appendRepeated(t.comments)
	case profileDefaultType:
		t.defaultType = f.value
	}
	return len(t.sampleTypes) <= maxMetrics
}

func (t *tables) addLocation(data []byte) {
	values, first := scalars(data), len(t.lines)
	for f := range fields(data) {
		if f.number == locationLine {
			l := scalars(f.data)
			t.lines = append(t.lines, line{l[lineFunction], uint32(max(int32(l[lineNumber]), 0)), uint32(max(int32(l[lineColumn]), 0))})
		}
	}
	t.locations[values[fieldID]] = location{values[locationMapping], values[locationAddress], first, len(t.lines)}
}
