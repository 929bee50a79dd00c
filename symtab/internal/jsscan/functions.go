package jsscan

import "strings"

// function records the function that starts at the token first, and whose parameters start at the token parameters.
// walk goes through the rest of it.
func (p *parser) function(name label, first, parameters int, walk func() int) int {
	f := Function{Name: p.nameOf(name), Class: name.class, Unsure: name.unsure, parent: p.enclosing}
	f.first, f.Start, f.header, f.headerEnd = p.positions[first], p.positions[parameters], p.positions[first], p.positions[parameters]
	if name.isSet {
		f.NameAt, f.header = p.positions[name.last], min(f.header, p.positions[name.first])
	}
	if p.spell(parameters) == "(" {
		f.headerEnd = p.positions[parameters+1]
	}
	index := len(p.functions)
	if index > 0 { // A computed key may hold an earlier function, and the searches need both in order.
		f.first, f.header = max(f.first, p.functions[index-1].first), max(f.header, p.functions[index-1].header)
	}
	p.functions, p.enclosing = append(p.functions, f), index
	next := walk()
	p.functions[index].Last, p.enclosing = p.positions[max(next-1, first)], f.parent
	return next
}

// definition walks the function or class that starts at a token. If none does, it returns that token's index.
func (p *parser) definition(first, end int, name label, inChoice bool) int {
	i := first
	if p.spell(i) == "async" && i+1 < end && !p.tokens[i+1].onNewLine && p.spell(i+1) != "=>" {
		i++
	}
	switch {
	case p.spell(i) == "function":
		return max(p.keywordFunction(first, i+1, end, name), first)
	case p.spell(i) == "class" && (p.is(i+1, word) || p.spell(i+1) == "{"):
		return p.class(i, end, name)
	case p.is(i, word) && p.spell(i+1) == "=>":
		return p.arrow(first, i, i+1, end, name, inChoice)
	case !p.isOneOf(i, "(", "<") || i == first && p.afterOperand(i):
		return first
	}
	parameters := p.skipAngles(i, end)
	if p.spell(parameters) != "(" {
		return first
	}
	arrow := p.past(parameters)
	if p.spell(arrow) == ":" {
		// In "a ? (b) : c => d" the colon starts no return type.
		if arrow = p.skipType(arrow+1, end); inChoice && !p.colonFollows(arrow, end) {
			return first
		}
	}
	if arrow >= end || p.spell(arrow) != "=>" {
		return first
	}
	return p.arrow(first, parameters, arrow, end, name, inChoice)
}

// colonFollows reports whether the rest of an expression has a colon that belongs to no conditional of its own.
func (p *parser) colonFollows(i, end int) bool {
	for open, limit := 0, maxLookahead; i < end && limit > 0 && !p.isOneOf(i, ",", ";"); i, limit = p.past(i), limit-1 {
		if p.spell(i) == "?" {
			open++
		} else if p.spell(i) == ":" {
			if open--; open < 0 {
				return true
			}
		}
	}
	return false
}

func (p *parser) arrow(first, parameters, arrow, end int, name label, inChoice bool) int {
	return p.function(name, first, parameters, func() int {
		if p.is(parameters, opener) {
			p.inside(parameters)
		}
		if p.spell(arrow+1) == "{" {
			return p.inside(arrow + 1)
		}
		return p.expression(arrow+1, end, label{}, inChoice)
	})
}

// keywordFunction walks from after the keyword "function".
func (p *parser) keywordFunction(first, i, end int, name label) int {
	if p.spell(i) == "*" {
		i++
	}
	if p.is(i, word) {
		// The header still starts at the variable, where a minifier may map the function.
		own := label{name: p.raw(i), first: i, last: i, isSet: true}
		if name.isSet {
			own.first = name.first
		}
		return p.signatureAndBody(own, first, i+1, end)
	}
	if body := p.past(p.skipAngles(i, end)); p.spell(body) == "{" && p.isOneOf(p.past(body), "(", ".") {
		name = label{} // It is called or bound at once, and the variable holds the result.
	}
	return p.signatureAndBody(name, first, i, end)
}

