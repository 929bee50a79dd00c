// Package folds finds the functions that share an address because identical code folding (ICF) merged
// them, and tells them from aliases, which are several names of one function.
package folds

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
)

// Evidence is what debug information says of a plain name that shares a function's address.
type Evidence uint8

// The kinds of evidence.
const (
	Unknown Evidence = iota
	// Defined means that the source defines a function of that name, and Alias that it does not.
	Defined
	Alias
)

// Mark fills in Also for locations, which ascend. A mangled name spells out its own scope and signature,
// so it is a function of its own. A plain name could as well be an alias: evidence, unless it is nil or
// does not know, decides, and otherwise the look of the names does.
func Mark(locations []symtab.Location, symbols *symtab.Index, evidence func(start uint64, name string) Evidence) {
	var last *symtab.Location
	for i := range locations {
		location := &locations[i]
		if len(location.Frames) == 0 {
			continue
		}
		if last != nil && last.Start == location.Start {
			location.Also = last.Also
			continue
		}
		last = location
		names := NamesAt(symbols, location.Start)
		own := location.Frames[len(location.Frames)-1].Name
		// A PDB's frames add the parameters to the name that its index has.
		position := slices.IndexFunc(names, func(name string) bool { return sameFunction(name, own) || strings.HasPrefix(own, name+"(") })
		for i, name := range names {
			if i == max(position, 0) {
				continue
			}
			found := Unknown
			if IsMangled(name) {
				found = Defined
			} else if evidence != nil {
				found = evidence(location.Start, name)
			}
			if found == Defined || found == Unknown && !looksLikeAlias(symbols.SharingStart(location.Start), name) {
				location.Also = append(location.Also, name)
			}
		}
	}
}

// NamesAt returns one name for each function that may start at an address, or nil if there is only one.
func NamesAt(symbols *symtab.Index, start uint64) []string {
	// Comparing each name with all the others is quadratic, and thousands of empty functions can be folded.
	const mostCompared = 64
	aliases := symbols.SharingStart(start)
	var names []string
	for _, symbol := range aliases {
		switch name := symbol.Name; {
		case name == "":
		case IsMangled(name):
			if !slices.ContainsFunc(names[max(0, len(names)-mostCompared):], func(other string) bool { return sameFunction(name, other) }) {
				names = append(names, name)
			}
		case !strings.Contains(lessCloneSuffix(name), ".") && !slices.Contains(names, lessCloneSuffix(name)):
			names = append(names, lessCloneSuffix(name))
		}
	}
	if len(names) < 2 {
		return nil
	}
	return names
}

// looksLikeAlias holds for a weak name, and where the C library gives public names to a function with a reserved one.
func looksLikeAlias(sharing []symtab.Symbol, name string) bool {
	return slices.ContainsFunc(sharing, func(s symtab.Symbol) bool {
		return s.Name == name && s.Kind == symtab.Weak || strings.HasPrefix(s.Name, "__") && !strings.Contains(s.Name, "::")
	})
}

// IsMangled reports whether a name is a C++ or Rust linkage name.
func IsMangled(name string) bool {
	return strings.HasPrefix(name, "_Z") || strings.HasPrefix(name, "?") || strings.HasPrefix(name, "_RN") || strings.HasPrefix(name, "_RI")
}

// lessCloneSuffix drops what compilers add to the name of a copy or a piece of a function.
func lessCloneSuffix(name string) string {
	stem, suffix, _ := strings.Cut(name, ".")
	kind, _, _ := strings.Cut(suffix, ".")
	switch kind {
	case "cold", "constprop", "isra", "part", "localalias", "lto_priv", "llvm", "__uniq", "specialized":
		return stem
	}
	return name
}

// sameFunction also holds for the variants of a constructor or destructor, whose mangled names
// differ in one digit: C1 and C2, CI1 and CI2, or D0 to D2.
func sameFunction(a, b string) bool {
	if a, b = lessCloneSuffix(a), lessCloneSuffix(b); len(a) != len(b) || !strings.HasPrefix(a, "_Z") || !strings.HasPrefix(b, "_Z") {
		return a == b
	}
	for i := range len(a) {
		if i > 0 && a[i] != b[i] {
			isVariant := strings.Contains("CDI", a[i-1:i]) && a[i+1:] == b[i+1:]
			return isVariant && symtab.Demangle(a) == symtab.Demangle(b)
		}
	}
	return true
}
