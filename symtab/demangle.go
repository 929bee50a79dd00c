package symtab

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/ianlancetaylor/demangle"

	"github.com/symdrop/symdrop/symtab/internal/itanium"
	"github.com/symdrop/symdrop/symtab/internal/msvc"
)

// maxMangled is the longest name that is demangled: the time that it takes can grow as its square.
const maxMangled = 16 << 10

// Demangle returns the readable form of a linkage name, or the name itself if it has none.
// C++ is spelled as by llvm-symbolizer 14, Rust as by rustc-demangle without hashes, OCaml as by perf,
// and a JVM agent's names as in Java.
// It is safe for concurrent use.
func Demangle(name string) string {
	if name == "" || len(name) > maxMangled {
		return name
	}
	var readable string
	var ok bool
	switch name[0] {
	case '?':
		readable, ok = msvc.Demangle(name)
	case 'c':
		readable, ok = demangleOCaml(name)
	case 'L':
		readable, ok = demangleJVM(name)
	case '_':
		// A version or @plt is no part of the mangling.
		mangled, _, _ := strings.Cut(name, "@")
		readable, ok = demangleUnix(mangled)
		readable, ok = readable+name[len(mangled):], ok && readable != "" && len(readable) < MaxName
	}
	if !ok {
		return name
	}
	return readable
}

func demangleUnix(name string) (string, bool) {
	if path, ok := legacyRustPath(name); ok {
		return demangleLegacyRust(path)
	}
	switch {
	case mayBeRust(name):
		return viaLibrary(name)
	case strings.HasPrefix(name, "_Z"):
		if readable, ok := itanium.Demangle(name); ok {
			return readable, true
		}
		return demangleCPlusPlus(name)
	case strings.HasPrefix(name, "___Z"): // A block of clang's.
		return demangleCPlusPlus(name)
	}
	return "", false
}

// mayBeRust tells a name of Rust's v0 scheme from most C names that start with _R, such as _Reset,
// which the library would reject with a panic. A Rust name is a path to an item in a crate, whose name
// has a length in digits. A bare crate is no symbol: read as one, _RC4_init would become "init".
func mayBeRust(name string) bool {
	path, ok := strings.CutPrefix(name, "_R")
	return ok && strings.IndexAny(path, "NIMXY") == 0 && strings.ContainsAny(path, "0123456789")
}

func viaLibrary(name string, options ...demangle.Option) (readable string, ok bool) {
	defer func() { ok = recover() == nil && ok }() // Some malformed names make it panic.
	readable, err := demangle.ToString(name, append(options, demangle.MaxLength(20))...)
	return readable, err == nil
}

func demangleCPlusPlus(name string) (string, bool) {
	mangled, suffix, isClone := strings.Cut(name, ".")
	readable, ok := viaLibrary(mangled, demangle.LLVMStyle, demangle.NoRust)
	readable = strings.ReplaceAll(readable, ", >", ">") // The library leaves the comma before some empty packs.
	if readable = spaceBrackets(readable); isClone {
		readable += " (." + suffix + ")"
	}
	return readable, ok
}

// spaceBrackets turns the library's spelling, which is that of a later LLVM, into version 14's:
// "> >" where two templates end, and no space between operator< and its template arguments.
func spaceBrackets(name string) string {
	name = strings.ReplaceAll(name, "< <", "<<")
	var spaced strings.Builder
	spaced.Grow(len(name) + len(name)/16)
	for {
		at := strings.Index(name, ">>")
		if at < 0 {
			spaced.WriteString(name)
			return spaced.String()
		}
		spaced.WriteString(name[:at+1])
		if before := name[:at]; !strings.HasSuffix(before, " ") && !endsInOperatorKeyword(before) {
			spaced.WriteByte(' ')
		}
		name = name[at+1:]
	}
}

func endsInOperatorKeyword(text string) bool {
	before, found := strings.CutSuffix(text, "operator")
	return found && (before == "" || strings.ContainsAny(before[len(before)-1:], ": &(<"))
}

// legacyRustPath returns the parts of a legacy Rust name, which looks like C++ but ends in a hash.
func legacyRustPath(name string) (string, bool) {
	const hashSize = len("17h0123456789abcdefE")
	path, ok := strings.CutPrefix(name, "_ZN")
	if !ok {
		return "", false
	}
	if end := strings.LastIndex(path, "E."); end > 0 && path[len(path)-1] != 'E' { // As in .llvm.1234.
		path = path[:end+1]
	}
	at := len(path) - hashSize
	if at <= 0 || path[at:at+3] != "17h" || strings.TrimLeft(path[at+3:], "0123456789abcdef") != "E" {
		return "", false
	}
	return path[:at], true
}

// demangleLegacyRust does not use the library, which stops decoding a part at the first escape of a
// character beyond ASCII.
func demangleLegacyRust(path string) (string, bool) {
	var readable strings.Builder
	readable.Grow(len(path) + 16)
	for path != "" {
		rest := strings.TrimLeft(path, "0123456789")
		length, err := strconv.Atoi(path[:len(path)-len(rest)])
		if err != nil || length > len(rest) {
			return "", false
		}
		if readable.Len() > 0 {
			readable.WriteString("::")
		}
		writeRustPart(&readable, rest[:length])
		path = rest[length:]
	}
	return readable.String(), true
}

func writeRustPart(readable *strings.Builder, part string) {
	if strings.HasPrefix(part, "_$") {
		part = part[1:]
	}
	for part != "" {
		plain, escaped, _ := strings.Cut(part, "$")
		readable.WriteString(strings.ReplaceAll(plain, "..", "::"))
		code, rest, closed := strings.Cut(escaped, "$")
		character, known := rustEscape(code)
		if !closed || !known {
			readable.WriteString(part[len(plain):])
			return
		}
		readable.WriteRune(character)
		part = rest
	}
}

func rustEscape(code string) (rune, bool) {
	for i, known := range [...]string{"SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"} {
		if code == known {
			return rune("@*&<>(),"[i]), true
		}
	}
	digits, isUnicode := strings.CutPrefix(code, "u")
	if !isUnicode {
		return 0, false
	}
	number, err := strconv.ParseUint(digits, 16, 21)
	return rune(number), err == nil && number <= unicode.MaxRune && !unicode.IsControl(rune(number))
}
