package jsscan

// The methods here skip TypeScript's types, and Flow's where they look the same. What matters is that the "=>" and
// the braces of a type are not taken for a function's.

// maxLookahead bounds each search for what may not be there, so that scanning stays linear.
const maxLookahead = 300

// skipTypeSyntax skips the type arguments, cast or type declaration that starts at a token, if one does.
func (p *parser) skipTypeSyntax(i, end int) int {
	switch text := p.spell(i); {
	case text == "<":
		if next := p.skipAngles(i, end); !p.afterOperand(i) || p.isOneOf(next, "(", "`") {
			return next
		}
	case (text == "as" || text == "satisfies") && p.afterOperand(i):
		return p.skipType(i+1, end)
	case !p.is(i+1, word) || p.tokens[i+1].onNewLine:
	case text == "type" && p.spell(p.skipAngles(i+2, end)) == "=":
		return p.skipType(p.skipAngles(i+2, end)+1, end)
	case text == "interface" && p.isOneOf(i+2, "{", "<", "extends"):
		for i < end && p.spell(i) != "{" {
			i = max(p.skipAngles(i, end), p.past(i))
		}
		return p.past(i)
	}
	return i
}

// skipAngles skips type parameters or arguments. Where "<" opens none, it returns its index.
func (p *parser) skipAngles(open, end int) int {
	if p.spell(open) != "<" {
		return open
	}
	for i, depth, limit := open, 0, maxLookahead; i < end && limit > 0; i, limit = p.past(i), limit-1 {
		switch {
		case p.spell(i) == "<":
			depth++
		case p.spell(i) == ">":
			if depth--; depth == 0 {
				return i + 1
			}
		case p.is(i, operator) && !p.isOneOf(i, ",", ".", "|", "&", "=", "=>", "?", ":", "-"), p.spell(i) == "function":
			return open
		}
	}
	return open
}

func (p *parser) skipType(i, end int) int {
	for conditions := 0; i < end; i++ {
		i = p.skipTypeOperand(i, end)
		switch text := p.spell(i); {
		case text == "extends":
			conditions++
		case text == "?" && conditions > 0, text == "|", text == "&", text == "is":
		case text == ":" && conditions > 0:
			conditions--
		case text == "=>" && p.spell(i-1) == ")" && p.holdsParameters(int(p.tokens[i-1].partner)):
		default:
			return min(i, end)
		}
	}
	return end
}

// holdsParameters tells the parentheses of a function type from those around a type.
func (p *parser) holdsParameters(open int) bool {
	if p.isOneOf(open+1, ")", "...") {
		return true
	}
	return p.spell(open+1) != "(" && p.isOneOf(p.past(open+1), ":", ",", "?", ")")
}

func (p *parser) skipTypeOperand(i, end int) int {
	for i < end && (p.isOneOf(i, "|", "&", "-", "?", "typeof", "new", "import") ||
		p.isOneOf(i, "keyof", "readonly", "infer", "unique", "asserts", "abstract") && (p.is(i+1, word) || p.isOneOf(i+1, "(", "["))) {
		i++
	}
	if i = p.skipAngles(i, end); i >= end || p.is(i, operator) {
		return i
	}
	for i = p.past(i); i < end; {
		switch next := p.skipAngles(i, end); {
		case p.spell(i) == ".":
			i += 2
		case p.spell(i) == "[" && !p.tokens[i].onNewLine:
			i = p.past(i)
		case next > i:
			i = next
		default:
			return i
		}
	}
	return i
}
