package itanium

import (
	"strconv"
	"strings"
)

// A name is a node with what its encoding needs to know.
type name struct {
	node
	// qualifiers follow a method's parameters.
	qualifiers string
	// untyped is set for constructors, destructors and conversions, which have no return type.
	untyped bool
}

// encoding reads a function with its signature, or a variable.
func (p *parser) encoding() span {
	n := p.parseName()
	if p.peek(0) == 0 || p.peek(0) == 'E' {
		if n.qualifiers != "" {
			p.fail()
		}
		return n.left
	}
	outer, uses, text := p.scope, p.parameterUses, n.left
	if n.kind != template {
		p.enter(scope{})
	} else if p.enter(scope{arguments: n.items}); !n.untyped {
		text = p.join(p.returnType(), text)
	}
	text = p.add(p.parameters(text), n.qualifiers)
	p.scope, p.parameterUses = outer, uses
	return text
}

func (p *parser) returnType() span {
	result := p.parseType()
	if !result.right.isEmpty() || result.kind == pack {
		p.fail()
	}
	return p.add(result.left, " ")
}

func (p *parser) parameters(text span) span {
	text = p.add(text, "(")
	if next := p.peek(1); p.peek(0) == 'v' && (next == 'E' || next == 0) {
		p.pos++
	} else if p.peek(0) == 'E' || p.peek(0) == 0 {
		p.fail()
	}
	return p.add(p.list(text, (*parser).parseType), ")")
}

func (p *parser) parseName() (n name) {
	uses := p.parameterUses
	switch {
	case p.eat('N'):
		return p.nestedName()
	case p.eat('Z'):
		return p.localName()
	case p.peek(0) == 'S' && p.peek(1) == 't':
		p.pos += 2
		n = p.unqualifiedName(p.word("std").left, span{})
	default:
		n = p.unqualifiedName(span{}, span{})
	}
	if p.peek(0) == 'I' {
		p.remember(n.node, uses, 0)
		n.node = p.withArguments(n.node)
	}
	return n
}

func (p *parser) nestedName() (n name) {
	uses, qualifiers := p.parameterUses, p.qualifiers()
	if p.eat('R') {
		qualifiers += " &"
	} else if p.eat('O') {
		qualifiers += " &&"
	}
	for first := true; !p.failed; first = false {
		isNew := true
		switch c := p.peek(0); {
		case first && c == 'S':
			n.node, isNew = p.substitution(), false
		case first && c == 'T':
			n.node = p.templateParameter()
		case !first && c == 'I':
			n.node = p.withArguments(n.node)
		default:
			n = p.unqualifiedName(n.left, n.last)
		}
		if n.kind > template || !n.right.isEmpty() || first && p.peek(0) == 'E' {
			p.fail()
		}
		if p.eat('E') {
			break
		}
		if isNew {
			p.remember(n.node, uses, 0)
		}
	}
	n.qualifiers = qualifiers
	return n
}

func (p *parser) localName() name {
	if p.depth++; p.depth > maxDepth {
		p.fail()
	}
	enclosing := p.add(p.encoding(), "::")
	p.expect('E')
	n := p.parseName()
	n.left = p.join(enclosing, n.left)
	if p.peek(0) == '_' && isDigit(p.peek(1)) && !isDigit(p.peek(2)) { // Tells apart locals of one name.
		p.pos += 2
	}
	p.depth--
	return n
}

