// Package rows reads the text files that hold one address to a line, such as JIT and memory maps.
package rows

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Count returns how many lines of the head are rows, or 0 if too many are not.
// A prompt or a title may stand above the rows, and the last line may be cut.
func Count(head input.Head, isRow func(line []byte) bool) int {
	const mostAbove = 3
	var rows, others int
	for line := range head.Lines() {
		// Where a bare CR ends the lines, the rest of the file would pass for the first name.
		if bytes.IndexByte(line, '\r') < 0 && isRow(line) {
			rows++
		} else if others++; others > mostAbove+rows/10 {
			return 0
		}
	}
	if others > rows+1 || bytes.IndexByte(head.Text, 0) >= 0 {
		return 0
	}
	return rows
}

// Read hands each line that is not blank to add, which returns the row's name, if it has one, and
// whether it was a row. The notes tell of damage that costs only some rows.
func Read(f input.File, add func(line []byte) (name []byte, ok bool)) (notes []string, err error) {
	var rows int
	var skipped, tooLong tally
	lines := f.Lines()
	for lines.Next() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		name, ok := add(line)
		switch {
		case ok && len(name) > symtab.MaxName:
			tooLong.add(lines.Number())
		case ok:
			if rows++; lines.Cut() {
				notes = append(notes, fmt.Sprintf("Line %d has no line end, so the file and the name on that line may be cut short.", lines.Number()))
			}
		case rows > 0:
			skipped.add(lines.Number())
		}
	}
	notes = skipped.appendNote(notes, "Lines that could not be read were skipped")
	notes = tooLong.appendNote(notes, "Names over the limit of 1 MiB were left out")
	if err = lines.Err(); err != nil && rows > 0 && !errors.Is(err, input.ErrLimit) {
		return append(notes, fmt.Sprintf("The file is damaged, and only its start was used: %v.", err)), nil
	}
	return notes, err
}

// A tally counts the lines with one fault.
type tally struct{ count, first int }

func (t *tally) add(line int) {
	if t.count++; t.count == 1 {
		t.first = line
	}
}

func (t tally) appendNote(notes []string, fault string) []string {
	if t.count == 0 {
		return notes
	}
	return append(notes, fmt.Sprintf("%s: %d, the first at line %d.", fault, t.count, t.first))
}

// Field splits off the first run of bytes that are not blank, and the blanks around it.
func Field(line []byte) (field, rest []byte) {
	line = bytes.TrimLeft(line, " \t")
	end := 0
	for end < len(line) && line[end] != ' ' && line[end] != '\t' {
		end++
	}
	return line[:end], bytes.TrimLeft(line[end:], " \t")
}
