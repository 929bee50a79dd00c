package crash

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
)

// sanitizer has stepped its addresses back already.
var sanitizer = form{frame: parseSanitizer, place: placeSanitizer, style: sanitizerStyle, returns: asPrinted}

const unknownModule = " (<unknown module>)"

var sanitizerSummary = compile("SUMMARY: %w: %s")

// parseSummary reads SUMMARY: TOOL: KIND (PATH+OFFSET), which repeats a frame of the first stack.
func parseSummary(text string) (frame, bool) {
	m, ok := sanitizerSummary.find(text)
	if !ok {
		return frame{}, false
	}
	given, _, _ := strings.Cut(m.text[1], arrow)
	body, id := cutBuildID(given)
	_, path, offset, ok := cutModule(body)
	f := frame{kind: profile.LinkAddress, address: withoutSignature(offset), module: sanitizerModule(path, id), isFirst: true, isAside: true}
	f.span, f.known = pointedTo(text)
	return f, ok
}

// withoutSignature clears what pointer authentication on arm64 has left in an offset. No module reaches that far.
func withoutSignature(offset uint64) uint64 {
	const lowestSignatureBit = 36
	if offset>>lowestSignatureBit == 0 || offset>>lowestSignatureBit == 1<<(64-lowestSignatureBit)-1 {
		return offset
	}
	return offset & (1<<lowestSignatureBit - 1)
}

// placeSanitizer finds the module of a signed return address, which the sanitizer calls unknown. Without its
// signature, the address must lie near another frame of the stack.
func placeSanitizer(s *stack) {
	const near, mostCompared = 16 << 20, 256
	for i := range s.frames {
		f := &s.frames[i]
		if f.module.Path != "" || f.known != nil || f.pc>>48 == 0 {
			continue
		}
		nearest := uint64(near)
		for _, other := range s.frames[:min(len(s.frames), mostCompared)] {
			for _, bits := range [...]int{48, 47, 39} {
				pc, otherPC := f.pc&(1<<bits-1), other.pc&(1<<bits-1)
				distance := max(pc, otherPC) - min(pc, otherPC)
				if other.module.Path != "" && !other.isGuessed && distance < nearest && pc+other.address >= otherPC {
					f.kind, f.address, f.module, f.isGuessed, nearest = other.kind, pc+other.address-otherPC, other.module, true, distance
				}
			}
		}
	}
}

// parseSanitizer reads #N PC in NAME FILE:LINE (PATH+OFFSET) (BuildId: ID), whose addresses are
// stepped back already. ThreadSanitizer prints no PC and no "in".
func parseSanitizer(text string) (frame, bool) {
	number, rest, ok := cutFrameNumber(text)
	if !ok {
		return parseSummary(text)
	}
	f := frame{number: number}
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
			name, _, _ = strings.Cut(name, unknownModule)
			f.known = parseCall(name)
		}
		if at := strings.Index(rest, unknownModule); at >= 0 {
			f.span = spanOf(text, rest, at)
			f.span.Before += " in "
		}
		return f, hasPC && (isNamed || strings.Contains(rest, unknownModule))
	}
	f.kind, f.address, f.module, f.span = profile.LinkAddress, withoutSignature(offset), sanitizerModule(path, id), spanOf(text, rest, len(named))
	if hasPC {
		f.span.Before += " in "
	}
	named = strings.TrimSuffix(strings.TrimPrefix(named, " in "), " <null>")
	named, inFunction, hasOffset := cutLastHex(named, "+0x")
	if named != "<null>" {
		f.known = parseCall(named)
	}
	if hasOffset {
		f.givenOffset = build.GivenOffset(inFunction)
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
