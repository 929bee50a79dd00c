package itanium

import "bytes"

// builtins holds the types of one lower-case letter.
var builtins = [26]string{
	"signed char", "bool", "char", "double", "long double", "float", "__float128", "unsigned char", "int",
	"unsigned int", "", "long", "unsigned long", "__int128", "unsigned __int128", "", "", "", "short",
	"unsigned short", "", "void", "wchar_t", "long long", "unsigned long long", "...",
}

func (p *parser) parseType() node {
	c, next := p.peek(0), p.peek(1)
	if p.steps++; p.steps > maxSteps || p.depth > maxDepth {
		return p.fail()
	}
	if c-'a' < 26 && builtins[c-'a'] != "" {
		p.pos++
		return p.word(builtins[c-'a'])
	}
	if c == 'D' && next == 'n' {
		p.pos += 2
		return p.word("std::nullptr_t")
	}
	start, uses := p.pos, p.parameterUses
	p.depth++
	n, isNew := p.compoundType(c, next)
	if p.depth--; isNew {
		p.remember(n, uses, start)
	}
	return n
}

// compoundType reports whether the type is new, and not only a back reference.
func (p *parser) compoundType(c, next byte) (n node, isNew bool) {
	switch {
	case c == 'S' && next != 't':
		if n = p.substitution(); p.peek(0) != 'I' {
			return n, false
		}
		n = p.withArguments(n)
	case c == 'N' || c == 'Z' || c == 'S' || isDigit(c):
		named := p.parseName()
		if n = named.node; named.qualifiers != "" {
			p.fail()
		}
	case c == 'P' || c == 'R' || c == 'O':
		p.pos++
		n = p.indirection(c, p.parseType())
	case c == 'K' || c == 'V':
		n = p.qualifiedType()
	case c == 'T':
		uses := p.parameterUses
		if n = p.templateParameter(); p.peek(0) == 'I' {
			p.remember(n, uses, 0)
			n = p.withArguments(n)
		}
	case c == 'F':
		n = p.functionType("")
	case c == 'A':
		n = p.arrayType()
	case c == 'M':
		n = p.memberPointer()
	case c == 'D' && next == 'p':
		n = p.expansion()
	default:
		p.fail()
	}
	return n, true
}

func (p *parser) qualifiers() string {
	isVolatile, isConst := p.eat('V'), p.eat('K')
	switch {
	case isVolatile && isConst:
		return " const volatile"
	case isVolatile:
		return " volatile"
	case isConst:
		return " const"
	}
	return ""
}

func (p *parser) qualifiedType() node {
	qualifiers := p.qualifiers()
	if p.peek(0) == 'F' {
		return p.functionType(qualifiers)
	}
	n := p.parseType()
	// A parameter may stand for a type that is const already.
	text := p.text[n.left.from:n.left.to]
	isConst, isVolatile := bytes.HasSuffix(text, []byte(" const")), bytes.HasSuffix(text, []byte(" volatile"))
	switch {
	case n.kind == function || n.kind == pack || isVolatile || isConst && qualifiers != " const":
		return p.fail()
	case isConst:
		return n
	case n.kind != array:
		n.kind = qualified
	}
	return node{left: p.add(n.left, qualifiers), right: n.right, kind: n.kind}
}

// indirection makes a pointer or reference to n.
func (p *parser) indirection(code byte, n node) node {
	switch {
	case code == 'P':
		return p.declare(n, span{}, "*", plain)
	case n.kind == lvalueReference || n.kind == rvalueReference && code == 'O':
		return n
	case n.kind == rvalueReference:
		n.left.to--
		n.kind = lvalueReference
		return n
	case code == 'R':
		return p.declare(n, span{}, "&", lvalueReference)
	}
	return p.declare(n, span{}, "&&", rvalueReference)
}

// declare puts a class, if any, and a sign where n's declarator goes, in brackets if they need them.
func (p *parser) declare(n node, class span, sign string, k kind) node {
	switch n.kind {
	case pack:
		return p.fail()
	case function:
		n.left, n.right = p.add(n.left, "("), p.join(p.word(")").left, n.right)
	case array:
		n.left, n.right = p.add(n.left, " ("), p.join(p.word(")").left, n.right)
	}
	return node{left: p.add(p.join(n.left, class), sign), right: n.right, kind: k}
}

func (p *parser) functionType(qualifiers string) node {
	p.pos++
	n := node{left: p.returnType(), kind: function}
	n.right = p.add(p.parameters(span{}), qualifiers)
	p.expect('E')
	return n
}

func (p *parser) arrayType() node {
	p.pos++
	size := p.digits()
	p.expect('_')
	element := p.parseType()
	if !element.right.isEmpty() || element.kind == pack {
		return p.fail()
	}
	return node{left: element.left, right: p.add(p.add(p.word(" [").left, size), "]"), kind: array}
}

func (p *parser) memberPointer() node {
	p.pos++
	class, member := p.parseType(), p.parseType()
	if class.kind > template || !class.right.isEmpty() || member.kind != function && !member.right.isEmpty() || member.kind == pack {
		return p.fail()
	}
	if member.kind != function {
		member.left = p.add(member.left, " ")
	}
	return p.declare(member, class.left, "::*", plain)
}
