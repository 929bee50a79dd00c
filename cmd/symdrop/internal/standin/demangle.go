package standin

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/symdrop/symdrop/symtab"
)

// remembering returns spell, which it calls only once for each name.
func remembering(spell func(string) string) func(string) string {
	known := map[string]string{}
	return func(name string) string {
		spelled, ok := known[name]
		if !ok {
			spelled = spell(name)
			known[name] = spelled
		}
		return spelled
	}
}

func isLegacyRust(name string) bool {
	at := strings.LastIndex(name, "17h")
	return strings.HasPrefix(name, "_ZN") && at > 0 && len(name) >= at+20 && name[at+19] == 'E' &&
		strings.Trim(name[at+3:at+19], "0123456789abcdef") == ""
}

// demangleAsLLVM differs from symtab.Demangle in that it takes a legacy Rust name for C++, and knows no OCaml or Java.
func demangleAsLLVM(name string) string {
	switch {
	case isLegacyRust(name):
		mangled, suffix := name, ""
		if at := strings.LastIndex(name, "E."); at > strings.LastIndex(name, "17h") {
			mangled, suffix = name[:at+1], " ("+name[at+1:]+")"
		}
		if readable, ok := demangleCPlusPlus(mangled, demangle.LLVMStyle); ok {
			return readable + suffix
		}
	case strings.HasPrefix(name, "_") && !strings.Contains(name, "@"), strings.HasPrefix(name, "?"):
		return symtab.Demangle(name)
	}
	return name
}

func demangleAsGNU(name string) string {
	mangled, _, _ := strings.Cut(name, "@")
	if isLegacyRust(mangled) || strings.HasPrefix(name, "_R") {
		return symtab.Demangle(name)
	}
	if readable, ok := demangleCPlusPlus(mangled); ok {
		return readable + name[len(mangled):]
	}
	return name
}

func demangleCPlusPlus(name string, options ...demangle.Option) (readable string, ok bool) {
	const longestName = 16 << 10 // The time can grow as the square of the length.
	if len(name) > longestName {
		return "", false
	}
	defer func() { ok = recover() == nil && ok }() // Some malformed names make the library panic.
	tree, err := demangle.ToAST(name)
	if err != nil {
		return "", false
	}
	if !slices.Contains(options, demangle.LLVMStyle) {
		markEmptyPacks(tree)
	}
	readable = demangle.ASTToString(tree, append(options, demangle.MaxLength(20))...)
	return strings.ReplaceAll(readable, ", "+emptyPackMark, ""), true
}

const emptyPackMark = "\x00"

// markEmptyPacks keeps the library from putting a space between ">>" where arguments end in an empty pack. GNU's has none.
func markEmptyPacks(tree demangle.AST) {
	seen := map[demangle.AST]bool{}
	tree.Traverse(func(node demangle.AST) bool {
		isNew := !seen[node]
		seen[node] = true
		if t, ok := node.(*demangle.Template); ok && isNew && len(t.Args) > 1 && !isEmptyPack(t.Args[0]) && isEmptyPack(t.Args[len(t.Args)-1]) {
			t.Args = append(t.Args, &demangle.Name{Name: emptyPackMark})
		}
		return isNew
	})
}

func isEmptyPack(node demangle.AST) bool {
	switch node := node.(type) {
	case *demangle.ArgumentPack:
		return !slices.ContainsFunc(node.Args, func(arg demangle.AST) bool { return !isEmptyPack(arg) })
	case *demangle.PackExpansion:
		return node.Pack != nil && len(node.Pack.Args) == 0
	}
	return false
}
