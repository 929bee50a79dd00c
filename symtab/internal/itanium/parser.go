// Package itanium is a short cut past the demangle library for the plain C++ names that make up
// nearly all of a program. It declines whatever else it meets, such as most expressions.
//
// The library copies a tree at every back reference, which takes longer than reading all of a large
// program's DWARF. Here each part of a name is only a span of text already written, so a back
// reference costs one copy of bytes. The tests hold it to the answers of LLVM and the library.
package itanium

import (
	"strings"
	"sync"
)

const (
	maxText  = 4 << 20
	maxDepth = 256
	maxSteps = 1 << 18
)

// A span is a part of parser.text.
type span struct{ from, to int32 }

func (s span) isEmpty() bool { return s.from == s.to }

// A node is a name or type that has been parsed.
type node struct {
	// A declarator goes between left and right, as in "void (*" and ")(int)".
	left, right span
	// last is the name that a constructor would take.
	last span
	// items is the range of parser.items with a template's arguments or a pack's members.
	items span
	kind  kind
}

type kind uint8

const (
	plain kind = iota
	template
	qualified
	lvalueReference
	rvalueReference
	function
	array
	pack
	unnumbered
)

// A substitution is a node that a back reference may name.
type substitution struct {
	node
	// One that holds a template parameter reads differently in another context. It is then parsed
	// again from start, which is 0 if that cannot be done.
	dependent      bool
	context, start int
}

type parser struct {
	name   string
	pos    int
	failed bool

	text          []byte
	substitutions []substitution
	items, stack  []node
	depth, steps  int
	// frozen is set while no substitutions may be added, as when text is parsed again.
	frozen bool

	scope
	// parameterUses counts the template parameters met, to tell which nodes hold one.
	parameterUses, contexts int
	// While expanding, packArgument is the pack that was met and packSize its size, or -1.
	expanding              bool
	packArgument, packSize int
}

// A scope is what template parameters mean at some point of a name.
type scope struct {
	context   int
	arguments span
	// member is 1 + the position in the pack being expanded, or 0.
	member int
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Demangle returns a name that starts with _Z as LLVM 14 spells it, or false if it is not a plain one.
func Demangle(name string) (string, bool) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	mangled, suffix, isClone := strings.Cut(name, ".")
	*p = parser{name: mangled, pos: len("_Z"), text: p.text[:0], substitutions: p.substitutions[:0], items: p.items[:0], stack: p.stack[:0]}
	whole := p.encoding()
	if isClone {
		whole = p.add(p.add(p.add(whole, " (."), suffix), ")")
	}
	if p.failed || p.pos != len(mangled) {
		return "", false
	}
	return string(p.text[whole.from:whole.to]), true
}

// fail gives up. Every loop ends at the end of the name.
func (p *parser) fail() node {
	p.failed, p.name, p.pos = true, "", 0
	return node{}
}

// peek returns the byte this far ahead, or 0 past the end.
func (p *parser) peek(ahead int) byte {
	if at := p.pos + ahead; at < len(p.name) {
		return p.name[at]
	}
	return 0
}

func (p *parser) eat(c byte) bool {
	if p.peek(0) != c {
		return false
	}
	p.pos++
	return true
}

func (p *parser) expect(c byte) {
	if !p.eat(c) {
		p.fail()
	}
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func (p *parser) digits() string {
	start := p.pos
	for isDigit(p.peek(0)) {
		p.pos++
	}
	return p.name[min(start, len(p.name)):min(p.pos, len(p.name))]
}

// ordinal reads _ as 0, 0_ as 1, and so on, in base 10 or 36.
func (p *parser) ordinal(base int) int {
	if p.eat('_') {
		return 0
	}
	value := 0
	for ; !p.eat('_'); p.pos++ {
		digit := strings.IndexByte("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:base], p.peek(0))
		if digit < 0 || value > maxSteps {
			p.fail()
			return 0
		}
		value = value*base + digit
	}
	return value + 1
}

// atEnd returns s as the end of the text, where it can grow. Mostly it is there already.
func (p *parser) atEnd(s span) span {
	end := int32(len(p.text))
	if s.to == end {
		return s
	}
	if end > maxText {
		p.fail()
		return span{end, end}
	}
	p.text = append(p.text, p.text[s.from:s.to]...)
	return span{end, int32(len(p.text))}
}

func (p *parser) add(s span, more string) span {
	s = p.atEnd(s)
	p.text = append(p.text, more...)
	return span{s.from, int32(len(p.text))}
}

func (p *parser) join(a, b span) span {
	switch {
	case b.isEmpty():
		return a
	case a.isEmpty():
		return b
	case a.to == b.from:
		return span{a.from, b.to}
	case len(p.text) > maxText:
		return p.fail().left
	}
	a = p.atEnd(a)
	p.text = append(p.text, p.text[b.from:b.to]...)
	return span{a.from, int32(len(p.text))}
}

func (p *parser) word(text string) node { return node{left: p.add(span{}, text)} }

func (p *parser) whole(n node) span { return p.join(n.left, n.right) }

// list appends items, up to an E or the end of the name, with commas between them.
func (p *parser) list(text span, item func(*parser) node) span {
	for first := true; p.peek(0) != 'E' && p.peek(0) != 0; {
		before := text
		if !first {
			text = p.add(text, ", ")
		}
		if next := p.whole(item(p)); next.isEmpty() { // An empty pack.
			text = before
		} else {
			text, first = p.join(text, next), false
		}
	}
	return text
}

// remember makes n a substitution. uses is parameterUses from before n was parsed.
func (p *parser) remember(n node, uses, start int) {
	if !p.frozen {
		p.substitutions = append(p.substitutions, substitution{n, p.parameterUses != uses, p.context, start})
	}
}

func (p *parser) enter(s scope) {
	p.contexts++
	p.scope, p.context = s, p.contexts
}

// replay parses the type at start again, in the present scope.
func (p *parser) replay(start int) node {
	pos, frozen := p.pos, p.frozen
	p.pos, p.frozen = start, true
	n := p.parseType()
	p.pos, p.frozen = pos, frozen
	return n
}
