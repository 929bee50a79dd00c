package expression

import (
	"cmp"
	"math"
)

// A Type is that of a number on the stack, of 1 to 8 bytes. A Float has 4 or 8.
type Type struct {
	Size uint8
	Kind Kind
}

// A Kind tells what the bits of a number mean.
type Kind uint8

// Generic is the integer of DWARF 4, whose sign depends on the operation.
const (
	Generic Kind = iota
	Signed
	Unsigned
	Float
)

// An operand's bits above its size are zero.
type operand struct {
	bits uint64
	Type
}

func (t Type) unusedBits() uint8 { return 64 - 8*t.Size }

func (t Type) of(bits uint64) operand { return operand{bits << t.unusedBits() >> t.unusedBits(), t} }

func (t Type) ofFloat(value float64) operand {
	if t.Size == 4 {
		return t.of(uint64(math.Float32bits(float32(value))))
	}
	return t.of(math.Float64bits(value))
}

func (o operand) signed() int64 { return int64(o.bits<<o.unusedBits()) >> o.unusedBits() }

func (o operand) float() float64 {
	switch {
	case o.Kind == Signed:
		return float64(o.signed())
	case o.Kind != Float:
		return float64(o.bits)
	case o.Size == 4:
		return float64(math.Float32frombits(uint32(o.bits)))
	}
	return math.Float64frombits(o.bits)
}

// convert keeps a number's value as far as the new type can, as a cast in C does.
func (t Type) convert(o operand) operand {
	switch {
	case t.Kind == Float:
		return t.ofFloat(o.float())
	case o.Kind == Float && o.float() < 0:
		return t.of(uint64(int64(o.float())))
	case o.Kind == Float:
		return t.of(uint64(o.float()))
	case o.Kind == Signed:
		return t.of(uint64(o.signed()))
	}
	return t.of(o.bits)
}

func unary(op uint8, o operand) operand {
	switch {
	case op == opNot:
		return o.of(^o.bits)
	case o.Kind == Float && op == opAbs:
		return o.ofFloat(math.Abs(o.float()))
	case o.Kind == Float:
		return o.ofFloat(-o.float())
	case op == opNeg || o.Kind != Unsigned && o.signed() < 0:
		return o.of(-o.bits)
	}
	return o
}

func (e *evaluator) binary(op uint8, left, right operand) operand {
	switch {
	case op >= opEq:
		return e.generic.of(compare(op, left, right))
	case left.Kind == Float:
		value, ok := floatArithmetic(op, left.float(), right.float())
		e.require(ok)
		return left.ofFloat(value)
	case (op == opDiv || op == opMod) && right.bits == 0:
		return left.of(e.known(0, ErrUnsupported))
	case op == opDiv && left.Kind != Unsigned:
		return left.of(uint64(left.signed() / right.signed()))
	case op == opMod && left.Kind == Signed:
		return left.of(uint64(left.signed() % right.signed()))
	case op == opShra:
		return left.of(uint64(left.signed() >> right.bits))
	}
	return left.of(unsignedArithmetic(op, left.bits, right.bits))
}

func unsignedArithmetic(op uint8, left, right uint64) uint64 {
	switch op {
	case opAnd:
		return left & right
	case opOr:
		return left | right
	case opXor:
		return left ^ right
	case opPlus:
		return left + right
	case opMinus:
		return left - right
	case opMul:
		return left * right
	case opDiv:
		return left / right
	case opMod:
		return left % right
	case opShl:
		return left << right
	}
	return left >> right
}

func floatArithmetic(op uint8, left, right float64) (float64, bool) {
	switch op {
	case opPlus:
		return left + right, true
	case opMinus:
		return left - right, true
	case opMul:
		return left * right, true
	}
	return left / right, op == opDiv
}

// compare does eq, ge, gt, le, lt and ne, which are numbered in that order.
func compare(op uint8, left, right operand) uint64 {
	order := cmp.Compare(left.signed(), right.signed())
	switch left.Kind {
	case Unsigned:
		order = cmp.Compare(left.bits, right.bits)
	case Float:
		order = cmp.Compare(left.float(), right.float())
	}
	if [...]bool{order == 0, order >= 0, order > 0, order <= 0, order < 0, order != 0}[op-opEq] {
		return 1
	}
	return 0
}
