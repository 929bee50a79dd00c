package main

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// printJSON prints value on one line. Bytes that are not UTF-8 become U+FFFD.
func printJSON(w io.Writer, value any) error {
	if err := json.MarshalWrite(w, value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true)); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

// printTable aligns columns: those for which isNumber holds to the right, the rest to the left.
func printTable(w io.Writer, indent string, rows [][]string, isNumber func(column int) bool) {
	const widest = 60
	var widths []int
	for _, row := range rows {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], min(widest, utf8.RuneCountInString(cell)))
		}
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for column, cell := range row {
			width := -widths[column]
			if isNumber(column) {
				width = -width
			}
			cells[column] = fmt.Sprintf("%*s", width, printable(cell))
		}
		fmt.Fprintln(w, indent+strings.TrimRight(strings.Join(cells, "  "), " "))
	}
}
