package itanium

import "slices"

// withArguments reads the template arguments that follow n.
func (p *parser) withArguments(n node) node {
	if n.kind != plain || !n.right.isEmpty() {
		return p.fail()
	}
	text, items := p.argumentList(p.add(n.left, "<"))
	if !text.isEmpty() && p.text[text.to-1] == '>' {
		text = p.add(text, " ")
	}
	return node{left: p.add(text, ">"), last: n.last, items: items, kind: template}
}

// argumentList reads from an I or J to its E, and returns the longer text and the arguments.
func (p *parser) argumentList(text span) (_, items span) {
	p.pos++
	if p.depth++; p.depth > maxDepth {
		p.fail()
	}
	bottom := len(p.stack)
	text = p.list(text, (*parser).pushArgument)
	p.expect('E')
	items.from = int32(len(p.items))
	p.items, p.stack = append(p.items, p.stack[bottom:]...), p.stack[:bottom]
	items.to = int32(len(p.items))
	p.depth--
	return text, items
}

func (p *parser) pushArgument() (n node) {
	switch p.peek(0) {
	case 'L':
		n = p.literal()
	case 'X':
		p.pos++
		n.left = p.expression()
		p.expect('E')
	case 'J':
		n.left, n.items = p.argumentList(span{})
		n.kind = pack
	default:
		if n = p.parseType(); n.kind == pack {
			// An expansion is many arguments or none, so it and those after it have no sure number.
			p.stack = append(p.stack, node{kind: unnumbered})
			return n
		}
	}
	p.stack = append(p.stack, n)
	return n
}

// literal reads an integer, a truth value or an enumerator.
func (p *parser) literal() node {
	p.pos++
	var text span
	code := p.peek(0)
	suffix, hasSuffix := literalSuffix(code)
	switch {
	case code == 'b' && p.peek(1) == '0' && p.peek(2) == 'E':
		p.pos += 3
		return p.word("false")
	case code == 'b' && p.peek(1) == '1' && p.peek(2) == 'E':
		p.pos += 3
		return p.word("true")
	case hasSuffix:
		p.pos++
	case isDigit(code) || code == 'N' || code == 'S' || code == 'c' || code == 'h' || code == 's' || code == 't':
		uses := p.parameterUses
		if text = p.add(p.join(p.word("(").left, p.whole(p.parseType())), ")"); p.parameterUses != uses {
			return p.fail()
		}
	default:
		return p.fail()
	}
	if p.eat('n') {
		text = p.add(text, "-")
	}
	digits := p.digits()
	if p.expect('E'); digits == "" {
		return p.fail()
	}
	return node{left: p.add(p.add(text, digits), suffix)}
}

func literalSuffix(code byte) (string, bool) {
	switch code {
	case 'j':
		return "u", true
	case 'l':
		return "l", true
	case 'm':
		return "ul", true
	case 'x':
		return "ll", true
	case 'y':
		return "ull", true
	}
	return "", code == 'i'
}

func (p *parser) templateParameter() node {
	p.pos++
	p.parameterUses++
	arguments, number := p.items[p.arguments.from:p.arguments.to], p.ordinal(10)
	if p.steps += len(arguments); number >= len(arguments) || slices.ContainsFunc(arguments[:number+1], isUnnumbered) {
		return p.fail()
	}
	n := arguments[number]
	if n.kind != pack {
		return n
	}
	members := p.items[n.items.from:n.items.to]
	if p.steps += len(members); p.member == 0 || slices.ContainsFunc(members, isUnnumbered) || p.packSize >= 0 && p.packArgument != number {
		return p.fail()
	}
	if p.packSize, p.packArgument = len(members), number; len(members) == 0 {
		return p.word("?") // The expansion is dropped, but its parts still count as substitutions.
	}
	return members[p.member-1]
}

// expansion reads a pattern, and repeats it for each member of the pack in it.
func (p *parser) expansion() node {
	if p.expanding {
		return p.fail()
	}
	p.pos += 2
	outer, start := p.scope, p.pos
	p.packSize, p.expanding = -1, true
	p.enter(scope{arguments: outer.arguments, member: 1})
	text := p.whole(p.parseType())
	for member := 2; member <= p.packSize && !p.failed; member++ {
		p.enter(scope{arguments: outer.arguments, member: member})
		text = p.add(text, ", ")
		text = p.join(text, p.whole(p.replay(start)))
	}
	p.scope, p.expanding = outer, false
	switch p.packSize {
	case -1:
		return p.fail()
	case 0:
		text = span{}
	}
	return node{left: text, kind: pack}
}

func isUnnumbered(n node) bool { return n.kind == unnumbered }
