package sourcemap

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/jsscan"
)

// A segment says where the generated code from its position on came from.
type segment struct {
	generated, original jsscan.Position
	// source and name are indexes, or none.
	source, name int32
}

const (
	none         = -1
	maxSegments  = 30_000_000
	base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
)

// decodeMappings appends the segments of one map, whose sources and names are the last of m's.
func (m *sourceMap) decodeMappings(text string, firstSource, firstName int) error {
	count := strings.Count(text, ",") + strings.Count(text, ";") + 1
	if len(m.segments)+count > maxSegments {
		return fmt.Errorf("its mappings are %w of 30 million", input.ErrLimit)
	}
	m.segments = slices.Grow(m.segments, count)
	// Each field is a difference from the last: generated column, source, line, column, name.
	var values [5]int64
	bounds := [5]int64{math.MaxInt32, int64(len(m.sources) - firstSource - 1), math.MaxInt32, math.MaxInt32, int64(len(m.names) - firstName - 1)}
	var line uint32
	for rest := text; rest != ""; {
		if rest[0] == ';' || rest[0] == ',' {
			if rest[0] == ';' {
				line, values[0] = line+1, 0
			}
			rest = rest[1:]
			continue
		}
		start := len(text) - len(rest)
		fields, err := addFields(&rest, &values, &bounds)
		if err != nil {
			return fmt.Errorf("at character %d of its mappings: %w", start, err)
		}
		s := segment{generated: jsscan.At(line, uint32(values[0])), source: none, name: none}
		if fields > 1 {
			s.source, s.original = int32(firstSource)+int32(values[1]), jsscan.At(uint32(values[2]), uint32(values[3]))
		}
		if fields == len(values) {
			s.name = int32(firstName) + int32(values[4])
		}
		m.segments = append(m.segments, s)
	}
	return nil
}

// addFields takes one segment from text, adds its numbers to values, and returns how many it has.
func addFields(text *string, values, bounds *[5]int64) (fields int, err error) {
	for ; *text != "" && (*text)[0] != ',' && (*text)[0] != ';' && fields < len(values); fields++ {
		difference, ok := takeVLQ(text)
		if !ok {
			return 0, errors.New("a number is malformed")
		}
		if values[fields] += difference; values[fields] < 0 || values[fields] > bounds[fields] {
			return 0, fmt.Errorf("a %s is out of range", [...]string{"column", "source", "line", "column", "name"}[fields])
		}
	}
	if fields == 2 || fields == 3 || *text != "" && (*text)[0] != ',' && (*text)[0] != ';' {
		return 0, errors.New("a segment does not have 1, 4 or 5 numbers")
	}
	return fields, nil
}

// takeVLQ takes a number of five bits to a base64 digit, lowest first, whose lowest bit is its sign.
func takeVLQ(text *string) (int64, bool) {
	const more, widest = 32, 35
	var value int64
	for shift := 0; *text != ""; shift += 5 {
		digit := int64(digitValues[(*text)[0]]) - 1
		if *text = (*text)[1:]; digit < 0 || shift >= widest && digit%more != 0 {
			break
		}
		if value |= digit % more << min(shift, widest); digit < more {
			return value >> 1 * (1 - value&1*2), true
		}
	}
	return 0, false
}

// digitValues holds 1 + the value of each base64 digit.
var digitValues = func() (values [256]byte) {
	for value, digit := range []byte(base64Digits) {
		values[digit] = byte(value + 1)
	}
	return values
}()

// after returns the index of the first segment past a generated position.
func (m *sourceMap) after(at jsscan.Position) int {
	return sort.Search(len(m.segments), func(i int) bool { return m.segments[i].generated > at })
}

// find returns the index of the segment that covers a generated position, if it has a source. None goes past its line.
func (m *sourceMap) find(at jsscan.Position) (int, bool) {
	i := m.after(at) - 1
	return i, i >= 0 && m.segments[i].generated.Line() == at.Line() && m.segments[i].source != none
}
