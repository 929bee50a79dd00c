// Package msvc turns a Microsoft C++ linkage name into the function's qualified name.
package msvc

import (
	"slices"
	"strconv"
	"strings"
)

// Demangle returns the qualified name, with template arguments and without the signature:
// "??$integrate@_K@orbit@@YA_KI@Z" gives "orbit::integrate<unsigned __int64>".
// It reports false for a name that it does not wholly understand up to the signature.
func Demangle(name string) (string, bool) {
	// The compiler replaces a name longer than 4096 bytes with a hash.
	if len(name) > 4096 || !strings.HasPrefix(name, "?") {
		return "", false
	}
	p := parser{rest: name[1:]}
	// A placeholder stays where a constructor stood in for a scope or a type.
	if text := p.symbolName(); !p.failed && !strings.ContainsAny(text, className+declarator) {
		return text, true
	}
	return "", false
}

const (
	maxDepth = 64
	// maxWork bounds the text made, which back references could otherwise multiply without end.
	maxWork = 1 << 20
)

// A parser keeps its first failure, after which its input is empty.
type parser struct {
	rest        string
	failed      bool
	depth, work int
	// names and types are what the digits 0 to 9 refer back to.
	names, types []string
}

func (p *parser) fail() string {
	p.failed, p.rest = true, ""
	return ""
}

func (p *parser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) next() byte {
	if p.rest == "" {
		p.fail()
		return 0
	}
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

// nested runs a rule that may recurse.
func (p *parser) nested(rule func() string) string {
	if p.depth++; p.depth > maxDepth {
		return p.fail()
	}
	text := rule()
	p.depth--
	return p.charge(text)
}

func (p *parser) charge(text string) string {
	if p.work += len(text); p.work > maxWork {
		return p.fail()
	}
	return text
}

func (p *parser) startsWithDigit() bool { return p.rest != "" && p.rest[0]-'0' <= 9 }

func (p *parser) backReference(known []string) string {
	if i := int(p.next() - '0'); i < len(known) {
		return p.charge(known[i])
	}
	return p.fail()
}

func (p *parser) remember(name string) string {
	if len(p.names) < 10 && !slices.Contains(p.names, name) {
		p.names = append(p.names, name)
	}
	return name
}

// The class's name replaces this in the name of a constructor or destructor.
const className = "\x00"

// symbolName reads a symbol's own name and then its scopes, which come innermost first.
func (p *parser) symbolName() string {
	var own string
	switch {
	case p.take("?__E"):
		return p.routineFor("dynamic initializer")
	case p.take("?__F"):
		return p.routineFor("dynamic atexit destructor")
	case p.take("?$"):
		own = p.nested(p.template)
	default:
		own = p.simpleName()
	}
	parts := p.scopes()
	if strings.Contains(own, className) {
		if len(parts) == 0 {
			return p.fail()
		}
		own = strings.Replace(own, className, parts[len(parts)-1], 1)
	}
	if strings.HasPrefix(own, conversion) {
		signature := *p
		own = "operator" + own[len(conversion):] + " " + signature.encoding()
		if signature.failed {
			return p.fail()
		}
	}
	return strings.Join(append(parts, own), "::")
}

// routineFor names the code that sets up or destroys a variable.
func (p *parser) routineFor(what string) string {
	if !strings.HasPrefix(p.rest, "?$") {
		p.take("?") // A static member is spelled as a whole symbol.
	}
	return "`" + what + " for '" + p.typeName() + "''"
}

func (p *parser) typeName() string {
	own := p.scope()
	return strings.Join(append(p.scopes(), own), "::")
}

// scopes returns the scopes up to the closing @, outermost first.
func (p *parser) scopes() []string {
	var parts []string
	for !p.failed && !p.take("@") {
		parts = append(parts, p.scope())
	}
	slices.Reverse(parts)
	return parts
}

func (p *parser) scope() string {
	switch {
	case p.take("?$"):
		return p.remember(p.nested(p.template))
	case strings.HasPrefix(p.rest, "?A") && !strings.HasPrefix(p.rest, "?A@?"):
		p.identifier()
		return p.remember("`anonymous namespace'")
	case p.take("?"): // A numbered block of a function.
		block := p.number()
		if !p.take("?") {
			return p.fail()
		}
		return "`" + p.nested(p.symbol) + "'::`" + block + "'"
	}
	return p.simpleName()
}

// symbol reads a whole linkage name inside another, and returns its qualified name.
func (p *parser) symbol() string {
	if !p.take("?") {
		return p.fail()
	}
	name := p.symbolName()
	p.encoding()
	return name
}

func (p *parser) simpleName() string {
	switch {
	case p.startsWithDigit():
		return p.backReference(p.names)
	case p.take("?"):
		return p.operator()
	}
	return p.remember(p.identifier())
}

func (p *parser) identifier() string {
	name, rest, ok := strings.Cut(p.rest, "@")
	if !ok || name == "" || strings.ContainsAny(name, className+declarator) {
		return p.fail()
	}
	p.rest = rest
	return name
}

// template reads a name and its arguments, which have back references of their own.
func (p *parser) template() string {
	names, types := p.names, p.types
	p.names, p.types = nil, nil
	name := p.simpleName()
	var arguments []string
	for !p.failed && !p.take("@") {
		if argument := p.templateArgument(); argument != "" {
			arguments = append(arguments, argument)
		}
	}
	p.names, p.types = names, types
	return name + "<" + strings.Join(arguments, ", ") + ">"
}

func (p *parser) templateArgument() string {
	switch {
	case p.take("$S"), p.take("$$V"), p.take("$$$V"), p.take("$$Z"): // An empty pack, or the end of one.
		return ""
	case p.take("$M"): // The type of an auto parameter comes before its value.
		p.typ()
		p.rest = "$" + p.rest
		return p.nested(p.templateArgument)
	case p.take("$0"):
		return p.number()
	case p.take("$1"):
		return "&" + p.nested(p.symbol)
	case p.take("$E"):
		return p.nested(p.symbol)
	case p.take("$$Y"):
		return p.typeName()
	}
	p.take("$$B")
	return p.typ()
}

// number reads a digit for 1 to 10, or hex digits A to P and an @. A leading ? negates it.
func (p *parser) number() string {
	sign := ""
	if p.take("?") {
		sign = "-"
	}
	if p.startsWithDigit() {
		return sign + strconv.Itoa(int(p.next()-'0')+1)
	}
	var value uint64
	for !p.take("@") {
		digit := p.next() - 'A'
		if digit > 15 {
			return p.fail()
		}
		value = value<<4 | uint64(digit)
	}
	return sign + strconv.FormatUint(value, 10)
}
