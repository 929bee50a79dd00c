package dwarf

import "github.com/symdrop/symdrop/symtab/internal/decode"

// A role is what an entry's tag means to a lookup.
type role uint8

const (
	roleNone role = iota
	// roleData entries, such as variables and most types, hold no code.
	roleData
	// roleClass entries hold code only where GCC defines the methods of a lambda or local class.
	roleClass
	// roleContainer entries, such as namespaces and blocks, have no frame but often hold code.
	roleContainer
	roleUnit
	roleFunction
	roleInlined
)

func roleOf(tag uint64) role {
	switch tag {
	case 0x11, 0x3c, 0x4a: // compile_unit, partial_unit, skeleton_unit
		return roleUnit
	case 0x02, 0x13, 0x17: // class_type, structure_type, union_type
		return roleClass
	case 0x2e: // subprogram
		return roleFunction
	case 0x1d: // inlined_subroutine
		return roleInlined
	case 0x0b, 0x1e, 0x25, 0x32, 0x39: // lexical_block, module, catch_block, try_block, namespace
		return roleContainer
	}
	return roleData
}

// An attribute is one of the few that lookups read.
type attribute uint8

const (
	atIgnored attribute = iota
	atSibling
	atName
	atLinkageName
	atLowPC
	atHighPC
	atRanges
	atOrigin
	atSpecification
	atCallFile
	atCallLine
	atLanguage
	atStmtList
	atCompDir
	atStrOffsetsBase
	atAddrBase
	atRnglistsBase
	atGNURangesBase
	atDwoName
	atDwoID
	atDeclaration
	attributeCount
)

func attributeOf(code uint64) attribute {
	switch code {
	case 0x01:
		return atSibling
	case 0x03:
		return atName
	case 0x6e, 0x2007: // The second is MIPS_linkage_name, used before DWARF 4.
		return atLinkageName
	case 0x11:
		return atLowPC
	case 0x12:
		return atHighPC
	case 0x55:
		return atRanges
	case 0x31:
		return atOrigin
	case 0x47:
		return atSpecification
	case 0x58:
		return atCallFile
	case 0x59:
		return atCallLine
	case 0x13:
		return atLanguage
	case 0x10:
		return atStmtList
	case 0x1b:
		return atCompDir
	case 0x72:
		return atStrOffsetsBase
	case 0x73, 0x2133: // From here on, codes above 0x2000 are GNU's for split DWARF 4.
		return atAddrBase
	case 0x74:
		return atRnglistsBase
	case 0x2132:
		return atGNURangesBase
	case 0x76, 0x2130:
		return atDwoName
	case 0x3c:
		return atDeclaration
	case 0x2131:
		return atDwoID
	}
	return atIgnored
}

// An abbrev is the shape of an entry, compiled so that runs of unwanted attributes are one jump.
type abbrev struct {
	// steps[from:to] of the table read the entry, and tail more bytes end it.
	from, to, tail uint32
	// present has a bit for each attribute that the steps store.
	present uint32
	// siblingAt is the fixed offset of a 4-byte link to the next sibling, or -1.
	siblingAt   int32
	role        role
	hasChildren bool
	// isPlainLeaf marks data with no children and a size of tail.
	isPlainLeaf bool
}

// A step jumps over skip bytes and then reads one value.
type step struct {
	// constant is the value of a form of no size, and masks the bytes of one of fixed size.
	constant  uint64
	skip      uint32
	form      form
	attribute attribute
	size      int8
}

type abbrevTable struct {
	// dense[i] has code i+1, as compilers number them. Other codes are in sparse.
	dense  []abbrev
	sparse map[uint64]*abbrev
	steps  []step
}

func (t *abbrevTable) parse(b *decode.Buffer, e encoding) {
	t.dense, t.steps, t.sparse = t.dense[:0], t.steps[:0], nil
	for code := b.ULEB(); code != 0; code = b.ULEB() {
		a := t.parseOne(b, e)
		if code == uint64(len(t.dense))+1 {
			t.dense = append(t.dense, a)
			continue
		}
		if t.sparse == nil {
			t.sparse = map[uint64]*abbrev{}
		}
		t.sparse[code] = new(a)
	}
}

func (t *abbrevTable) parseOne(b *decode.Buffer, e encoding) abbrev {
	a := abbrev{role: roleOf(b.ULEB()), hasChildren: b.U8() != 0, from: uint32(len(t.steps)), siblingAt: -1}
	for {
		code, f := b.ULEB(), form(min(b.ULEB(), 0xffff))
		if code == 0 && f == 0 {
			a.to = uint32(len(t.steps))
			a.isPlainLeaf = a.from == a.to && !a.hasChildren && a.role <= roleContainer
			return a
		}
		s := step{skip: a.tail, form: f, attribute: attributeOf(code), size: int8(e.sizeOf(f))}
		if f == formImplicitConst {
			s.constant = uint64(b.SLEB())
		} else if s.size > 0 {
			s.constant = 1<<(8*uint(s.size)) - 1
		}
		if a.role <= roleContainer && s.attribute != atSibling || a.present&(1<<s.attribute) != 0 || s.size > 8 {
			s.attribute = atIgnored
		}
		if s.attribute == atIgnored && s.size != variable {
			a.tail += uint32(s.size)
			continue
		}
		if s.attribute == atSibling && f == formRef4 && int(a.from) == len(t.steps) {
			a.siblingAt = int32(s.skip)
		}
		a.tail, a.present = 0, a.present|1<<s.attribute
		t.steps = append(t.steps, s)
	}
}
