package jsscan

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	// word is an identifier or a keyword, and property is one that follows a dot.
	word kind = iota + 1
	property
	// literal is a number, a string or a regular expression.
	literal
	operator
	opener
	closer
)

// A token is a range of the text. A template or a JSX element is an opener and a closer of kind "`", with the
// expressions that it embeds between them.
type token struct {
	start, end int32
	// partner is the index of the matching bracket.
	partner int32
	kind    kind
	// bracket is the opening bracket, for an opener and a closer.
	bracket byte
	// endsOperand is set where an operator must follow, so that a slash divides and a line break may end the statement.
	endsOperand, onNewLine bool
}

const (
	maxDepth = 1000
	// maxFalseStarts bounds the text that is read twice because "<" opened type parameters and no JSX element.
	maxFalseStarts = 200
)

type lexer struct {
	text               string
	at                 int
	tokens             []token
	jsx, onNewLine     bool
	depth, falseStarts int
}

func (l *lexer) peek(ahead int) byte {
	if l.at+ahead < len(l.text) {
		return l.text[l.at+ahead]
	}
	return 0
}

func (l *lexer) emit(kind kind, length int, endsOperand bool) {
	l.tokens = append(l.tokens, token{start: int32(l.at), end: int32(l.at + length), kind: kind, endsOperand: endsOperand, onNewLine: l.onNewLine})
	l.at, l.onNewLine = l.at+length, false
}

// back returns the text of the nth token from the end, counting from 1.
func (l *lexer) back(n int) string {
	if n > len(l.tokens) {
		return ""
	}
	t := l.tokens[len(l.tokens)-n]
	return l.text[t.start:t.end]
}

func (l *lexer) afterOperand() bool {
	return len(l.tokens) > 0 && l.tokens[len(l.tokens)-1].endsOperand
}

// group emits an opener, whatever content reads, and a closer. content stops at the closing character.
func (l *lexer) group(bracket byte, endsOperand bool, content func() bool) bool {
	open := len(l.tokens)
	l.emit(opener, 1, false)
	l.depth++
	ok := l.depth <= maxDepth && content()
	if l.depth--; ok {
		l.emit(closer, 1, endsOperand)
		first, last := &l.tokens[open], &l.tokens[len(l.tokens)-1]
		first.bracket, first.partner, last.bracket, last.partner = bracket, int32(len(l.tokens)-1), bracket, int32(open)
	}
	return ok
}

// code reads tokens up to a closing bracket, which is 0 for the end of the text.
func (l *lexer) code(closing byte) bool {
	for l.skipSpace(); l.at < len(l.text); l.skipSpace() {
		if c := l.peek(0); c == ')' || c == ']' || c == '}' {
			return c == closing
		}
		if !l.token() {
			return false
		}
	}
	return closing == 0
}

func (l *lexer) token() bool {
	switch c := l.peek(0); {
	case c == '(':
		return l.group(c, !l.opensCondition(), func() bool { return l.code(')') })
	case c == '[' || c == '{':
		return l.group(c, true, func() bool { return l.code(c + 2) })
	case c == '`':
		return l.group(c, true, l.template)
	case c == '"' || c == '\'':
		return l.quoted(c)
	case c == '/' && (!l.afterOperand() || l.onNewLine && l.back(1) == "}"):
		return l.quoted(c)
	case isDigit(c) || c == '.' && isDigit(l.peek(1)):
		length := 1
		for isWordByte(l.peek(length)) || l.peek(length) == '.' && !strings.Contains(l.text[l.at:l.at+length], ".") {
			length++
		}
		l.emit(literal, length, true)
	case isWordByte(c):
		l.word()
	case c == '<' && l.jsx && !l.afterOperand() && l.tryElement():
	default:
		l.operator()
	}
	return true
}