// unqualifiedName reads one part of a name, and puts it after prefix, whose own last part is class.
func (p *parser) unqualifiedName(prefix, class span) (n name) {
	if !prefix.isEmpty() {
		prefix = p.add(prefix, "::")
	}
	if p.peek(0) == 'L' && isDigit(p.peek(1)) { // Internal linkage.
		p.pos++
	}
	switch c, next := p.peek(0), p.peek(1); {
	case isDigit(c):
		n.last = p.word(p.identifier()).left
		n.left = n.last
	case c == 'C' && next >= '1' && next <= '5' && !class.isEmpty():
		p.pos += 2
		n.left, n.untyped = class, true
	case c == 'D' && next >= '0' && next <= '5' && next != '3' && !class.isEmpty():
		p.pos += 2
		n.left, n.untyped = p.join(p.word("~").left, class), true
	case c == 'U' && next == 'l':
		n.left = p.lambda()
	case c == 'c' && next == 'v':
		n.left, n.untyped = p.conversion(), true
	default:
		n.left = p.operator()
	}
	for p.eat('B') {
		n.left, n.last = p.add(p.add(p.add(n.left, "[abi:"), p.identifier()), "]"), span{}
	}
	n.left = p.join(prefix, n.left)
	return n
}

func (p *parser) identifier() string {
	length := 0
	for ; isDigit(p.peek(0)) && length < len(p.name); p.pos++ {
		length = 10*length + int(p.peek(0)-'0')
	}
	if length == 0 || length > len(p.name)-p.pos {
		p.fail()
		return ""
	}
	p.pos += length
	text := p.name[p.pos-length : p.pos]
	if text == "_GLOBAL__N_1" {
		return "(anonymous namespace)"
	}
	if strings.HasPrefix(text, "_GLOBAL_") {
		p.fail()
	}
	return text
}

// lambda fails on a template parameter, which in a lambda's signature stands for auto.
func (p *parser) lambda() span {
	p.pos += 2
	outer := p.scope
	p.enter(scope{})
	parameters := p.parameters(span{})
	p.scope = outer
	p.expect('E')
	text := p.word("'lambda").left
	if number := p.ordinal(10); number > 0 {
		text = p.add(text, strconv.Itoa(number-1))
	}
	return p.join(p.add(text, "'"), parameters)
}

// conversion fails on a template, whose arguments come after their use.
func (p *parser) conversion() span {
	p.pos += 2
	uses := p.parameterUses
	target := p.parseType()
	if p.peek(0) != 'E' || p.parameterUses != uses || !target.right.isEmpty() {
		p.fail()
	}
	return p.join(p.word("operator ").left, target.left)
}

// operators holds each code with its spelling.
const operators = "|nw new|na new[]|dl delete|da delete[]|ps+|ng-|ad&|de*|co~|pl+|mi-|ml*|dv/|rm%|an&|eo^|aS=|pL+=|mI-=|mL*=" +
	"|dV/=|rM%=|aN&=|eO^=|ls<<|rs>>|lS<<=|rS>>=|eq==|ne!=|lt<|gt>|le<=|ge>=|nt!|aa&&|pp++|mm--|cm,|pt->|cl()|ix[]|"

func (p *parser) operator() span {
	code := [3]byte{'|', p.peek(0), p.peek(1)}
	_, rest, found := strings.Cut(operators, string(code[:]))
	if !found {
		return p.fail().left
	}
	p.pos += 2
	spelling, _, _ := strings.Cut(rest, "|")
	return p.add(p.word("operator").left, spelling)
}

// substitution reads a back reference, or an abbreviation for a part of the standard library.
func (p *parser) substitution() node {
	p.pos++
	if c := p.peek(0); c >= 'a' {
		p.pos++
		return p.abbreviation(c)
	}
	number := p.ordinal(36)
	if number >= len(p.substitutions) {
		return p.fail()
	}
	s := &p.substitutions[number]
	switch {
	case !s.dependent:
	case s.context == p.context && p.member == 0:
		p.parameterUses++
	case s.start == 0:
		return p.fail()
	default:
		return p.replay(s.start)
	}
	return s.node
}

func (p *parser) abbreviation(code byte) node {
	if p.peek(0) == 'B' {
		return p.fail()
	}
	switch code {
	case 't':
		return p.word("std")
	case 'a':
		n := p.word("std::allocator")
		n.last = span{n.left.from + int32(len("std::")), n.left.to}
		return n
	case 's':
		return p.word("std::string")
	case 'i':
		return p.word("std::istream")
	case 'o':
		return p.word("std::ostream")
	}
	return p.fail()
}
