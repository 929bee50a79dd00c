package build

import "strings"

const qualifierOpening = " [in "

// Qualify returns the linkage name for one of several functions that share a name. home is its source file, or its address.
func Qualify(linkage, home string) string { return linkage + qualifierOpening + home + "]" }

// Qualifier returns what Qualify added to a linkage name, or "". A format that tells functions
// apart only by their names appends it to them.
func Qualifier(linkage string) string {
	if at := strings.Index(linkage, qualifierOpening); at > 0 && strings.HasSuffix(linkage, "]") {
		return linkage[at:]
	}
	return ""
}

// GivenOffset returns the value of Frame.GivenOffset for an offset that an input prints.
func GivenOffset(offset uint64) uint16 {
	if offset >= 1<<16-1 {
		return 0
	}
	return uint16(offset + 1)
}
