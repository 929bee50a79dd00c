package crash

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

var sanitizer = dialect{render: func(a answer) string { return a.name + a.location(" ", "") + a.marks() }}

var (
	// #N PC in NAME FILE:LINE (PATH+OFFSET) (BuildId: ID). ThreadSanitizer prints no PC and no "in".
	// The module is the last group in brackets; its path may hold brackets of its own.
	sanitizerPattern = pattern{clue: "#", source: `#(\d{1,6}) +(` + hexNumber + `\b)?(.*) ` +
		`\(((?:[^()]|\([^()]*\))+)\+(` + hexNumber + `)\)(?: \(BuildId: ([0-9a-fA-F]+)\))?`}
	// A frame that the sanitizer resolved itself, or found in no module.
	moduleFreePattern = pattern{clue: "#", source: `#(\d{1,6}) (` + hexNumber + `)(?: in (.+)|  ?\(<unknown module>\))`}
	nameOffsetPattern = pattern{clue: "+0x", source: `^(.+)\+` + hexNumber + `$`}
)

// parseSanitizer reads addresses that the sanitizer has already stepped back.
func parseSanitizer(text string) (frame, bool) {
	m, ok := sanitizerPattern.find(text)
	if !ok {
		if m, ok = moduleFreePattern.find(text); !ok {
			return frame{}, false
		}
		return frame{dialect: &sanitizer, number: int(m.decimal(1)), pc: m.hex(2), known: parseCall(m.text(3))}, true
	}
	f := frame{
		dialect: &sanitizer, number: int(m.decimal(1)), pc: m.hex(2), spot: m.around(3),
		kind: profile.LinkAddress, address: m.hex(5), module: sanitizerModule(m.text(4), m.text(6)),
	}
	if m.has(2) {
		f.spot.before += " in "
	}
	named := strings.TrimSuffix(strings.TrimPrefix(m.text(3), " in "), " <null>")
	if withOffset, ok := nameOffsetPattern.find(named); ok {
		named = withOffset.text(1)
	}
	if named != "<null>" {
		f.known = parseCall(named)
	}
	return f, true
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
