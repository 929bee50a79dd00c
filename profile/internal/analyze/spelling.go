package analyze

// Compilers and exports spell one function's name in several ways. This file finds what the spellings share,
// as web/viewer/model/spelling.ts does. The tests of both run testdata/pairing.json.

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/marks"
)

const (
	digits     = "0123456789"
	wordLetter = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" + digits
)

// withoutCloneSuffix drops what a compiler adds to the name of a function's copy. One build makes a copy where another does not.
func withoutCloneSuffix(name string) string {
	for _, brackets := range [][2]string{{" (.", ")"}, {" [clone ", "]"}} {
		if at := strings.LastIndex(name, brackets[0]); at >= 0 {
			if inside, closed := strings.CutSuffix(name[at+len(brackets[0]):], brackets[1]); closed && inside != "" && strings.Trim(inside, wordLetter+".") == "" {
				return withoutCloneSuffix(name[:at])
			}
		}
	}
	if stem := strings.TrimRight(name, digits); stem != name {
		for _, kind := range []string{".constprop.", ".isra.", ".part.", ".llvm.", ".lto_priv."} {
			if original, isClone := strings.CutSuffix(stem, kind); isClone {
				return withoutCloneSuffix(original)
			}
		}
	}
	return name
}

// splitLabel undoes what an export with only names adds to one: the folded functions, and a namesake's home.
// Folded stacks also write a colon for a semicolon.
func splitLabel(label string) (name, home string) {
	if strings.HasSuffix(label, "]") {
		label = marks.WithoutAlso(label)
	}
	if name, home, _ = strings.Cut(label, " [in "); !strings.HasSuffix(home, "]") {
		name, home = label, ""
	}
	return strings.ReplaceAll(name, ";", ":"), strings.TrimSuffix(home, "]")
}

// pastGroup returns the position after the bracket that closes the one at start, or the name's length.
func pastGroup(name string, start int) int {
	open, depth := name[start], 0
	for at := start; at < len(name); at++ {
		switch name[at] {
		case open:
			depth++
		case ")>}"[strings.IndexByte("(<{", open)]:
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return len(name)
}

// withoutLambdas puts $ for each lambda in a name. style has the first byte of each one's spelling: LLVM's demangler
// writes GCC's as 'lambda0'(int), GNU's as {lambda(int)#2} and GCC's debug information as <lambda(int)>. Clang's is $_1.
func withoutLambdas(name string) (plain, style string) {
	if !strings.Contains(name, "lambda") && !strings.Contains(name, "$_") {
		return name, ""
	}
	var out strings.Builder
	for at := 0; at < len(name); {
		rest, length := name[at:], 0
		if after, found := strings.CutPrefix(rest, "'lambda"); found {
			if after = strings.TrimLeft(after, digits); strings.HasPrefix(after, "'(") {
				length = pastGroup(rest, len(rest)-len(after)+1)
			}
		} else if strings.HasPrefix(rest, "{lambda(") || strings.HasPrefix(rest, "<lambda(") {
			length = pastGroup(rest, 0)
		} else if after, found := strings.CutPrefix(rest, "$_"); found && strings.TrimLeft(after, digits) != after {
			length = len(rest) - len(strings.TrimLeft(after, digits))
		}
		if length == 0 {
			out.WriteByte(rest[0])
		} else {
			out.WriteString("$")
			style += rest[:1]
		}
		at += max(length, 1)
	}
	return out.String(), style
}

// ownName returns a C++ function's name with its template arguments, and without its scope, result and parameters.
// isBare says that there was no more, as in GCC's debug information for a local function that was always inlined.
func ownName(name string) (own string, isBare bool) {
	name = strings.NewReplacer("(anonymous namespace)::", "", "{anonymous}::", "").Replace(name)
	start := 0
	for at := 0; at < len(name); {
		switch rest := name[at:]; {
		case at == start && strings.HasPrefix(rest, "operator()"):
			at += len("operator()")
		case at == start && strings.HasPrefix(rest, "operator"):
			at = len(name) - len(strings.TrimLeft(rest[len("operator"):], "<>=!+-*/%&|^~[],"))
		case rest[0] == '(':
			own, at = name[start:at], pastGroup(name, at)
		case rest[0] == '<':
			at = pastGroup(name, at)
		case rest[0] == ':' || rest[0] == ' ':
			start, at = at+1, at+1
		default:
			at++
		}
	}
	if own == "" {
		own, isBare = name[start:], start == 0
	}
	if at := strings.IndexByte(own, '<'); at > 0 {
		own = own[:at] + plainArguments(own[at:])
	}
	return own, isBare
}

// defaultArguments are those that GCC's debug information leaves out.
var defaultArguments = []string{", std::allocator<", ", std::char_traits<", ", std::less<", ", std::hash<", ", std::equal_to<", ", std::default_delete<"}

// plainArguments spells template arguments so that "long unsigned int" equals "unsigned long", and 64 equals 64u.
// It drops the parameters of the functions that they name, in which debug information keeps typedefs.
func plainArguments(arguments string) string {
	var out strings.Builder
	var words []string
	for at := 0; at < len(arguments); {
		rest, length := arguments[at:], 1
		switch omitted := slices.IndexFunc(defaultArguments, func(prefix string) bool { return strings.HasPrefix(rest, prefix) }); {
		case omitted >= 0:
			length = pastGroup(rest, len(defaultArguments[omitted])-1)
		case rest[0] == '(':
			length = pastGroup(rest, 0)
		case strings.IndexByte("<>,", rest[0]) >= 0:
			slices.Sort(words)
			out.WriteString(strings.Join(words, " ") + rest[:1])
			words = words[:0]
		case rest[0] != ' ':
			length = max(len(rest)-len(strings.TrimLeft(rest, wordLetter+":")), 1)
			if word := rest[:length]; strings.IndexByte(digits, word[0]) >= 0 {
				words = append(words, strings.TrimRight(word, "ul"))
			} else if word != "int" {
				words = append(words, word)
			}
		}
		at += length
	}
	return out.String()
}
