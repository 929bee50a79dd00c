package jsscan

import "strings"

// tryElement reads a JSX element, or nothing if the "<" at hand does not open one.
func (l *lexer) tryElement() bool {
	if l.falseStarts > maxFalseStarts || !isWordByte(l.peek(1)) && l.peek(1) != '>' {
		return false
	}
	at, count, onNewLine := l.at, len(l.tokens), l.onNewLine
	if l.group('`', true, l.element) {
		return true
	}
	l.at, l.tokens, l.onNewLine = at, l.tokens[:count], onNewLine
	l.falseStarts++
	return false
}

// element reads from after an element's first "<" up to its last ">".
func (l *lexer) element() bool {
	name := l.tagName()
	if l.peek(0) == '<' { // Type arguments.
		for depth := 0; l.at < len(l.text) && (depth > 0 || l.peek(0) == '<'); l.at++ {
			if c := l.peek(0); c == '<' {
				depth++
			} else if c == '>' && l.text[l.at-1] != '=' {
				depth--
			}
		}
	}
	for l.skipSpace(); l.at < len(l.text); l.skipSpace() {
		switch c := l.peek(0); {
		case c == '/':
			l.at++
			l.skipSpace()
			return l.peek(0) == '>'
		case c == '>':
			l.at++
			return l.children(name)
		case c == '"' || c == '\'':
			value, _, _ := strings.Cut(l.text[l.at+1:], l.text[l.at:l.at+1])
			l.at += len(value) + 2
		case c == '=':
			l.at++
		case c == '{' && l.embedded():
		case c == '{' || l.tagName() == "":
			return false
		}
	}
	return false
}

func (l *lexer) tagName() string {
	start := l.at
	for c := l.peek(0); isWordByte(c) || c == '.' || c == '-' || c == ':'; c = l.peek(0) {
		l.at++
	}
	return l.text[start:l.at]
}

func (l *lexer) children(name string) bool {
	for l.at < len(l.text) {
		switch c := l.peek(0); {
		case c == '<' && l.peek(1) == '/':
			l.at += 2
			closes := l.tagName() == name
			l.skipSpace()
			return closes && l.peek(0) == '>'
		case c == '<' && !l.group('`', true, l.element), c == '{' && !l.embedded(), c == '>', c == '}':
			return false
		case c != '<' && c != '{':
			l.at++
		}
	}
	return false
}
