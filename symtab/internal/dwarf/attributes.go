package dwarf

import (
	"cmp"
	"slices"
)

// A Tag is a DW_TAG number, and an Attr a DW_AT number.
type (
	Tag  uint64
	Attr uint64
)

// The attributes that this package reads from an Entry.
const (
	attrLowPC         Attr = 0x11
	attrOrigin        Attr = 0x31
	attrSpecification Attr = 0x47
	attrLoclistsBase  Attr = 0x8c
)

// An Entry is a debugging information entry with all of its attributes. There is one *Entry for each
// entry that has been read, so pointers can be compared. A nil Entry has no tag, attributes or children.
type Entry struct {
	reference
	shape
	// next is the offset after the attributes.
	next     uint64
	children []*Entry
}

// Tag returns e's tag.
func (e *Entry) Tag() Tag {
	if e == nil {
		return 0
	}
	return e.tag
}

// A Value is an attribute of an Entry. That of an absent attribute has a nil Owner, and gives zeros.
type Value struct {
	// Owner is the entry that holds the attribute. Offsets and indexes in the value count from its unit.
	Owner *Entry
	field
}

// Own returns an attribute of e itself.
func (e *Entry) Own(name Attr) Value {
	if e != nil && e.unit.spend(len(e.fields)/8) {
		for _, f := range e.fields {
			if f.name == name {
				return Value{e, f}
			}
		}
	}
	return Value{}
}

// Origin returns the abstract entry of which e is a copy, or else the declaration that it defines, or nil.
func (e *Entry) Origin() *Entry {
	return cmp.Or(e.Own(attrOrigin).Entry(), e.Own(attrSpecification).Entry())
}

// Get returns an attribute of e, or else of the nearest of its origins that has it.
func (e *Entry) Get(name Attr) Value {
	for links := 0; e != nil && links < maxReferences; links, e = links+1, e.Origin() {
		if v := e.Own(name); v.Exists() {
			return v
		}
	}
	return Value{}
}

// Exists reports whether the entry has the attribute.
func (v Value) Exists() bool { return v.Owner != nil }

// Flag reports whether a flag is set.
func (v Value) Flag() bool { return v.form == formFlagPresent || v.number != 0 }

// Constant returns a number, and whether v is one. Only the signed forms extend their sign.
func (v Value) Constant() (uint64, bool) {
	return v.number, slices.Contains([]form{formData1, formData2, formData4, formData8, formSdata, formUdata, formImplicitConst}, v.form)
}

// IsNegative reports whether v is a constant of a signed form, and below zero.
func (v Value) IsNegative() bool {
	return (v.form == formSdata || v.form == formImplicitConst) && int64(v.number) < 0
}

// Number returns a constant, or 0.
func (v Value) Number() uint64 {
	if number, ok := v.Constant(); ok {
		return number
	}
	return 0
}

// Block returns the bytes of a block or an expression, or nil.
func (v Value) Block() []byte { return v.block }

// Text returns a string.
func (v Value) Text() string {
	if !v.Exists() {
		return ""
	}
	return v.Owner.unit.text(v.value)
}

// Address returns a link-time address.
func (v Value) Address() uint64 {
	if !v.form.isAddress() {
		return 0
	}
	return v.Owner.unit.address(v.value)
}

// Entry follows a reference.
func (v Value) Entry() *Entry {
	if !v.Exists() {
		return nil
	}
	return v.Owner.unit.follow(v.value).read()
}

// InUnit returns the entry at an offset from the start of e's unit.
func (e *Entry) InUnit(offset uint64) *Entry { return reference{e.unit, e.unit.start + offset}.read() }

// Indexed returns an entry of the table of addresses of e's unit.
func (e *Entry) Indexed(index uint64) uint64 { return e.unit.indexedAddress(index) }

// Language returns the DW_LANG number of e's unit.
func (e *Entry) Language() uint64 { return e.unit.root.get(atLanguage).number }

// Ranges returns the code of a function, inlined call or block. The entry point starts the first range.
func (e *Entry) Ranges() []Range {
	code := entry{}
	for _, f := range e.fields {
		if a := attributeOf(uint64(f.name)); a == atLowPC || a == atHighPC || a == atRanges {
			code.values[a], code.present = f.value, code.present|1<<a
		}
	}
	return e.unit.ranges(&code, nil)
}

// IsPlaced reports whether e says where its code is, even if that is nowhere.
func (e *Entry) IsPlaced() bool {
	const attrRanges = 0x55
	return e.Own(attrLowPC).Exists() || e.Own(attrRanges).Exists()
}
