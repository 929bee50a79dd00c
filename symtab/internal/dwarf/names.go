package dwarf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
)

// maxReferences is far more than the three links from a clone to its declaration, and ends cycles.
const maxReferences = 16

// A name is what DWARF calls a function.
type name struct {
	text      string
	isLinkage bool
	// plain is set beside a linkage name that symtab.Demangle cannot read.
	plain string
}

// isOpaque tells the linkage names of Swift and D, for which we have no demangler.
func isOpaque(linkage string) bool {
	if rest, isD := strings.CutPrefix(linkage, "_D"); isD {
		return rest == "main" || rest != "" && rest[0]-'0' < 10
	}
	linkage = strings.TrimPrefix(linkage, "_")
	return len(linkage) > 2 && (linkage[0] == '$' && strings.IndexByte("sSe", linkage[1]) >= 0 || linkage[:2] == "T0")
}

// nameOf returns the first linkage name along an entry's origins and specifications, or failing
// that the first plain name.
func nameOf(at reference) name {
	var (
		e         entry
		plain     value
		plainUnit *unit
		found     name
	)
	for links := 0; at.unit != nil && at.unit.ok(at.unit.entryAt(at.offset, &e)); links++ {
		u := at.unit
		if text := u.text(e.get(atLinkageName)); text != "" && !found.isLinkage {
			if found = (name{text: text, isLinkage: true}); !isOpaque(text) {
				return found
			}
		}
		if plainUnit == nil && e.has(atName) {
			plain, plainUnit = e.get(atName), u
		}
		if links == maxReferences {
			u.ok(fmt.Errorf(".debug_info at offset %#x: the entry's origins form a cycle", at.offset))
			break
		}
		at = u.follow(cmp.Or(e.get(atOrigin), e.get(atSpecification)))
	}
	switch {
	case plainUnit == nil:
	case found.isLinkage:
		found.plain = plainUnit.text(plain)
	default:
		found.text = plainUnit.text(plain)
	}
	return found
}

// A namer names the scopes of one search.
type namer struct {
	*search
	// origins holds the frame of each abstract function that was inlined.
	origins map[origin]symtab.Frame
}

type origin struct {
	unit *unit
	link value
}

func (n *namer) reset() {
	clear(n.origins)
	slices.SortStableFunc(n.instances, func(a, b instance) int { return compareOrigin(a, b.origin) })
}

func compareOrigin(i instance, origin value) int {
	return cmp.Or(cmp.Compare(i.origin.number, origin.number), cmp.Compare(i.origin.form, origin.form))
}

// inlined names a call that was inlined.
func (n *namer) inlined(s *scope) symtab.Frame {
	key := origin{s.entry.unit, s.origin}
	frame, known := n.origins[key]
	if known {
		return frame
	}
	found := nameOf(s.entry)
	frame.Name, frame.Display = found.text, found.plain
	if symbol := found.betterSymbol(n.symbolOfCopies(s.origin)); symbol != "" {
		frame.Name, frame.Display = symbol, found.text
	}
	if s.origin.form != 0 {
		n.origins[key] = frame
	}
	return frame
}

// function names a real function.
func (n *namer) function(s *scope) symtab.Frame {
	found, symbol := nameOf(s.entry), n.symbolAt(s.start)
	if s.entry.unit.root.get(atLanguage).number == languageAssembler {
		// An assembler describes every alias alike.
		return symtab.Frame{Name: cmp.Or(symbol, found.text)}
	}
	return symtab.Frame{Name: cmp.Or(found.betterSymbol(cmp.Or(n.symbolOfCopies(s.origin), symbol)), found.text), Display: found.plain}
}

// betterSymbol returns the function's symbol where that says more than its DWARF, or else "".
func (n name) betterSymbol(symbol string) string {
	switch {
	case !n.isLinkage && strings.HasPrefix(symbol, "_Z"):
		// GCC gives no linkage name to a C++ function that is local to its unit.
		return symbol
	case strings.HasPrefix(n.text, "__GI_"):
		// glibc links its public functions under a hidden alias.
		return lessCloneSuffix(symbol)
	}
	return ""
}

// lessCloneSuffix drops the likes of .constprop.0 and .part.0.
func lessCloneSuffix(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, ".")
	return symbol
}

func (n *namer) symbolAt(start uint64) string {
	if symbol, ok := n.code.symbols.At(start); ok && symbol.Start == start {
		return symbol.Name
	}
	return ""
}

// symbolOfCopies returns one symbol for all the copies of an abstract function, so that they count
// as one: that of the only one out of line, or what those of several share.
func (n *namer) symbolOfCopies(origin value) string {
	at, found := slices.BinarySearchFunc(n.instances, origin, compareOrigin)
	if !found {
		return ""
	}
	symbol := n.symbolAt(n.instances[at].start)
	if at+1 < len(n.instances) && n.instances[at+1].origin == origin {
		return lessCloneSuffix(symbol)
	}
	return symbol
}
