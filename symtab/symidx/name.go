package symidx

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
)

const extension = ".symidx"

// FileName returns the name to store a module's index under: its id or, with none, its name and
// architecture. Whatever the module holds, the result is one plain element of a path.
func FileName(module *symtab.Object) string {
	for _, id := range module.IDs {
		if isDebugID(id.Debug) {
			return byDebugID(id.Debug)
		}
	}
	for _, id := range module.IDs {
		if !id.IsZero() {
			return byText("id", id.String())
		}
	}
	name := ""
	if len(module.Names) > 0 {
		name = module.Names[0]
	}
	return byName(name, module.Arch)
}

// Candidates returns the names that FileName may have given to the index of a module that
// a profile describes so, best first. Any part may be empty.
func Candidates(id symtab.ID, name, arch string) []string {
	var names []string
	switch code, err := hex.DecodeString(id.Code); {
	case isDebugID(id.Debug):
		names = append(names, byDebugID(id.Debug))
	case id.IsZero():
	case err == nil && len(code) > 0:
		// The digits do not tell a UUID or a big-endian file's build ID from a little-endian one's.
		names = append(names, byDebugID(symtab.BuildID(code, binary.LittleEndian).Debug),
			byDebugID(symtab.BuildID(code, binary.BigEndian).Debug))
	default:
		names = append(names, byText("id", id.String()))
	}
	if name != "" {
		names = append(names, byName(name, arch), byName(name, ""))
	}
	return slices.Compact(names)
}

func isDebugID(id string) bool {
	const guidDigits, ageDigits = 32, 8
	return len(id) > guidDigits && len(id) <= guidDigits+ageDigits &&
		strings.Trim(id, "0123456789abcdefABCDEF") == "" && strings.Trim(id, "0") != ""
}

func byDebugID(id string) string { return strings.ToUpper(id) + extension }

func byName(name, arch string) string {
	if arch != "" {
		name += "@" + arch
	}
	return byText("name", name)
}

// byText escapes all that a file system, a shell or a URL might treat specially.
func byText(kind, text string) string {
	const maxLength = 200
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("._-@", c) >= 0 {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "=%02X", c)
		}
	}
	if escaped.Len() > maxLength {
		digest := fnv.New128a()
		digest.Write([]byte(text))
		return fmt.Sprintf("%s-fnv=%x%s", kind, digest.Sum(nil), extension)
	}
	return kind + "-" + escaped.String() + extension
}
