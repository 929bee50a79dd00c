package main

import (
	"strings"
	"testing"
)

func TestALineCannotOverwriteItselfOnATerminal(t *testing.T) {
	const given, want = "true\rfalse\r\nadb\r\r\n\nlast\r", "true\nfalse\nadb\n\nlast\n"
	for cut := range len(given) {
		var shown strings.Builder
		terminal := &controlEscaper{w: &shown}
		_, _ = terminal.Write([]byte(given[:cut]))
		if _, _ = terminal.Write([]byte(given[cut:])); shown.String() != want {
			t.Errorf("written in two at %d, it shows %q", cut, shown.String())
		}
	}
}