// opensCondition reports whether a statement follows the coming parentheses, as in "if (a) /b/.test(c)".
func (l *lexer) opensCondition() bool {
	switch l.back(1) {
	case "if", "while", "for", "with":
		return l.tokens[len(l.tokens)-1].kind == word
	}
	return l.back(1) == "await" && l.back(2) == "for"
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isWordByte(c byte) bool {
	return c|0x20-'a' < 26 || isDigit(c) || c == '_' || c == '$' || c == '#' || c == '\\' || c >= utf8.RuneSelf
}

func (l *lexer) word() {
	length := 1
	for c := l.peek(length); isWordByte(c) && c != '#'; c = l.peek(length) {
		if c >= utf8.RuneSelf && wideSpace(l.text[l.at+length:]) > 0 {
			break
		}
		length++
	}
	if before := l.back(1); before == "." || before == "?." {
		l.emit(property, length, true)
		return
	}
	switch l.text[l.at : l.at+length] {
	case "return", "typeof", "instanceof", "in", "new", "delete", "void", "throw", "case", "default", "do", "else",
		"yield", "await", "extends", "var", "let", "const", "import", "export":
		l.emit(word, length, false)
	default:
		l.emit(word, length, true)
	}
}

func (l *lexer) operator() {
	rest := l.text[l.at:]
	// Angle brackets stay single, since they also enclose types.
	for _, long := range [...]string{"...", "===", "!==", "&&=", "||=", "??=", "=>", "==", "!=", "<=", "&&", "||", "??", "?.", "++", "--"} {
		if rest[0] == long[0] && strings.HasPrefix(rest, long) && (long != "?." || !isDigit(l.peek(2))) {
			l.emit(operator, len(long), (long == "++" || long == "--") && l.afterOperand() && !l.onNewLine)
			return
		}
	}
	if rest[0] == '<' && l.peek(1) == '<' && l.afterOperand() {
		l.emit(operator, 2, false)
		return
	}
	l.emit(operator, 1, rest[0] == '!' && l.afterOperand() && !l.onNewLine) // TypeScript's "not null".
}

// quoted reads a string or a regular expression. The flags of the latter become a word of their own.
func (l *lexer) quoted(quote byte) bool {
	inClass := false
	for length := 1; l.at+length < len(l.text); length++ {
		switch c := l.peek(length); {
		case c == '\\' && l.peek(length+1) == '\r' && l.peek(length+2) == '\n':
			length += 2
		case c == '\\':
			length++
		case c == '\n':
			return false
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			l.emit(literal, length+1, true)
			return true
		}
	}
	return false
}

func (l *lexer) template() bool {
	for l.at < len(l.text) {
		switch c := l.peek(0); {
		case c == '`':
			return true
		case c == '\\':
			l.at += 2
		case c == '$' && l.peek(1) == '{':
			if l.at++; !l.embedded() {
				return false
			}
		default:
			l.at++
		}
	}
	return false
}

// embedded reads an expression in braces, as if they were parentheses.
func (l *lexer) embedded() bool { return l.group('(', true, func() bool { return l.code('}') }) }

// wideSpace returns the length of the non-ASCII white space that starts text, or 0.
func wideSpace(text string) int {
	if r, size := utf8.DecodeRuneInString(text); unicode.IsSpace(r) || r == '\ufeff' {
		return size
	}
	return 0
}

func (l *lexer) skipSpace() {
	for l.at < len(l.text) {
		switch c := l.peek(0); {
		case c <= ' ':
			l.at, l.onNewLine = l.at+1, l.onNewLine || c == '\n' || c == '\r'
		case c >= utf8.RuneSelf && wideSpace(l.text[l.at:]) > 0:
			l.at += wideSpace(l.text[l.at:])
		case c == '/' && l.peek(1) == '/', c == '#' && l.peek(1) == '!':
			for l.at < len(l.text) && l.peek(0) != '\n' && l.peek(0) != '\r' {
				l.at++
			}
		case c == '/' && l.peek(1) == '*':
			comment, _, _ := strings.Cut(l.text[l.at+2:], "*/")
			l.at, l.onNewLine = min(l.at+len(comment)+4, len(l.text)), l.onNewLine || strings.Contains(comment, "\n")
		default:
			return
		}
	}
}
