package gecko

import (
	"math"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
)

// maxColumns bounds the cells kept of a row. Firefox writes at most a dozen.
const maxColumns = 32

// A column holds NaN for null, and may stop before its table does.
type column []float64

func (c column) number(row int) float64 {
	if uint(row) < uint(len(c)) {
		return c[row]
	}
	return math.NaN()
}

// index returns a cell that names a row of another table, or -1.
func (c column) index(row int) int {
	switch cell := c.number(row); {
	case cell > math.MaxInt32:
		return math.MaxInt32
	case cell >= 0:
		return int(cell)
	}
	return -1
}

// count returns a cell such as a line number, or 0.
func (c column) count(row int) uint32 { return uint32(max(c.index(row), 0)) }

// A table is {schema, data: rows} in a raw profile and {length, name: column} in a processed one.
type table struct {
	// length counts the rows that are there, whatever the file declares.
	length     int
	columns    map[string]column
	weightType string
	// firstLoose is the offset of the first element of data that is not a row.
	firstLoose int64
}

func (t *table) set(name string, values column) {
	if t.columns == nil {
		t.columns = map[string]column{}
	}
	t.columns[name] = values
	t.length = max(t.length, len(values))
}

// decodeTable reads a table of either shape. object reads the cells that are objects, and may be nil.
func decodeTable(s *jsonscan.Scanner, object func(*jsonscan.Scanner) float64) table {
	var t table
	var rows rowSet
	var previous int
	var schema map[string]int64
	for key := range s.Object() {
		switch name := string(key); {
		case name == "schema":
			schema = map[string]int64{}
			for key := range s.Object() {
				schema[string(key)] = s.Int()
			}
		case name == "weightType":
			t.weightType = s.String()
		case name == "data":
			rows.decode(s, object)
		case s.Peek() == '[':
			// A column is likely as long as the one before it.
			values := s.Numbers(make(column, 0, previous), nil)
			t.set(name, values)
			previous = len(values)
		case name == "weight": // It is null where each sample weighs one.
			t.set(name, nil)
		}
	}
	for name, position := range schema {
		if position >= 0 && position < maxColumns {
			t.set(name, rows.columns[position])
		}
	}
	if len(rows.loose) > 0 {
		t.set("data", rows.loose)
		t.firstLoose = rows.firstLoose
	}
	t.length = max(t.length, rows.count)
	return t
}

// A rowSet turns rows into columns by position, since the schema may come after them.
type rowSet struct {
	count   int
	columns [maxColumns]column
	// loose holds the elements that are not rows: processed markers have a column called data.
	loose      column
	firstLoose int64
}

func (r *rowSet) decode(s *jsonscan.Scanner, object func(*jsonscan.Scanner) float64) {
	var row []float64
	for i := range s.Array() {
		if s.CheckLength(i + 1); len(r.loose) == 0 {
			r.firstLoose = s.Offset()
		}
		switch next := s.Peek(); {
		case next == '[':
			if row = s.Numbers(row[:0], object); s.Err() == nil {
				r.add(row)
			}
		case next == '{' && object != nil:
			r.loose = build.Append(r.loose, object(s))
		default:
			r.loose = build.Append(r.loose, s.Number())
		}
	}
}

func (r *rowSet) add(row []float64) {
	for position, cell := range row[:min(len(row), maxColumns)] {
		if math.IsNaN(cell) {
			continue
		}
		values := &r.columns[position]
		if r.count >= cap(*values) {
			*values = build.Grow(*values, r.count+1-len(*values))
		}
		filled := len(*values)
		*values = (*values)[:r.count+1]
		for ; filled < r.count; filled++ {
			(*values)[filled] = math.NaN()
		}
		(*values)[r.count] = cell
	}
	r.count++
}
