package variables

import (
	"math/big"
	"math/bits"
	"strings"

	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/expression"
	"github.com/symdrop/symdrop/symtab/machine"
)

// number reads an unsigned integer of up to 128 bits.
func (f *frame) number(o object, width uint64) (*big.Int, error) {
	if width < 1 || width > 128 {
		return nil, expression.ErrUnsupported
	}
	low, err := f.bits(o, min(width, 64))
	var high uint64
	if width > 64 && err == nil {
		high, err = f.bits(o.plus(8), width-64)
	}
	n := new(big.Int).SetUint64(high)
	return n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(low)), err
}

// signed returns the value of n's bits in two's complement.
func signed(n *big.Int, width uint64) *big.Int {
	if n.Bit(int(width)-1) == 0 {
		return n
	}
	return new(big.Int).Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(width)))
}

func isSigned(base *dwarf.Entry) bool {
	encoding := base.Get(atEncoding).Number()
	return encoding == encodingSigned || encoding == encodingSignedChar
}

// scalar writes a value of width bits that has no parts.
func (p *printer) scalar(o object, declared *dwarf.Entry, width uint64) {
	t := underlying(declared)
	switch t.Get(atEncoding).Number() {
	case encodingFloat:
		p.float(o, t, width)
		return
	case encodingComplex:
		p.float(o, t, width/2)
		p.write(" + ")
		p.float(o.plus(width/16), t, width/2)
		p.write("i")
		return
	}
	n, err := p.number(o, width)
	switch {
	case p.failed(err):
	case t.Tag() == tagPointer:
		p.pointer(n.Uint64(), typeOf(t))
	case t.Tag() == tagEnumeration && width <= 64:
		p.enumeration(n, t, width)
	case t.Tag() == tagBase:
		p.integer(n, declared, width)
	default:
		p.failed(expression.ErrUnsupported)
	}
}

func (p *printer) integer(n *big.Int, declared *dwarf.Entry, width uint64) {
	t := underlying(declared)
	switch encoding := t.Get(atEncoding).Number(); {
	case encoding == encodingBoolean && n.BitLen() <= 1:
		p.write([...]string{"false", "true"}[n.Bit(0)])
	case isSigned(t):
		p.write(signed(n, width).String())
	case encoding == encodingBoolean || encoding == encodingUnsigned || encoding == encodingUnsignedChar || encoding == encodingUTF:
		p.write(n.String())
	default:
		p.failed(expression.ErrUnsupported)
		return
	}
	if c, ok := p.characterType(declared); ok {
		if isSigned(t) {
			n = signed(n, width)
		}
		p.write(" ")
		p.character(c, c.alone(uint32(n.Int64())))
	}
}

func (p *printer) pointer(address uint64, target *dwarf.Entry) {
	p.writef("%#x", address)
	if address == 0 {
		return
	}
	if symbol := p.process.Symbol(address); symbol != "" {
		p.write(" <", symbol, ">")
	}
	if c, ok := p.characterType(target); ok {
		p.write(" ")
		p.cString(c, address)
	}
}

// enumeration writes the name of a value. If every enumerator is one bit, it names the bits that are set.
func (p *printer) enumeration(n *big.Int, t *dwarf.Entry, width uint64) {
	value, mask := n.Uint64(), uint64(1)<<width-1
	var flags []*dwarf.Entry
	isFlags, hasSign := true, isSigned(t) || isSigned(underlying(typeOf(t)))
	for _, e := range t.Children() {
		constant := e.Own(atConstValue)
		switch number := constant.Number(); {
		case e.Tag() != tagEnumerator || !p.spend(1):
		case number&mask == value && (constant.IsNegative() || number <= mask):
			p.write(p.qualified(e, e.Own(atName).Text()))
			return
		case constant.IsNegative():
			isFlags, hasSign = false, true
		case bits.OnesCount64(number) > 1:
			isFlags = false
		case number&value != 0:
			flags = append(flags, e)
		}
	}
	if hasSign && (!isFlags || n.Bit(int(width)-1) != 0) {
		p.write(signed(n, width).String())
		return
	}
	if !isFlags || value == 0 || len(t.Children()) == 0 {
		p.write(n.String())
		return
	}
	separator := "("
	for _, e := range flags {
		if bit := e.Own(atConstValue).Number(); value&bit != 0 {
			p.write(separator, p.qualified(e, e.Own(atName).Text()))
			separator, value = " | ", value&^bit
		}
	}
	if value != 0 {
		p.writef("%sunknown: %#x", separator, value)
	}
	p.write(")")
}

// A floatFormat lays out a binary floating-point number: a sign, an exponent, and then a significand.
type floatFormat struct {
	exponentBits, significandBits uint
	// digits is how many decimal digits tell any two numbers apart.
	digits int
	// storesUnit is set when the significand holds the bit before the point, as the x87's does.
	storesUnit bool
}

func (f *frame) floatFormat(t *dwarf.Entry, width uint64) (floatFormat, bool) {
	arch := f.Registers.Arch
	switch isX86 := arch == machine.X86 || arch == machine.X86_64; {
	case width == 32:
		return floatFormat{8, 23, 9, false}, true
	case width == 64:
		return floatFormat{11, 52, 17, false}, true
	case width >= 80 && isX86 && !strings.Contains(t.Get(atName).Text(), "128"):
		return floatFormat{15, 64, 21, true}, true
	}
	return floatFormat{15, 112, 36, false}, width == 128
}

func (p *printer) float(o object, t *dwarf.Entry, width uint64) {
	format, ok := p.floatFormat(t, width)
	if !ok {
		p.failed(expression.ErrUnsupported)
		return
	}
	signBit := format.exponentBits + format.significandBits
	n, err := p.number(o, uint64(signBit)+1)
	if p.failed(err) {
		return
	}
	if n.Bit(int(signBit)) != 0 {
		p.write("-")
	}
	top := new(big.Int).Rsh(n, format.significandBits)
	highest, point := 1<<format.exponentBits-1, int(format.significandBits)
	exponent := int(top.Int64()) & highest
	significand := n.Sub(n, top.Lsh(top, format.significandBits))
	if format.storesUnit {
		point--
	}
	switch {
	case exponent == highest && (significand.Sign() == 0 || int(significand.TrailingZeroBits()) == point):
		p.write("inf")
	case exponent == highest:
		p.write("nan(0x", significand.Text(16), ")")
	default:
		if exponent > 0 && !format.storesUnit {
			significand.SetBit(significand, point, 1)
		}
		scale := max(exponent, 1) - highest/2 - point
		if significand.Sign() != 0 {
			p.spend(max(scale, -scale)) // Exact conversion is slow for a huge exponent.
		}
		exact := new(big.Float).SetInt(significand)
		p.write(exact.SetMantExp(exact, scale).Text('g', format.digits))
	}
}
