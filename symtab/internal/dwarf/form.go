package dwarf

import "github.com/symdrop/symdrop/symtab/internal/decode"

// A form is how an attribute's value is encoded (DWARF 5, section 7.5.6).
type form uint16

const (
	formAddr          form = 0x01
	formBlock2        form = 0x03
	formBlock4        form = 0x04
	formData2         form = 0x05
	formData4         form = 0x06
	formData8         form = 0x07
	formString        form = 0x08
	formBlock         form = 0x09
	formBlock1        form = 0x0a
	formData1         form = 0x0b
	formFlag          form = 0x0c
	formSdata         form = 0x0d
	formStrp          form = 0x0e
	formUdata         form = 0x0f
	formRefAddr       form = 0x10
	formRef1          form = 0x11
	formRef2          form = 0x12
	formRef4          form = 0x13
	formRef8          form = 0x14
	formRefUdata      form = 0x15
	formIndirect      form = 0x16
	formSecOffset     form = 0x17
	formExprloc       form = 0x18
	formFlagPresent   form = 0x19
	formStrx          form = 0x1a
	formAddrx         form = 0x1b
	formRefSup4       form = 0x1c
	formStrpSup       form = 0x1d
	formData16        form = 0x1e
	formLineStrp      form = 0x1f
	formRefSig8       form = 0x20
	formImplicitConst form = 0x21
	formLoclistx      form = 0x22
	formRnglistx      form = 0x23
	formRefSup8       form = 0x24
	formStrx1         form = 0x25
	formStrx2         form = 0x26
	formStrx3         form = 0x27
	formStrx4         form = 0x28
	formAddrx1        form = 0x29
	formAddrx2        form = 0x2a
	formAddrx3        form = 0x2b
	formAddrx4        form = 0x2c
	formGNUAddrIndex  form = 0x1f01
	formGNUStrIndex   form = 0x1f02
	formGNURefAlt     form = 0x1f20
	formGNUStrpAlt    form = 0x1f21
	formAddrxOffset   form = 0x2001
)

// An encoding is what the sizes of forms depend on.
type encoding struct {
	version              uint16
	addrSize, offsetSize uint8
}

// variable is the size of a form whose values differ in length.
const variable = -1

func (e encoding) sizeOf(f form) int {
	switch f {
	case formFlagPresent, formImplicitConst:
		return 0
	case formData1, formFlag, formRef1, formStrx1, formAddrx1:
		return 1
	case formData2, formRef2, formStrx2, formAddrx2:
		return 2
	case formStrx3, formAddrx3:
		return 3
	case formData4, formRef4, formRefSup4, formStrx4, formAddrx4:
		return 4
	case formData8, formRef8, formRefSig8, formRefSup8:
		return 8
	case formData16:
		return 16
	case formAddr:
		return int(e.addrSize)
	case formRefAddr:
		if e.version == 2 {
			return int(e.addrSize)
		}
		return int(e.offsetSize)
	case formStrp, formSecOffset, formStrpSup, formLineStrp, formGNURefAlt, formGNUStrpAlt:
		return int(e.offsetSize)
	}
	return variable
}

// A value is an attribute as stored. The number of an inline string is its offset in the section.
type value struct {
	number uint64
	form   form
}

// readValue reads a value of any form. Blocks are skipped, since no lookup needs one.
func (e encoding) readValue(b *decode.Buffer, f form) value {
	for f == formIndirect {
		f = form(min(b.ULEB(), 0xffff))
	}
	v := value{form: f}
	switch f {
	case formExprloc, formBlock:
		b.Bytes(b.ULEB())
	case formBlock1:
		b.Bytes(uint64(b.U8()))
	case formBlock2:
		b.Bytes(uint64(b.U16()))
	case formBlock4:
		b.Bytes(uint64(b.U32()))
	case formString:
		v.number = b.Origin + uint64(b.Pos)
		b.CString()
	case formSdata:
		v.number = uint64(b.SLEB())
	case formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx, formGNUAddrIndex, formGNUStrIndex:
		v.number = b.ULEB()
	case formAddrxOffset: // LLVM's index and offset share the number.
		v.number = b.ULEB()<<32 | uint64(b.U32())
	default:
		switch size := e.sizeOf(f); size {
		case variable:
			b.Failf("attribute form %#x is unknown", uint16(f))
		case 0, 16:
			b.Bytes(uint64(size))
		default:
			v.number = b.Uint(size)
		}
	}
	return v
}

func (f form) isAddress() bool {
	return f == formAddr || f == formAddrx || f >= formAddrx1 && f <= formAddrx4 || f == formGNUAddrIndex || f == formAddrxOffset
}

// isLocalReference reports whether f is an offset from the start of the unit.
func (f form) isLocalReference() bool { return f >= formRef1 && f <= formRefUdata }
