package itanium

// expression reads the kinds of condition that enable_if is commonly given.
func (p *parser) expression() (text span) {
	if p.depth++; p.depth > maxDepth {
		p.fail()
	}
	switch c, next := p.peek(0), p.peek(1); {
	case c == 'L':
		text = p.literal().left
	case c == 'T':
		text = p.whole(p.templateParameter())
	case isDigit(c):
		text = p.simpleID(span{})
	case c == 's' && next == 'r':
		text = p.memberOfScope()
	case c == 'n' && next == 't':
		p.pos += 2
		text = p.operand(p.word("!").left)
	case c == 'a' && next == 'a':
		p.pos += 2
		text = p.operand(p.add(p.operand(span{}), " && "))
	case c == 'o' && next == 'o':
		p.pos += 2
		text = p.operand(p.add(p.operand(span{}), " || "))
	default:
		p.fail()
	}
	p.depth--
	return text
}

func (p *parser) operand(text span) span {
	text = p.add(text, "(")
	return p.add(p.join(text, p.expression()), ")")
}

// memberOfScope reads a name such as is_same<T, U>::value. Clang writes its scopes as bare names,
// which the ABI does not count as substitutions. The library does, and so gets later types wrong.
func (p *parser) memberOfScope() (text span) {
	switch p.pos += 2; {
	case isDigit(p.peek(0)):
		for isDigit(p.peek(0)) {
			text = p.add(p.simpleID(text), "::")
		}
		p.expect('E')
	case p.peek(0) == 'N' && p.nestsInParameter():
		// Compilers differ over which of its parts count, so no later number can be trusted.
		known := len(p.substitutions)
		text = p.add(p.whole(p.parseType()), "::")
		p.substitutions, p.frozen = p.substitutions[:known], true
	default:
		text = p.add(p.whole(p.parseType()), "::")
	}
	return p.simpleID(text)
}

// nestsInParameter reports whether the nested name ahead starts with a template parameter.
// Clang writes no other in an expression, so any other is GCC's and an ordinary type.
func (p *parser) nestsInParameter() bool {
	if p.peek(1) != 'S' {
		return !isDigit(p.peek(1))
	}
	pos, uses := p.pos, p.parameterUses
	p.pos++
	p.substitution()
	p.pos = pos
	return p.parameterUses != uses
}

// simpleID appends an identifier and any template arguments.
func (p *parser) simpleID(text span) span {
	n := node{left: p.add(text, p.identifier())}
	if p.peek(0) == 'I' {
		n = p.withArguments(n)
	}
	return n.left
}
