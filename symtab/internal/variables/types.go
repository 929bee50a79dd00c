package variables

import (
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/expression"
)

func typeOf(e *dwarf.Entry) *dwarf.Entry { return e.Get(atType).Entry() }

// qualifier returns the keyword of a tag such as const, or "".
func qualifier(tag dwarf.Tag) string {
	switch tag {
	case tagConst:
		return "const"
	case tagVolatile:
		return "volatile"
	case tagRestrict:
		return "restrict"
	case tagAtomic:
		return "_Atomic"
	}
	return ""
}

// underlying returns a type without its typedefs and qualifiers. It is nil for void.
func underlying(t *dwarf.Entry) *dwarf.Entry {
	for range maxNesting {
		if t.Tag() != tagTypedef && qualifier(t.Tag()) == "" {
			return t
		}
		t = typeOf(t)
	}
	return nil
}

func isPointerLike(tag dwarf.Tag) bool {
	return tag == tagPointer || tag == tagReference || tag == tagRvalueReference
}

// sizeOf returns the size of a type in bytes, or 0 if that is unknown.
func (f *frame) sizeOf(t *dwarf.Entry) uint64 {
	count := uint64(1)
	for range maxNesting {
		t = underlying(t)
		switch size := t.Get(atByteSize).Number(); {
		case t.Tag() == tagArray:
			lengths, _ := f.lengths(t)
			count *= product(lengths)
		case size > 0:
			return count * size
		case isPointerLike(t.Tag()):
			return count * f.wordSize()
		case t.Tag() != tagEnumeration:
			return 0
		}
		t = typeOf(t)
	}
	return 0
}

func product(lengths []uint64) uint64 {
	all := uint64(1)
	for _, length := range lengths {
		all *= length
	}
	return all
}

// lengths returns the dimensions of an array, outermost first. One that is not stated is 0,
// as is one of variable length that cannot be read.
func (f *frame) lengths(array *dwarf.Entry) (lengths []uint64, err error) {
	for _, e := range array.Children() {
		if e.Tag() != tagSubrange || len(lengths) == maxNesting {
			continue
		}
		length, lengthErr := f.bound(either(e, atCount, atUpperBound))
		if lengthErr != nil {
			length, err = 0, lengthErr
		} else if e.Own(atUpperBound).Exists() {
			// The upper bound of an empty array is -1, as wide as an address.
			length = (length + 1 - e.Own(atLowerBound).Number()) & (1<<(8*f.wordSize()) - 1)
		}
		lengths = append(lengths, length)
	}
	if len(lengths) == 0 {
		return []uint64{0}, nil
	}
	return lengths, err
}

// bound returns a constant, the result of an expression, or the value of the variable that v refers to.
func (f *frame) bound(v dwarf.Value) (uint64, error) {
	if number, ok := v.Constant(); ok || !v.Exists() {
		return number, nil
	}
	if v.Block() != nil {
		return f.compute(v)
	}
	variable := v.Entry()
	size := underlying(typeOf(variable)).Get(atByteSize).Number()
	if size < 1 || size > 8 {
		return 0, expression.ErrUnsupported
	}
	return f.bits(f.locate(variable), 8*size)
}
