package symtab

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// An ID identifies one build of a module. Either part may be empty.
type ID struct {
	// Code is the whole id of the binary: an ELF build ID, a Mach-O UUID, or a PE file's time
	// stamp and size, in hex; or a Go build ID as Go prints it.
	Code string
	// Debug is the id in Breakpad's form: 32 hex digits and an age.
	Debug string
}

// BuildID returns the ID of an ELF file with this build ID and byte order.
func BuildID(id []byte, order binary.ByteOrder) ID {
	if len(id) == 0 {
		return ID{}
	}
	var guid [16]byte
	copy(guid[:], id)
	if order == binary.LittleEndian {
		slices.Reverse(guid[0:4])
		slices.Reverse(guid[4:6])
		slices.Reverse(guid[6:8])
	}
	return ID{Code: hex.EncodeToString(id), Debug: fmt.Sprintf("%X0", guid)}
}

// UUID returns the ID of a Mach-O file with this LC_UUID.
func UUID(uuid [16]byte) ID {
	return ID{Code: fmt.Sprintf("%X", uuid), Debug: fmt.Sprintf("%X0", uuid)}
}

// IsZero reports whether id says nothing. Producers write zeros when they found no id.
func (id ID) IsZero() bool { return blank(id.Code) && blank(id.Debug) }

func blank(digits string) bool { return strings.Trim(digits, "0") == "" }

// Compare reports whether the two ids have a part in common, and if so whether it is the same.
func (id ID) Compare(other ID) (comparable, same bool) {
	switch {
	case !blank(id.Code) && !blank(other.Code):
		return true, samePadded(id.Code, other.Code)
	case !blank(id.Debug) && !blank(other.Debug):
		return true, strings.EqualFold(id.Debug, other.Debug)
	}
	return false, false
}

// samePadded allows for perf, which keeps exactly 20 bytes of a build ID of any length.
func samePadded(a, b string) bool {
	const perfDigits = 40
	if len(a) > len(b) {
		a, b = b, a
	}
	return strings.EqualFold(a, b[:len(a)]) &&
		(len(a) == len(b) || len(a) == perfDigits || len(b) == perfDigits && blank(b[len(a):]))
}

// String returns the fuller of the two parts.
func (id ID) String() string {
	if !blank(id.Code) {
		return id.Code
	}
	if !blank(id.Debug) {
		return id.Debug
	}
	return ""
}
