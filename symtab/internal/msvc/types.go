package msvc

import (
	"strconv"
	"strings"
)

// declarator marks where, in the text of a function or array type, a pointer's star belongs.
const declarator = "\x01"

// typ reads a type.
func (p *parser) typ() string {
	return strings.Replace(p.nested(p.openType), declarator, "", 1)
}

func (p *parser) openType() string {
	switch {
	case p.take("$$T"):
		return "std::nullptr_t"
	case p.take("$$Q"):
		return p.pointer("&&")
	case p.take("$$A6"):
		return p.functionType()
	case p.take("$$A8@@"):
		return p.methodType()
	case p.take("$$C"):
		qualifiers := p.qualifiers()
		return qualify(p.nested(p.openType), qualifiers)
	case p.take("?"): // A deduced type, such as <auto>.
		name := p.scope()
		p.take("@")
		return name
	}
	switch code := p.next(); code {
	case 'A':
		return p.pointer("&")
	case 'P', 'Q', 'R', 'S':
		return p.pointer("*" + strings.TrimSpace(qualifierNames[code-'P']))
	case 'W':
		p.next() // The enumeration's underlying type.
		return p.typeName()
	case 'T', 'U', 'V':
		return p.typeName()
	case 'Y':
		return p.array()
	case '_':
		return p.builtIn(p.next(), "JKNQSUW", "__int64", "unsigned __int64", "bool", "char8_t", "char16_t", "char32_t", "wchar_t")
	default:
		return p.builtIn(code, "CDEFGHIJKMNOX", "signed char", "char", "unsigned char", "short", "unsigned short",
			"int", "unsigned int", "long", "unsigned long", "float", "double", "long double", "void")
	}
}

func (p *parser) builtIn(code byte, codes string, names ...string) string {
	if i := strings.IndexByte(codes, code); i >= 0 {
		return names[i]
	}
	return p.fail()
}

var qualifierNames = [...]string{"", " const", " volatile", " const volatile"}

func (p *parser) qualifiers() string {
	if code := p.next() - 'A'; code < 4 {
		return qualifierNames[code]
	}
	return p.fail()
}

func qualify(text, qualifiers string) string {
	before, after, open := strings.Cut(text, declarator)
	// A pointer's own code repeats the qualifiers of whatever points to it.
	if !strings.HasSuffix(before, "*"+strings.TrimSpace(qualifiers)) {
		before += qualifiers
	}
	if open {
		return before + declarator + after
	}
	return before
}

// skipModifiers passes __ptr64, __restrict and __unaligned.
func (p *parser) skipModifiers() {
	p.take("E")
	p.take("I")
	p.take("F")
}

func (p *parser) pointer(symbol string) string {
	var target string
	switch p.skipModifiers(); {
	case p.take("6"):
		target = p.functionType()
	case p.take("8"):
		symbol = p.typeName() + "::" + symbol
		target = p.methodType()
	case p.rest != "" && p.rest[0]-'Q' < 4: // A pointer to a data member.
		qualifiers := qualifierNames[p.next()-'Q']
		symbol = p.typeName() + "::" + symbol
		target = qualify(p.nested(p.openType), qualifiers)
	default:
		qualifiers := p.qualifiers()
		target = qualify(p.nested(p.openType), qualifiers)
	}
	before, after, ok := strings.Cut(target, declarator)
	if !strings.HasSuffix(before, "*") {
		before += " "
	}
	switch {
	case !ok:
		return before + symbol
	case strings.HasPrefix(after, ")"):
		return before + symbol + declarator + after
	}
	return before + "(" + symbol + declarator + ")" + after
}

func (p *parser) array() string {
	count, _ := strconv.Atoi(p.number()) // Too many dimensions run out of input either way.
	var dimensions strings.Builder
	for i := 0; i < count && !p.failed; i++ {
		dimensions.WriteString("[" + p.number() + "]")
	}
	return p.typ() + declarator + dimensions.String()
}

func (p *parser) functionType() string {
	result, parameters := p.signature()
	before, after, _ := strings.Cut(result, declarator)
	return before + declarator + parameters + after
}

func (p *parser) methodType() string {
	qualifiers := p.thisQualifiers()
	return p.functionType() + qualifiers
}

func (p *parser) thisQualifiers() string {
	p.skipModifiers()
	reference := ""
	if p.take("G") {
		reference = " &"
	} else if p.take("H") {
		reference = " &&"
	}
	return p.qualifiers() + reference
}

// signature reads a calling convention, a result, parameters and an exception specification.
func (p *parser) signature() (result, parameters string) {
	p.next()
	if p.take("?") {
		qualifiers := p.qualifiers()
		result = qualify(p.nested(p.openType), qualifiers)
	} else if !p.take("@") { // Constructors and destructors have no result.
		result = p.nested(p.openType)
	}
	parameters = "(" + strings.Join(p.parameters(), ", ") + ")"
	if p.take("_E") {
		parameters += " noexcept"
	} else if !p.take("Z") {
		p.fail()
	}
	return result, parameters
}

func (p *parser) parameters() []string {
	if p.take("X") {
		return nil
	}
	var list []string
	for !p.failed && !p.take("@") {
		if p.take("Z") {
			return append(list, "...")
		}
		if p.startsWithDigit() {
			list = append(list, p.backReference(p.types))
			continue
		}
		left := len(p.rest)
		list = append(list, p.typ())
		if left-len(p.rest) > 1 && len(p.types) < 10 {
			p.types = append(p.types, list[len(list)-1])
		}
	}
	return list
}

// encoding reads what follows a symbol's name, and returns a function's result type.
func (p *parser) encoding() (result string) {
	p.take("$$J0") // extern "C"
	switch code := p.next(); {
	case code == '9': // A C function has no signature.
	case code >= '0' && code <= '4': // A variable.
		p.typ()
		p.skipModifiers()
		p.qualifiers()
	case strings.IndexByte("ABEFIJMNQRUV", code) >= 0: // A method.
		p.thisQualifiers()
		result, _ = p.signature()
	case strings.IndexByte("CDKLSTYZ", code) >= 0: // A static or free function.
		result, _ = p.signature()
	default:
		p.fail()
	}
	return strings.Replace(result, declarator, "", 1)
}
