package symtab

import (
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

// demangleOCaml spells camlStdlib__List__map_236 as perf does: Stdlib.List.map_236. The number stays, since nothing else
// tells a module's anonymous functions apart. Later compilers separate the parts with "." or "$".
func demangleOCaml(name string) (string, bool) {
	rest, ok := strings.CutPrefix(name, "caml")
	if !ok || rest == "" || rest[0]-'A' >= 26 || !strings.Contains(rest, "__") && !strings.ContainsAny(rest, ".$") {
		return "", false
	}
	parts := strings.Split(strings.ReplaceAll(rest, "__", "."), "$")
	for i := 1; i < len(parts); i++ {
		// An escape is of an ASCII sign, so it starts with a digit, which no identifier does.
		if code, isHex := input.Hex(parts[i][:min(2, len(parts[i]))]); isHex && code > ' ' && code < 0x7f {
			parts[i] = string(rune(code)) + parts[i][2:]
		} else if parts[i] != "" {
			parts[i] = "." + parts[i]
		}
	}
	return strings.Join(parts, ""), true
}

// demangleJVM spells the names that JVM agents give compiled methods, such as Ljava/util/HashMap;::get, as Java does:
// java.util.HashMap.get. An agent may add the descriptor, and join inlined methods with "->" or " in ".
func demangleJVM(name string) (string, bool) {
	for _, joint := range []string{"->", " in "} {
		if first, rest, isJoined := strings.Cut(name, joint); isJoined {
			first, firstOK := demangleJVM(first)
			rest, restOK := demangleJVM(rest)
			return first + joint + rest, firstOK && restOK
		}
	}
	class, method, ok := takeJVMType(name)
	if !ok || name[0] != 'L' {
		return "", false
	}
	method, hasColons := strings.CutPrefix(method, "::")
	method, descriptor, hasDescriptor := strings.Cut(method, "(")
	if method == "" || !hasDescriptor {
		return class + "." + method, hasColons && method != ""
	}
	var parameters []string
	for !strings.HasPrefix(descriptor, ")") {
		var parameter string
		if parameter, descriptor, ok = takeJVMType(descriptor); !ok {
			return "", false
		}
		parameters = append(parameters, parameter)
	}
	return class + "." + method + "(" + strings.Join(parameters, ", ") + ")", true
}

// takeJVMType reads a field descriptor, as in section 4.3.2 of the JVM's specification.
func takeJVMType(text string) (spelled, rest string, ok bool) {
	element := strings.TrimLeft(text, "[")
	if element == "" {
		return "", "", false
	}
	brackets := strings.Repeat("[]", len(text)-len(element))
	if at := strings.IndexByte("BCDFIJSZ", element[0]); at >= 0 {
		return [...]string{"byte", "char", "double", "float", "int", "long", "short", "boolean"}[at] + brackets, element[1:], true
	}
	class, rest, ok := strings.Cut(element[1:], ";")
	if !ok || element[0] != 'L' || class == "" || strings.ContainsAny(class, " :(") {
		return "", "", false
	}
	return strings.ReplaceAll(class, "/", ".") + brackets, rest, true
}
