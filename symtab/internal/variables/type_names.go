package variables

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab/internal/dwarf"
)

// maxNameLength cuts the name of a type. Templates reach thousands of characters.
const maxNameLength = 2000

// typeName spells a type as a C declaration with no variable in it.
func (f *frame) typeName(t *dwarf.Entry) string {
	if t == nil {
		return ""
	}
	return f.declaration(t, 0)
}

// declaration works from the outermost type inward, and wraps the declarator in each pointer, array and function.
func (f *frame) declaration(t *dwarf.Entry, depth int) string {
	var declarator string
	var qualifiers []string
	for ; depth < maxNesting && len(declarator) < maxNameLength && f.spend(1+len(declarator)); t, depth = typeOf(t), depth+1 {
		switch tag := t.Tag(); {
		case qualifier(tag) != "":
			qualifiers = append(qualifiers, qualifier(tag))
		case f.language == languageOther && t.Own(atName).Exists():
			return words(f.simpleName(t), declarator)
		case isPointerLike(tag) || tag == tagMemberPointer:
			if len(qualifiers) > 0 {
				if strings.HasPrefix(declarator, "*") {
					declarator = " " + declarator
				}
				declarator = " " + inOrder(qualifiers) + declarator
			}
			declarator, qualifiers = f.pointerSign(t)+declarator, nil
			if target := unqualified(typeOf(t)).Tag(); target == tagArray || target == tagSubroutine {
				declarator = "(" + declarator + ")"
			}
		case tag == tagArray:
			declarator += f.dimensions(t)
		case tag == tagSubroutine:
			declarator += f.parameters(t, depth)
		default:
			return words(inOrder(qualifiers), f.simpleName(t), declarator)
		}
	}
	return "..."
}

func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func inOrder(qualifiers []string) string {
	var ordered []string
	for _, keyword := range [...]string{"const", "volatile", "restrict", "_Atomic"} {
		if slices.Contains(qualifiers, keyword) {
			ordered = append(ordered, keyword)
		}
	}
	return words(ordered...)
}

func unqualified(t *dwarf.Entry) *dwarf.Entry {
	for depth := 0; depth < maxNesting && qualifier(t.Tag()) != ""; depth++ {
		t = typeOf(t)
	}
	return t
}

func (f *frame) pointerSign(t *dwarf.Entry) string {
	switch t.Tag() {
	case tagReference:
		return "&"
	case tagRvalueReference:
		return "&&"
	case tagMemberPointer:
		return f.simpleName(t.Own(atContainingType).Entry()) + "::*"
	}
	return "*"
}

func (f *frame) dimensions(array *dwarf.Entry) (text string) {
	lengths, _ := f.lengths(array)
	for _, length := range lengths {
		if length == 0 {
			text += "[]"
		} else {
			text += "[" + strconv.FormatUint(length, 10) + "]"
		}
	}
	return text
}

func (f *frame) parameters(function *dwarf.Entry, depth int) string {
	var list []string
	isPrototyped := f.language != languageC || function.Own(atPrototyped).Flag()
	for _, e := range function.Children() {
		if e.Tag() == tagParameter && f.spend(1) {
			list = append(list, f.declaration(typeOf(e), depth+1))
		} else if e.Tag() == tagEllipsis && isPrototyped {
			list = append(list, "...")
		}
	}
	if len(list) == 0 && isPrototyped {
		return "(void)"
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// simpleName spells a type that has a name of its own, or would have.
func (f *frame) simpleName(t *dwarf.Entry) string {
	name, keyword := t.Get(atName).Text(), ""
	switch t.Tag() {
	case 0:
		return "void"
	case tagBase:
		return shortestSpelling(name)
	case tagStructure:
		keyword = "struct"
	case tagClass:
		keyword = "class"
	case tagUnion:
		keyword = "union"
	case tagEnumeration:
		keyword = "enum"
	}
	if name == "" || f.language == languageC {
		return words(keyword, cmp.Or(name, "{...}"))
	}
	return f.qualified(t, name)
}

// shortestSpelling turns GCC's "long unsigned int" into the "unsigned long" that people and clang write.
func shortestSpelling(name string) string {
	if !strings.HasPrefix(name, "long") && !strings.HasPrefix(name, "short") && name != "__int128 unsigned" {
		return name
	}
	name, isUnsigned := strings.CutSuffix(strings.TrimSuffix(name, " int"), " unsigned")
	if isUnsigned {
		return "unsigned " + name
	}
	return name
}

// qualified puts the namespaces and classes that hold an entry before its name.
func (f *frame) qualified(e *dwarf.Entry, name string) string {
	for depth := 0; f.language != languageC && depth < maxNesting && len(name) < maxNameLength; depth++ {
		e = cmp.Or(e.Origin(), e).Parent()
		switch outer, tag := e.Get(atName), e.Tag(); {
		case tag == tagNamespace:
			name = cmp.Or(outer.Text(), "(anonymous namespace)") + "::" + name
		case tag == tagEnumeration && !e.Own(atEnumClass).Flag():
		case outer.Exists() && (tag == tagStructure || tag == tagClass || tag == tagUnion || tag == tagEnumeration):
			name = outer.Text() + "::" + name
		default:
			depth = maxNesting
		}
	}
	if f.spend(len(name)); len(name) > maxNameLength {
		return strings.ToValidUTF8(name[:maxNameLength], "") + "..."
	}
	return name
}
