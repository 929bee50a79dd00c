package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLine  = 16 << 20
	headSize = 64 << 10
)

// Text is Stream as UTF-8: a byte-order mark is dropped and UTF-16 is converted.
func (f File) Text() io.Reader {
	return transform.NewReader(f.Stream(), unicode.BOMOverride(transform.Nop))
}

// Lines reads a file's text line by line, without the LF or CRLF.
type Lines struct {
	scanner *bufio.Scanner
	number  int
	cut     bool
	// searched is how much of the coming line is known to hold no line end.
	searched int
}

// Lines returns a reader of the lines of f.Text.
func (f File) Lines() *Lines {
	l := &Lines{scanner: bufio.NewScanner(f.Text())}
	l.scanner.Buffer(make([]byte, headSize), maxLine)
	l.scanner.Split(l.split)
	return l
}

// split is bufio.ScanLines, but does not search the start of a long line again after each read.
func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexByte(data[l.searched:], '\n')
	if l.cut = end < 0; !l.cut {
		advance, line = l.searched+end+1, data[:l.searched+end]
	} else if atEOF && l.number == 1 && bytes.Count(data, []byte("\r")) > 1 {
		return 0, nil, errors.New("the lines end in bare carriage returns; save the file with LF or CRLF")
	} else if atEOF && len(data) > 0 {
		advance, line = len(data), data
	} else {
		l.searched = len(data)
		return 0, nil, nil
	}
	l.searched = 0
	return advance, bytes.TrimSuffix(line, []byte("\r")), nil
}

// Next advances to the next line. At the end it returns false, and Err says why.
func (l *Lines) Next() bool {
	l.number++
	return l.scanner.Scan()
}

// Bytes returns the current line, valid until Next.
func (l *Lines) Bytes() []byte { return l.scanner.Bytes() }

// Cut reports whether the current line is the last and has no line end, as in a file cut short.
func (l *Lines) Cut() bool { return l.cut }

// Number returns the current line's number, counted from 1.
func (l *Lines) Number() int { return l.number }

// Errorf returns an error that names the current line.
func (l *Lines) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.number, fmt.Errorf(format, args...))
}

// Err returns what stopped Next, or nil at the end of the file.
func (l *Lines) Err() error {
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return l.Errorf("it is %w of 16 MiB for a line", ErrLimit)
	case err != nil:
		return l.Errorf("%w", err)
	}
	return nil
}

// Hex parses up to 16 hex digits of either case, with or without 0x. It does not allocate.
func Hex[T string | []byte](s T) (value uint64, ok bool) {
	if len(s) > 2 && s[0] == '0' && s[1]|0x20 == 'x' {
		s = s[2:]
	}
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			letter := s[i] | 0x20 - 'a'
			if letter > 5 {
				return 0, false
			}
			digit = letter + 10
		}
		value = value<<4 | uint64(digit)
	}
	return value, len(s) > 0 && len(s) <= 16
}

// A Head is the start of a file's content, from which formats tell whether it is theirs.
type Head struct {
	// File is there for the rare format whose sign is not at the start.
	File File
	// Bytes is the first 64 KiB of Stream, and Text is the same as UTF-8.
	Bytes, Text []byte
}

// Head reads the start of the content. With an error it holds what came before the damage.
func (f File) Head() (Head, error) {
	data, err := io.ReadAll(io.LimitReader(f.open(maxStreamed, headSize), headSize))
	// Only a character cut by the end of the head can fail, and the text before it is kept.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return Head{File: f, Bytes: data, Text: text}, err
}

// Lines yields the lines of Text that are not blank, without their LF or CRLF. The last may be cut.
func (h Head) Lines() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.Lines(h.Text) {
			if len(bytes.TrimSpace(line)) > 0 && !yield(bytes.TrimRight(line, "\r\n")) {
				return
			}
		}
	}
}
