package crash

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

var sanitizer = dialect{style: sanitizerStyle}

// parseSanitizer reads #N PC in NAME FILE:LINE (PATH+OFFSET) (BuildId: ID), whose addresses are
// stepped back already. ThreadSanitizer prints no PC and no "in".
func parseSanitizer(text string) (frame, bool) {
	number, rest, ok := cutFrameNumber(text)
	if !ok {
		return frame{}, false
	}
	f := frame{dialect: &sanitizer, number: number}
	pc, afterPC, hasPC := cutHex(rest)
	if hasPC {
		f.pc, rest = pc, afterPC
	}
	body, id := cutBuildID(rest)
	named, path, offset, ok := cutModule(body)
	if !ok {
		// The sanitizer resolved this frame itself, or found it in no module.
		name, isNamed := strings.CutPrefix(rest, " in ")
		if isNamed {
			f.known = parseCall(name)
		}
		return f, hasPC && (isNamed || strings.Contains(rest, "(<unknown module>)"))
	}
	f.kind, f.address, f.module, f.span = profile.LinkAddress, offset, sanitizerModule(path, id), spanOf(text, rest, len(named))
	if hasPC {
		f.span.Before += " in "
	}
	named = strings.TrimSuffix(strings.TrimPrefix(named, " in "), " <null>")
	if named, _, _ = cutLastHex(named, "+0x"); named != "<null>" {
		f.known = parseCall(named)
	}
	return f, true
}

// cutFrameNumber returns what follows the first "#N " of text.
func cutFrameNumber(text string) (number int, rest string, ok bool) {
	for found := true; found; {
		_, text, found = strings.Cut(text, "#")
		if value, rest, ok := cutDecimal(text); ok && strings.HasPrefix(rest, " ") {
			return frameNumber(value), strings.TrimLeft(rest, " "), true
		}
	}
	return 0, "", false
}

// cutModule takes " (PATH+OFFSET)" and all that follows it from text. The path may hold brackets.
func cutModule(text string) (before, path string, offset uint64, ok bool) {
	plus := max(strings.LastIndex(text, "+0x"), strings.LastIndex(text, "+0X"))
	offset, rest, ok := cutHex(text[plus+1:])
	if !ok || !strings.HasPrefix(rest, ")") {
		return "", "", 0, false
	}
	for open, depth := plus-1, 0; open > 0; open-- {
		switch {
		case text[open] == ')':
			depth++
		case text[open] == '(' && depth > 0:
			depth--
		case text[open] == '(':
			return text[:open-1], text[open+1 : plus], offset, text[open-1] == ' '
		}
	}
	return "", "", 0, false
}

// sanitizerModule reads PATH, or on Apple's systems PATH:ARCH, where the id is a UUID.
func sanitizerModule(path, id string) profile.Module {
	if colon := strings.LastIndexByte(path, ':'); colon > 0 && isAppleArch(path[colon+1:]) {
		// Some releases print more bytes than the UUID has.
		return profile.Module{Path: path[:colon], Arch: symtab.Arch(path[colon+1:]), ID: parseUUID(id[:min(len(id), 32)])}
	}
	return profile.Module{Path: path, ID: parseBuildID(id)}
}

func parseBuildID(digits string) symtab.ID {
	id, err := hex.DecodeString(digits)
	if err != nil {
		return symtab.ID{}
	}
	return symtab.BuildID(id, binary.LittleEndian)
}
