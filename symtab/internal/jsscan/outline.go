// Package jsscan finds where the functions of a JavaScript, JSX or TypeScript file begin and end, and what they
// are called. It is no full parser: it matches brackets, skips types, and knows the few shapes that a function has.
// A file whose brackets or quotes do not match has no outline, so that no name is taken from a misreading.
package jsscan

import (
	"math"
	"sort"
	"unicode/utf16"
)

// A Position is a line and a column, as source maps count them: from 0, and in UTF-16 code units.
type Position uint64

// At returns the Position of a line and a column.
func At(line, column uint32) Position { return Position(line)<<32 | Position(column) }

// Line returns the position's line.
func (p Position) Line() uint32 { return uint32(p >> 32) }

// Column returns the position's column.
func (p Position) Column() uint32 { return uint32(p) }

// A Function is a function, a method, or a class's initializer.
type Function struct {
	// Name is what V8 calls the function, and is empty for an anonymous one. Class is set for a method of a class.
	Name, Class string
	// Unsure is set where the text does not tell the name, as for a computed key.
	Unsure bool
	// NameAt is the last identifier of the name. Start is where V8 says that the function starts: at its
	// parameters. Last is its last token.
	NameAt, Start, Last Position

	// The header runs from the name that the function is given to its first parameter.
	header, headerEnd Position
	// first is the function's own first token, and parent the index of the enclosing function, or -1.
	first  Position
	parent int
}

// An Outline is the functions of one file, in the order in which they start.
type Outline struct{ functions []Function }

// Scan returns the outline of a file, or nil if it cannot be made. jsx allows JSX elements.
func Scan(text string, jsx bool) *Outline {
	l := lexer{text: text, jsx: jsx, tokens: make([]token, 0, len(text)/8)}
	if len(text) > math.MaxInt32 || !l.code(0) || l.falseStarts > maxFalseStarts {
		return nil
	}
	p := parser{text: text, tokens: l.tokens, positions: positionsOf(text, l.tokens), enclosing: -1}
	if p.statements(0, len(p.tokens)); p.tooDeep {
		return nil
	}
	return &Outline{p.functions}
}

func positionsOf(text string, tokens []token) []Position {
	positions := make([]Position, 0, len(tokens))
	var line, column uint32
	for at, r := range text {
		for len(positions) < len(tokens) && int(tokens[len(positions)].start) <= at {
			positions = append(positions, At(line, column))
		}
		switch {
		case r == '\n' && at > 0 && text[at-1] == '\r':
		case r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029':
			line, column = line+1, 0
		default:
			column += uint32(utf16.RuneLen(r))
		}
	}
	for len(positions) < len(tokens) { // Tokens inside the last character.
		positions = append(positions, At(line, column))
	}
	return positions
}

// Enclosing returns the innermost function that holds a position, or nil for the top level.
func (o *Outline) Enclosing(at Position) *Function {
	i := sort.Search(len(o.functions), func(i int) bool { return o.functions[i].first > at }) - 1
	for ; i >= 0; i = o.functions[i].parent {
		if o.functions[i].Holds(at) {
			return &o.functions[i]
		}
	}
	return nil
}

// Holds reports whether a position lies in the function, or in one inside it.
func (f *Function) Holds(at Position) bool { return f.first <= at && at <= f.Last }

// Introduced returns the function whose header holds a position, or nil. Minifiers map the start of a function
// to different places in its header: the name, the keyword, the parenthesis or the first parameter.
func (o *Outline) Introduced(at Position) *Function {
	i := sort.Search(len(o.functions), func(i int) bool { return o.functions[i].header > at }) - 1
	if i < 0 || at > o.functions[i].headerEnd {
		return nil
	}
	return &o.functions[i]
}
