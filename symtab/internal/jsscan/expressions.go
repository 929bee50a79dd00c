package jsscan

import (
	"slices"
	"strings"
)

// A parser walks ranges of tokens. Its methods take the index to start at and the index of the range's end,
// and return the index at which they stopped.
type parser struct {
	text      string
	tokens    []token
	positions []Position
	functions []Function
	enclosing int
	depth     int
	tooDeep   bool
}

// A label is the name that a function gets from where it stands: a variable, a property or a class.
type label struct {
	name, class string
	// first and last are the name's tokens, if isSet.
	first, last   int
	isSet, unsure bool
}

// spell returns the text of a token. Brackets are spelled by their kind, and a property is never a keyword.
func (p *parser) spell(i int) string {
	if i < 0 || i >= len(p.tokens) || p.tokens[i].kind == property {
		return ""
	}
	if t := p.tokens[i]; t.kind == opener {
		at := strings.IndexByte("([{`", t.bracket)
		return "([{`"[at : at+1]
	}
	return p.raw(i)
}

func (p *parser) raw(i int) string { return p.text[p.tokens[i].start:p.tokens[i].end] }

func (p *parser) is(i int, kind kind) bool {
	return i >= 0 && i < len(p.tokens) && p.tokens[i].kind == kind
}

func (p *parser) afterOperand(i int) bool { return i > 0 && p.tokens[i-1].endsOperand }

// past returns the index after a token or, for an opening bracket, after its partner.
func (p *parser) past(i int) int {
	if p.is(i, opener) {
		return int(p.tokens[i].partner) + 1
	}
	return i + 1
}

// inside walks the content of brackets as statements, which serves for lists of expressions and parameters too.
func (p *parser) inside(open int) int {
	p.statements(open+1, p.past(open)-1)
	return p.past(open)
}

func (p *parser) statements(i, end int) {
	inBlock := i == 0 || p.spell(i-1) == "{"
	for inCase := false; i < end; {
		switch text := p.spell(i); {
		case text == ";" || text == ",":
			i++
		case text == "{" && inBlock && p.spell(i-1) != ",":
			i = p.inside(i)
		case text == "case" || text == "default" && p.spell(i+1) == ":":
			i, inCase = i+1, true
		case text == ":" && inCase:
			i, inCase = i+1, false
		case inBlock && p.is(i, word) && p.spell(i+1) == ":" && !inCase && p.spell(i-1) != ",":
			i += 2 // A statement's label.
		case text == ":":
			name := p.target(i)
			if i = p.skipType(i+1, end); p.spell(i) == "=" {
				i = p.expression(i+1, end, name, false)
			}
		default:
			i = max(p.expression(i, end, label{}, false), i+1)
		}
	}
}

// expression walks up to a comma, a semicolon, a colon that is not its own, or a line break that ends a statement.
// name is for a function at its very start. inChoice is set between the "?" and ":" of a conditional.
func (p *parser) expression(i, end int, name label, inChoice bool) int {
	p.depth++
	defer func() { p.depth-- }()
	if p.tooDeep = p.tooDeep || p.depth > 2*maxDepth; p.tooDeep {
		return end
	}
	for start := i; i < end; {
		text, given := p.spell(i), name
		if name = (label{}); text == "," || text == ";" || text == ":" || i > start && p.startsStatement(i) {
			break
		}
		if next := p.definition(i, end, given, inChoice); next > i {
			i = next
			continue
		}
		switch {
		case text == "{":
			i = p.braces(i)
		case p.is(i, opener):
			i = p.inside(i)
		case text == "=>":
			i = p.arrow(i, i, i, end, label{unsure: true}, inChoice) // Its parameters were not recognised.
		case text == "=" || text == "||=" || text == "??=" || text == "&&=":
			i, name = i+1, p.target(i)
		case text == "default" && p.spell(i-1) == "export":
			i, name = i+1, label{name: text, first: i, last: i, isSet: true}
		case text == "?" && !p.isOneOf(i+1, ":", ",", ")", "="):
			if i = p.expression(i+1, end, label{}, true); p.spell(i) == ":" {
				i++
			}
		default:
			i = max(p.skipTypeSyntax(i, end), i+1)
		}
	}
	return min(i, end)
}

func (p *parser) isOneOf(i int, texts ...string) bool {
	return slices.Contains(texts, p.spell(i))
}

// startsStatement reports whether a semicolon is implied before a token.
func (p *parser) startsStatement(i int) bool {
	switch t := p.tokens[i]; {
	case p.spell(i) == "case" || p.spell(i) == "default" && p.spell(i+1) == ":":
		return true
	case t.kind == word && p.spell(i+1) == ":" && !p.afterOperand(i) && p.isOneOf(i-1, ")", "else", "do"):
		return true // A label, as in "if (a) b: {".
	case !t.onNewLine && p.spell(i-1) != "}", !p.afterOperand(i):
		return false
	case t.kind == word:
		return !p.isOneOf(i, "in", "instanceof", "as", "satisfies", "of")
	default:
		return t.kind == literal || t.onNewLine && p.isOneOf(i, "{", "++", "--", "!", "~", "@")
	}
}

// braces walks a block or an object, in the middle of a statement.
func (p *parser) braces(i int) int {
	if p.spell(i-1) != ")" {
		if p.afterOperand(i) || p.isOneOf(i-1, "else", "do") {
			return p.inside(i)
		}
		return p.members(i, nil)
	}
	open := int(p.tokens[i-1].partner)
	if p.isOneOf(open-1, "if", "for", "while", "with", "switch", "catch", "await") {
		return p.inside(i)
	}
	// It looks like a function that was not recognised, so its code must not pass for that of the enclosing one.
	return p.function(label{unsure: true}, i, i, func() int { return p.inside(i) })
}

// target returns the dotted name that ends before an operator, spelled as V8 infers it.
func (p *parser) target(operator int) label {
	last := operator - 1
	if p.isOneOf(last, "?", "!") {
		last--
	}
	if p.spell(last) == "]" {
		return label{unsure: true}
	}
	if !p.is(last, word) && !p.is(last, property) {
		return label{}
	}
	name := label{first: last, last: last, isSet: true}
	for p.is(name.first, property) && (p.is(name.first-2, word) || p.is(name.first-2, property)) {
		name.first -= 2
	}
	return name
}

// nameOf spells a label. It is done late, since few assignments are of functions.
func (p *parser) nameOf(name label) string {
	if name.name != "" || !name.isSet {
		return name.name
	}
	var parts []string
	for i := name.first; i <= name.last; i += 2 {
		if part := p.raw(i); i == name.last || part != "prototype" && part != "this" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ".")
}
