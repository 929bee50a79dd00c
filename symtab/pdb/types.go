package pdb

import (
	"cmp"
	"strings"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// The kinds of type and id record.
const (
	leafModifier   = 0x1001
	leafPointer    = 0x1002
	leafProcedure  = 0x1008
	leafMethod     = 0x1009
	leafArguments  = 0x1201
	leafArray      = 0x1503
	leafClass      = 0x1504
	leafStructure  = 0x1505
	leafUnion      = 0x1506
	leafEnum       = 0x1507
	leafInterface  = 0x1519
	leafFunctionID = 0x1601
	leafMethodID   = 0x1602
	leafStringList = 0x1604
	leafString     = 0x1605
	leafClass2     = 0x1608
	leafStructure2 = 0x1609
)

const (
	firstRecordIndex = 0x1000
	unknownType      = "?"
	maxTypeDepth     = 64
	// maxTypeText stops types that each use the one before several times from growing without end.
	maxTypeText = 16 << 10
)

// typeNames spells the parameters of functions. A PDB names a function without them,
// which would make overloads one function.
type typeNames struct {
	types, ids *recordTable
	known      map[query]string
	depth      int
	err        error
}

type query struct {
	index uint32
	what  aspect
}

// An aspect is what is asked of a record.
type aspect uint8

const (
	typeName aspect = iota
	parameters
	idName
	idParameters
)

func newTypeNames(d *database) *typeNames {
	return &typeNames{
		types: newRecordTable(d.stream(typeStream), "the type stream"),
		ids:   newRecordTable(d.stream(idStream), "the id stream"),
		known: map[query]string{},
	}
}

// takeError returns the first damage met since it was last called.
func (n *typeNames) takeError() (err error) {
	err, n.err = n.err, nil
	return err
}

func (n *typeNames) function(id uint32) string { return n.get(id, idName) + n.get(id, idParameters) }

func (n *typeNames) parametersOf(index uint32, isID bool) string {
	if isID {
		return n.get(index, idParameters)
	}
	return n.get(index, parameters)
}

func (n *typeNames) get(index uint32, what aspect) string {
	if index < firstRecordIndex {
		if what == typeName {
			return builtIn(index)
		}
		return ""
	}
	if text, ok := n.known[query{index, what}]; ok || n.depth > maxTypeDepth {
		return text
	}
	n.known[query{index, what}] = unknownType // What a cycle finds.
	table := n.types
	if what >= idName {
		table = n.ids
	}
	kind, b := table.record(index)
	n.depth++
	text := n.spell(kind, &b, what)
	n.depth--
	if n.err = cmp.Or(n.err, b.Err); len(text) > maxTypeText {
		text = text[:maxTypeText] + "..."
	}
	n.known[query{index, what}] = text
	return text
}

func (n *typeNames) spell(kind uint16, b *decode.Buffer, what aspect) string {
	switch {
	case what == typeName:
		return n.spellType(kind, b)
	case what == parameters:
		return n.spellParameters(kind, b)
	case what == idName:
		return n.spellID(kind, b)
	case kind == leafFunctionID, kind == leafMethodID:
		b.U32()
		return n.get(b.U32(), parameters)
	}
	return ""
}

func (n *typeNames) spellID(kind uint16, b *decode.Buffer) string {
	switch kind {
	case leafFunctionID, leafMethodID:
		owner, _, name := b.U32(), b.U32(), string(b.CString())
		if owner == 0 {
			return name
		}
		if kind == leafMethodID {
			return methodName(n.get(owner, typeName), name)
		}
		return spellScope(n.get(owner, idName)) + "::" + name
	case leafString:
		return n.get(b.U32(), idName) + string(b.CString())
	case leafStringList:
		return n.join(b, idName, "")
	}
	return ""
}

// spellScope names an anonymous namespace as symbols do. In the id of an inlined function, MSVC writes ?A0x and a hash.
func spellScope(scope string) string {
	if !strings.Contains(scope, "?A0x") {
		return scope
	}
	parts := strings.Split(scope, "::")
	for i, part := range parts {
		if strings.HasPrefix(part, "?A0x") {
			parts[i] = "`anonymous namespace'"
		}
	}
	return strings.Join(parts, "::")
}

// methodName qualifies a method. In the id of an inlined constructor or destructor, MSVC writes {ctor}
// or {dtor}, where the symbol of the same function has the last part of the class's name.
func methodName(class, method string) string {
	switch method {
	case "{ctor}":
		method = unqualified(class)
	case "{dtor}":
		method = "~" + unqualified(class)
	}
	return class + "::" + method
}

// unqualified returns what follows the last :: that is outside template arguments.
func unqualified(name string) string {
	for i, depth := len(name)-1, 0; i > 0; i-- {
		switch {
		case name[i] == '>':
			depth++
		case name[i] == '<':
			depth--
		case depth == 0 && name[i-1:i+1] == "::":
			return name[i+1:]
		}
	}
	return name
}

// join spells a counted list of indexes.
func (n *typeNames) join(b *decode.Buffer, what aspect, separator string) string {
	var text strings.Builder
	for list := (decode.Buffer{Data: b.Bytes(4 * uint64(b.U32()))}); list.Left() > 0 && text.Len() < maxTypeText; {
		if list.Pos > 0 {
			text.WriteString(separator)
		}
		text.WriteString(n.get(list.U32(), what))
	}
	return text.String()
}

func (n *typeNames) spellParameters(kind uint16, b *decode.Buffer) string {
	switch kind {
	case leafArguments:
		return "(" + n.join(b, typeName, ", ") + ")"
	case leafProcedure:
		b.Bytes(8)
		return n.get(b.U32(), parameters)
	case leafMethod:
		b.Bytes(8)
		this, _, list := b.U32(), b.U32(), b.U32()
		if strings.HasSuffix(strings.TrimSuffix(n.get(this, typeName), " const"), " const*") {
			return n.get(list, parameters) + " const"
		}
		return n.get(list, parameters)
	}
	return ""
}

func (n *typeNames) spellType(kind uint16, b *decode.Buffer) string {
	switch kind {
	case leafModifier:
		return n.get(b.U32(), typeName) + qualifiers[b.U16()&3]
	case leafPointer:
		return n.spellPointer(b)
	case leafProcedure, leafMethod:
		signature := *b
		return n.get(b.U32(), typeName) + " " + n.spellParameters(kind, &signature)
	case leafArray:
		return n.get(b.U32(), typeName) + "[]"
	case leafClass, leafStructure, leafInterface:
		b.Bytes(16)
		skipNumber(b)
	case leafClass2, leafStructure2:
		b.Bytes(16)
		skipNumber(b)
		skipNumber(b)
	case leafUnion:
		b.Bytes(8)
		skipNumber(b)
	case leafEnum:
		b.Bytes(12)
	default:
		return unknownType
	}
	return string(b.CString())
}

var qualifiers = [...]string{"", " const", " volatile", " const volatile"}

func (n *typeNames) spellPointer(b *decode.Buffer) string {
	const reference, toData, toMethod, rvalueReference, isConst = 1, 2, 3, 4, 1 << 10
	target, attributes := b.U32(), b.U32()
	symbol := "*"
	switch attributes >> 5 & 7 {
	case reference:
		symbol = "&"
	case rvalueReference:
		symbol = "&&"
	case toData, toMethod:
		symbol = " " + n.get(b.U32(), typeName) + "::*"
	}
	if attributes&isConst != 0 {
		symbol += " const"
	}
	text := n.get(target, typeName)
	if list := n.get(target, parameters); list != "" {
		return strings.TrimSuffix(text, list) + "(" + strings.TrimSpace(symbol) + ")" + list
	}
	return text + symbol
}

// skipNumber passes a value below 0x8000, or a tag and then a longer value.
func skipNumber(b *decode.Buffer) {
	switch b.U16() {
	case 0x8000:
		b.Bytes(1)
	case 0x8001, 0x8002:
		b.Bytes(2)
	case 0x8003, 0x8004:
		b.Bytes(4)
	case 0x8009, 0x800a:
		b.Bytes(8)
	}
}
