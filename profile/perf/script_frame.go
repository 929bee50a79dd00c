package perf

import (
	"bytes"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab/input"
)

// A printedFrame is "address symbol+0xoffset (module+0xoffset)". All but the address may be absent.
type printedFrame struct {
	address uint64
	// symbol and path are empty where perf printed [unknown].
	symbol, path  string
	fileOffset    uint64
	hasFileOffset bool
	// givenOffset is for profile.Frame.
	givenOffset uint16
	// hasModule is set when the module column is there, whatever it says.
	hasModule, inlined bool
}

const unknownName = "[unknown]"

func parseFrame(text []byte) (f printedFrame, ok bool) {
	w := nextWord(text, 0)
	if f.address, ok = input.Hex(w.in(text)); !ok {
		return f, false
	}
	var symbol, module []byte
	symbol, module, f.hasModule = cutModule(text[w.end:])
	symbol, offset, hasOffset := cutOffset(bytes.TrimSpace(symbol))
	if hasOffset {
		f.givenOffset = build.GivenOffset(offset)
	}
	module, f.fileOffset, f.hasFileOffset = cutOffset(module)
	if string(symbol) != unknownName {
		f.symbol = string(symbol)
	}
	switch string(module) {
	case unknownName, "unknown":
	case "inlined":
		f.inlined = true
	default:
		f.path = string(module)
	}
	return f, true
}

// cutModule finds the last parenthesised group that can be a module. Names hold parentheses too,
// a path may end in " (deleted)", and other columns may follow.
func cutModule(text []byte) (symbol, module []byte, found bool) {
	depth, end := 0, 0
	for at := len(text) - 1; at > 0; at-- {
		switch {
		case text[at] == ')':
			if depth++; depth == 1 {
				end = at
			}
		case text[at] == '(' && depth > 0:
			if depth--; depth == 0 && text[at-1] == ' ' && isModule(text[:at-1], text[at+1:end]) {
				return text[:at-1], text[at+1 : end], true
			}
		}
	}
	return text, nil, false
}

func isModule(before, name []byte) bool {
	if len(name) == 0 {
		return false
	}
	_, _, followsOffset := cutOffset(before)
	_, isJITMap := jitMapPID(string(name))
	return name[0] == '/' || name[0] == '[' || followsOffset || isJITMap || len(before) == 0 ||
		bytes.HasSuffix(before, []byte(unknownName)) || bytes.Contains(name, []byte(".so")) ||
		string(name) == "inlined" || string(name) == "unknown" || bytes.HasPrefix(name, []byte("bpf_"))
}

// cutOffset takes "+0x1f" off the end of a name.
func cutOffset(text []byte) (name []byte, offset uint64, found bool) {
	tail := max(0, len(text)-len("+0x0123456789abcdef"))
	if at := bytes.LastIndexByte(text[tail:], '+') + tail; at >= tail && len(text) > at+2 && text[at+2]|0x20 == 'x' {
		if offset, ok := input.Hex(text[at+1:]); ok {
			return text[:at], offset, true
		}
	}
	return text, 0, false
}

// A sourceLine is what -F +srcline prints under a frame. Its file is empty where perf knew none.
type sourceLine struct {
	file    []byte
	line    uint32
	inlined bool
}

// parseSourceLine reads "  file:line", or "  module[address]" and the like where there is no line.
func parseSourceLine(text []byte) (s sourceLine, ok bool) {
	if len(text) < 3 || text[0] != ' ' || text[1] != ' ' || text[2] == ' ' {
		return s, false
	}
	text, s.inlined = bytes.CutSuffix(bytes.TrimSpace(text), []byte(" (inlined)"))
	text, _, _ = bytes.Cut(text, []byte(" (discriminator"))
	if colon := bytes.LastIndexByte(text, ':'); colon >= 0 {
		if line, ok := decimal(text[colon+1:]); ok {
			if string(text[:colon]) != "??" {
				s.file, s.line = text[:colon], uint32(line)
			}
			return s, true
		}
	}
	return s, !bytes.Contains(text, []byte("  ")) && (bytes.HasSuffix(text, []byte("]")) || !bytes.Contains(text, []byte(" ")))
}
