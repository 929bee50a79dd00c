package symtab

import "github.com/ianlancetaylor/demangle"

// Demangle returns the readable form of a linkage name, or the name itself if it has none.
// It is safe for concurrent use.
func Demangle(name string) string {
	return demangle.Filter(name, demangle.LLVMStyle)
}
