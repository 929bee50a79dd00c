package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
)

// printable keeps a name from a file from steering the terminal or breaking a table.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// guardTerminal returns w or, if it is a terminal, a writer through which no output can steer it.
// That covers what printable cannot change, such as JSON and binary formats.
func guardTerminal(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok && isTerminal(file) {
		return &controlEscaper{w: w}
	}
	return w
}

// A controlEscaper spells control characters as JSON does, except for tabs and line ends. A carriage return
// would let a line overwrite itself, so it ends the line, as it does for the reader of crash text.
type controlEscaper struct {
	w io.Writer
	// held is set when the last byte, which is not written yet, may begin one of U+0080 to U+009F.
	held bool
	// afterReturn is set when the last byte was a carriage return, whose line is already ended.
	afterReturn bool
}

func (c *controlEscaper) Write(p []byte) (int, error) {
	const c1Lead = 0xc2
	safe := make([]byte, 0, len(p)+1)
	for _, b := range p {
		isC1 := c.held && b >= 0x80 && b <= 0x9f
		if c.held && !isC1 {
			safe = append(safe, c1Lead)
		}
		isEnded := c.afterReturn
		switch c.held, c.afterReturn = b == c1Lead, b == '\r'; {
		case b == '\r', b == '\n':
			if !isEnded {
				safe = append(safe, '\n')
			}
		case isC1, b == 0x7f, b < ' ' && b != '\t':
			safe = fmt.Appendf(safe, `\u%04x`, b)
		case !c.held:
			safe = append(safe, b)
		}
	}
	if _, err := c.w.Write(safe); err != nil {
		return 0, err
	}
	return len(p), nil
}
