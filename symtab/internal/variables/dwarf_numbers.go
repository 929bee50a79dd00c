package variables

import "github.com/symdrop/symdrop/symtab/internal/dwarf"

// The DW_TAG numbers (DWARF 5, section 7.5.3).
const (
	tagArray           dwarf.Tag = 0x01
	tagClass           dwarf.Tag = 0x02
	tagEnumeration     dwarf.Tag = 0x04
	tagParameter       dwarf.Tag = 0x05
	tagBlock           dwarf.Tag = 0x0b
	tagMember          dwarf.Tag = 0x0d
	tagPointer         dwarf.Tag = 0x0f
	tagReference       dwarf.Tag = 0x10
	tagStructure       dwarf.Tag = 0x13
	tagSubroutine      dwarf.Tag = 0x15
	tagTypedef         dwarf.Tag = 0x16
	tagUnion           dwarf.Tag = 0x17
	tagEllipsis        dwarf.Tag = 0x18
	tagInheritance     dwarf.Tag = 0x1c
	tagInlined         dwarf.Tag = 0x1d
	tagMemberPointer   dwarf.Tag = 0x1f
	tagSubrange        dwarf.Tag = 0x21
	tagBase            dwarf.Tag = 0x24
	tagConst           dwarf.Tag = 0x26
	tagEnumerator      dwarf.Tag = 0x28
	tagVariantPart     dwarf.Tag = 0x33
	tagVariable        dwarf.Tag = 0x34
	tagVolatile        dwarf.Tag = 0x35
	tagRestrict        dwarf.Tag = 0x37
	tagNamespace       dwarf.Tag = 0x39
	tagRvalueReference dwarf.Tag = 0x42
	tagAtomic          dwarf.Tag = 0x47
	tagCallSite        dwarf.Tag = 0x48
	tagGNUCallSite     dwarf.Tag = 0x4109
)

// The DW_AT numbers (DWARF 5, section 7.5.4), and those that GCC used before them.
const (
	atLocation       dwarf.Attr = 0x02
	atName           dwarf.Attr = 0x03
	atByteSize       dwarf.Attr = 0x0b
	atBitOffset      dwarf.Attr = 0x0c
	atBitSize        dwarf.Attr = 0x0d
	atLowPC          dwarf.Attr = 0x11
	atConstValue     dwarf.Attr = 0x1c
	atContainingType dwarf.Attr = 0x1d
	atLowerBound     dwarf.Attr = 0x22
	atPrototyped     dwarf.Attr = 0x27
	atUpperBound     dwarf.Attr = 0x2f
	atOrigin         dwarf.Attr = 0x31
	atCount          dwarf.Attr = 0x37
	atMemberLocation dwarf.Attr = 0x38
	atDeclaration    dwarf.Attr = 0x3c
	atEncoding       dwarf.Attr = 0x3e
	atFrameBase      dwarf.Attr = 0x40
	atType           dwarf.Attr = 0x49
	atVirtuality     dwarf.Attr = 0x4c
	atDataBitOffset  dwarf.Attr = 0x6b
	atEnumClass      dwarf.Attr = 0x6d
	atLinkageName    dwarf.Attr = 0x6e
	atAllCalls       dwarf.Attr = 0x7a
	atAllTailCalls   dwarf.Attr = 0x7c
	atReturnPC       dwarf.Attr = 0x7d
	atCallValue      dwarf.Attr = 0x7e
	atCallOrigin     dwarf.Attr = 0x7f
	atCallParameter  dwarf.Attr = 0x80
	atTailCall       dwarf.Attr = 0x82
	atCallTarget     dwarf.Attr = 0x83

	atGNUCallValue    dwarf.Attr = 0x2111
	atGNUCallTarget   dwarf.Attr = 0x2113
	atGNUTailCall     dwarf.Attr = 0x2115
	atGNUAllTailCalls dwarf.Attr = 0x2116
	atGNUAllCalls     dwarf.Attr = 0x2117
)

// The DW_ATE encodings of base types.
const (
	encodingBoolean      = 0x02
	encodingComplex      = 0x03
	encodingFloat        = 0x04
	encodingSigned       = 0x05
	encodingSignedChar   = 0x06
	encodingUnsigned     = 0x07
	encodingUnsignedChar = 0x08
	encodingUTF          = 0x10
)

// A language is a family of DW_LANG numbers that spell types alike.
type language uint8

const (
	languageOther language = iota
	languageC
	languageCPP
)

func languageOf(e *dwarf.Entry) language {
	switch e.Language() {
	case 0x01, 0x02, 0x0c, 0x10, 0x1d, 0x2c:
		return languageC
	case 0x04, 0x11, 0x19, 0x1a, 0x21, 0x2a, 0x2b:
		return languageCPP
	}
	return languageOther
}