// signatureAndBody walks from a function's type parameters. A signature with no body, as of an overload, is no function.
func (p *parser) signatureAndBody(name label, first, i, end int) int {
	parameters := p.skipAngles(i, end)
	if parameters >= end || p.spell(parameters) != "(" {
		return i
	}
	body := p.past(parameters)
	if p.spell(body) == ":" {
		body = p.skipType(body+1, end)
	}
	if body >= end || p.spell(body) != "{" {
		return body
	}
	return p.function(name, first, parameters, func() int {
		p.inside(parameters)
		return p.inside(body)
	})
}

func (p *parser) class(keyword, end int, name label) int {
	i := keyword + 1
	if p.is(i, word) && !p.isOneOf(i, "extends", "implements") {
		name = label{first: i, last: i, isSet: true}
	}
	name.name = p.nameOf(name)
	// A class with no constructor has one all the same, which starts here and holds no code.
	p.function(name, keyword, keyword, func() int { return keyword + 1 })
	p.functions[len(p.functions)-1].headerEnd = p.positions[max(keyword, name.last)]
	for i < end && p.spell(i) != "{" {
		if p.is(i, opener) {
			i = p.inside(i)
		} else {
			i = max(p.skipAngles(i, end), i+1)
		}
	}
	if i >= end {
		return end
	}
	return p.members(i, &name)
}

// members walks the body of a class or, if class is nil, an object or a pattern.
func (p *parser) members(open int, class *label) int {
	for i, end := open+1, p.past(open)-1; i < end; {
		switch p.spell(i) {
		case ",", ";":
			i++
		case "...":
			i = p.expression(i+1, end, label{}, false)
		case "@":
			for i += 2; i < end && p.isOneOf(i, ".", "("); {
				if p.spell(i) == "." {
					i += 2
				} else {
					i = p.inside(i)
				}
			}
		default:
			i = max(p.member(i, end, class), i+1)
		}
	}
	return p.past(open)
}

func (p *parser) member(first, end int, class *label) int {
	i, accessor, initializer := first, "", "<instance_members_initializer>"
	for ; p.isModifier(i, end); i++ {
		if p.isOneOf(i, "get", "set") {
			accessor = p.raw(i) + " "
		} else if p.spell(i) == "static" {
			initializer = "<static_initializer>"
		}
	}
	if i >= end || p.is(i, operator) {
		return i
	}
	if p.spell(i) == "{" && class != nil {
		return p.function(label{name: initializer}, first, first, func() int { return p.inside(i) })
	}
	name := p.key(i)
	name.name, name.first = accessor+name.name, first
	if i = p.past(i); p.isOneOf(i, "?", "!") {
		i++
	}
	switch {
	case class == nil && p.isOneOf(i, ":", "="):
		return p.expression(i+1, end, name, false)
	case class == nil:
	case name.name == "constructor":
		name.name, name.last, name.unsure = class.name, class.last, class.unsure || !class.isSet
	default:
		name.class = class.name
	}
	if p.isOneOf(i, "(", "<") {
		return p.signatureAndBody(name, first, i, end)
	}
	if p.spell(i) == ":" {
		i = p.skipType(i+1, end)
	}
	if i >= end || p.spell(i) != "=" {
		return i
	}
	return p.function(label{name: initializer}, first, first, func() int { return p.expression(i+1, end, name, false) })
}

func (p *parser) isModifier(i, end int) bool {
	return p.spell(i) == "*" || i+1 < end && !p.isOneOf(i+1, "(", "<", ":", "=", ",", ";", "?", "!") &&
		p.isOneOf(i, "async", "get", "set", "static", "accessor", "public", "private", "protected", "readonly", "override", "abstract", "declare")
}

// key returns the name of a member. Of computed keys, only the well-known symbols have one that the text tells.
func (p *parser) key(i int) label {
	name := label{name: p.raw(i), first: i, last: i, isSet: true}
	switch {
	case p.spell(i) == "[" && p.spell(i+1) == "Symbol" && p.past(i) == i+5:
		name.name = "[Symbol." + p.raw(i+3) + "]"
	case p.is(i, opener):
		p.inside(i)
		name.unsure = true
	case p.is(i, literal):
		name.name = strings.Trim(name.name, `"'`)
	}
	return name
}
