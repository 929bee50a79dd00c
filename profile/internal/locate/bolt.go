package locate

import (
	"encoding/hex"

	"github.com/symdrop/symdrop/symtab"
)

// boltInputs returns the build IDs that a binary had before BOLT rewrote it, if it did. BOLT flips
// the ID's last bit and, in newer releases, its first bit too.
func boltInputs(id symtab.ID) []symtab.ID {
	raw, err := hex.DecodeString(id.Code)
	if err != nil || len(raw) < 8 {
		return nil
	}
	raw[len(raw)-1] ^= 1
	lastFlipped := hex.EncodeToString(raw)
	raw[0] ^= 0x80
	return []symtab.ID{{Code: lastFlipped}, {Code: hex.EncodeToString(raw)}}
}
