package report

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A column is one field of a table's rows. A number takes width bytes. A text takes four, for
// the offset at which it ends among the bytes that follow the offsets.
type column[Row any] struct {
	name  string
	width int
	get   func(*Row) uint64
	set   func(*Row, uint64)
	// getText and setText take the place of get and set in a column of texts.
	getText func(*Row) string
	setText func(*Row, string)
	// mayLack is set by optional.
	mayLack bool
}

// optional marks a column that older reports lack; their rows keep the field's zero value.
// It must not be the first column of an older table, since the first one gives the count of rows.
func optional[Row any](c column[Row]) column[Row] {
	c.mayLack = true
	return c
}

// small, wide and text are not inlined, since each call would get its own copy of their closures.
//
//go:noinline
func small[Row any, T ~uint8 | ~uint16 | ~int32 | ~uint32 | ~int](name string, field func(*Row) *T) column[Row] {
	return column[Row]{
		name: name, width: 4,
		get: func(row *Row) uint64 { return uint64(*field(row)) },
		set: func(row *Row, value uint64) { *field(row) = T(value) },
	}
}

//go:noinline
func wide[Row any, T ~int64 | ~uint64](name string, field func(*Row) *T) column[Row] {
	return column[Row]{
		name: name, width: 8,
		get: func(row *Row) uint64 { return uint64(*field(row)) },
		set: func(row *Row, value uint64) { *field(row) = T(value) },
	}
}

func float[Row any](name string, field func(*Row) *float64) column[Row] {
	return column[Row]{
		name: name, width: 8,
		get: func(row *Row) uint64 { return math.Float64bits(*field(row)) },
		set: func(row *Row, value uint64) { *field(row) = math.Float64frombits(value) },
	}
}

func flag[Row any](name string, field func(*Row) *bool) column[Row] {
	return column[Row]{
		name: name, width: 4,
		get: func(row *Row) uint64 {
			if *field(row) {
				return 1
			}
			return 0
		},
		set: func(row *Row, value uint64) { *field(row) = value != 0 },
	}
}

//go:noinline
func text[Row any, T ~string](name string, field func(*Row) *T) column[Row] {
	return column[Row]{
		name: name, width: 4,
		getText: func(row *Row) string { return string(*field(row)) },
		setText: func(row *Row, value string) { *field(row) = T(value) },
	}
}

// address is for the addresses that the viewer shows, which a JavaScript number would round.
func address[Row any](name string, field func(*Row) *uint64) column[Row] {
	return column[Row]{
		name: name, width: 4,
		getText: func(row *Row) string { return fmt.Sprintf("%#x", *field(row)) },
		setText: func(row *Row, value string) { *field(row), _ = input.Hex(value) },
	}
}

func factValue(name string) column[symtab.Fact] {
	return column[symtab.Fact]{
		name: name, width: 4,
		getText: func(fact *symtab.Fact) string { return fmt.Sprint(fact.Value) },
		setText: func(fact *symtab.Fact, value string) { fact.Value = value },
	}
}

func itself[T any](row *T) *T { return row }

func (c column[Row]) write(e *encoder, name string, rows []Row) {
	if c.getText == nil {
		if !e.beginSection(name, len(rows), c.width*len(rows)) {
			return
		}
		if raw := littleEndianBytes(rows); raw != nil {
			e.bytes(raw)
			return
		}
		for i := range rows {
			e.number(c.get(&rows[i]), c.width)
		}
		return
	}
	size := c.width * len(rows)
	for i := range rows {
		size += len(c.getText(&rows[i]))
	}
	if !e.beginSection(name, len(rows), size) {
		return
	}
	end := 0
	for i := range rows {
		end += len(c.getText(&rows[i]))
		e.number(uint64(end), c.width)
	}
	for i := range rows {
		e.text(c.getText(&rows[i]))
	}
}

// read fills rows from data, which holds at least width bytes for each.
func (c column[Row]) read(data []byte, rows []Row) error {
	if c.getText != nil {
		return c.readTexts(data, rows)
	}
	for i := range rows {
		if c.width == 8 {
			c.set(&rows[i], binary.LittleEndian.Uint64(data[8*i:]))
		} else {
			c.set(&rows[i], uint64(binary.LittleEndian.Uint32(data[4*i:])))
		}
	}
	return nil
}

func (c column[Row]) readTexts(data []byte, rows []Row) error {
	texts := string(data[c.width*len(rows):])
	start := 0
	for i := range rows {
		end := int(binary.LittleEndian.Uint32(data[c.width*i:]))
		if end < start || end > len(texts) {
			return fmt.Errorf("text %d lies outside it", i)
		}
		c.setText(&rows[i], texts[start:end])
		start = end
	}
	return nil
}

// littleEndianBytes returns the memory of a column of samples where it is already as the format
// wants it, and otherwise nil. These columns are nearly all of a large profile.
func littleEndianBytes[Row any](rows []Row) []byte {
	switch any(rows).(type) {
	case []profile.StackID, []int32, []int64, []float64:
		if len(rows) > 0 && binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
			return unsafe.Slice((*byte)(unsafe.Pointer(&rows[0])), uintptr(len(rows))*unsafe.Sizeof(rows[0]))
		}
	}
	return nil
}
