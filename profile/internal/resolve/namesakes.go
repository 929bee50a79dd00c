package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab"
)

// This file keeps apart the functions of one module that share a linkage name, as static functions in
// different source files can. Their names get a qualifier: the source file or, lacking that, the address.

// A namesake gathers the places in which one name was found.
type namesake struct {
	// inlinedFrom holds the homes of the inlined copies, and bodies those of the real functions by their start.
	inlinedFrom []string
	bodies      map[uint64]string
}

// separateNamesakes qualifies, in answers, each name that stands for several functions.
func separateNamesakes(answers []answer, table symtab.Table) {
	found := gatherNamesakes(answers)
	for name, n := range found {
		if len(n.inlinedFrom)+len(n.bodies) < 2 || !n.settle(table) {
			delete(found, name)
		}
	}
	if len(found) == 0 {
		return
	}
	for i := range answers {
		a := &answers[i]
		if slices.ContainsFunc(a.Frames, func(f symtab.Frame) bool { return found[f.Name] != nil }) {
			a.setFrames(slices.Clone(a.Frames))
		}
		for depth := range a.Frames {
			f := &a.Frames[depth]
			if n := found[f.Name]; n != nil {
				home := homeOf(f.File)
				if depth == len(a.Frames)-1 {
					home = n.bodies[a.Start]
				}
				f.Display, f.Name = symtab.Demangle(f.Name), build.Qualify(f.Name, home)
			}
		}
	}
}

func gatherNamesakes(answers []answer) map[string]*namesake {
	found := map[string]*namesake{}
	for i := range answers {
		a := &answers[i]
		for depth, f := range a.Frames {
			if !mayBeLocal(f.Name) {
				continue
			}
			n := found[f.Name]
			if n == nil {
				n = &namesake{bodies: map[uint64]string{}}
				found[f.Name] = n
			}
			if depth == len(a.Frames)-1 && n.bodies[a.Start] == "" {
				n.bodies[a.Start] = homeOf(f.File)
			} else if depth < len(a.Frames)-1 && f.File != "" {
				n.inlinedFrom = lists.AppendNew(n.inlinedFrom, homeOf(f.File))
			}
		}
	}
	return found
}

// settle gives every body its final home, and reports whether the name has more than one.
func (n *namesake) settle(table symtab.Table) bool {
	if homes := n.homes(); len(homes) == 1 && homes[0] != "" && (len(n.bodies) < 2 || isHeader(homes[0])) {
		return false
	}
	symbols, _ := table.Symbols() // Damage is among the table's notes.
	var pieces []uint64
	startOf := map[[2]string]uint64{}
	anyLocal := len(n.inlinedFrom) > 0
	for _, start := range slices.Sorted(maps.Keys(n.bodies)) {
		home := n.bodies[start]
		symbol, _ := symbols.At(start)
		// A function's rarely run code lies apart, and may begin in an included file. Stubs are no functions of their own.
		if symbol.Start != start || strings.Contains(symbol.Name, ".cold") || strings.HasSuffix(symbol.Name, "@plt") {
			pieces = append(pieces, start)
			continue
		}
		anyLocal = anyLocal || home != "" || symbol.Kind == symtab.Private
		n.bodies[start] = cmp.Or(home, fmt.Sprintf("%#x", start))
		// One source file gives a symbol once, so a repeat is of another file that the build spelled alike.
		key := [2]string{home, symbol.Name}
		if first, repeated := startOf[key]; repeated && home != "" && !isHeader(home) && symbol.Kind == symtab.Private {
			n.bodies[first], n.bodies[start] = fmt.Sprintf("%s at %#x", home, first), fmt.Sprintf("%s at %#x", home, start)
		} else {
			startOf[key] = start
		}
	}
	return anyLocal && len(n.homes(pieces...)) > 1
}

// homes returns the distinct homes, leaving out the bodies that start at these addresses.
func (n *namesake) homes(except ...uint64) []string {
	homes := slices.Clone(n.inlinedFrom)
	for start, home := range n.bodies {
		if !slices.Contains(except, start) {
			homes = append(homes, home)
		}
	}
	slices.Sort(homes)
	return slices.Compact(homes)
}

// homeOf identifies a source file. Units reach one header by different paths, so its base name stands for it.
func homeOf(file string) string {
	if isHeader(file) {
		return build.BaseName(file)
	}
	return path.Clean(file)
}

func isHeader(file string) bool {
	extension := path.Ext(file)
	return extension == "" || strings.HasPrefix(extension, ".h") || extension == ".tcc" || extension == ".inl"
}

// mayBeLocal reports whether two functions of one module can have this linkage name. That takes a C name,
// or a C++ name with internal linkage: in an anonymous namespace, or marked L before its length.
func mayBeLocal(name string) bool {
	if !strings.HasPrefix(name, "_Z") {
		// Go's names start with their package, and Rust's with their crate.
		stem, suffix, dotted := strings.Cut(name, ".")
		return stem != "" && !strings.HasPrefix(name, "_RN") && (!dotted || isCloneSuffix(suffix))
	}
	for rest, more := name, true; more; {
		if _, rest, more = strings.Cut(rest, "L"); strings.HasPrefix(rest, "OBAL__N") || rest != "" && '1' <= rest[0] && rest[0] <= '9' {
			return true
		}
	}
	return false
}

func isCloneSuffix(suffix string) bool {
	kind, _, _ := strings.Cut(suffix, ".")
	return kind == "constprop" || kind == "isra" || kind == "part"
}
