// Package expression evaluates DWARF expressions (DWARF 5, section 2.5).
package expression

import (
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/machine"
)

// The DW_OP operations that call frame information may use.
const (
	opDeref      = 0x06
	opConst1u    = 0x08
	opConst8s    = 0x0f
	opConstu     = 0x10
	opConsts     = 0x11
	opDup        = 0x12
	opDrop       = 0x13
	opOver       = 0x14
	opPick       = 0x15
	opSwap       = 0x16
	opRot        = 0x17
	opAbs        = 0x19
	opAnd        = 0x1a
	opDiv        = 0x1b
	opMinus      = 0x1c
	opMod        = 0x1d
	opMul        = 0x1e
	opNeg        = 0x1f
	opNot        = 0x20
	opOr         = 0x21
	opPlus       = 0x22
	opPlusUconst = 0x23
	opShl        = 0x24
	opShr        = 0x25
	opShra       = 0x26
	opXor        = 0x27
	opBra        = 0x28
	opEq         = 0x29
	opNe         = 0x2e
	opSkip       = 0x2f
	opLit0       = 0x30
	opLit31      = 0x4f
	opBreg0      = 0x70
	opBreg31     = 0x8f
	opBregx      = 0x92
	opDerefSize  = 0x94
	opNop        = 0x96
)

// maxOperations ends an expression that loops.
const maxOperations = 1000

// A Frame is the state of the stack frame that an expression describes.
type Frame struct {
	Registers *machine.Registers
	Memory    machine.Memory
}

// An evaluator is the stack machine of DWARF expressions.
type evaluator struct {
	decode.Buffer
	Frame
	stack  [32]uint64
	depth  int
	failed bool
}

// Value runs an expression with initial on the stack. It reports false if the expression is damaged,
// or needs a register or memory that is unknown.
func (f Frame) Value(code []byte, initial ...uint64) (uint64, bool) {
	e := evaluator{Buffer: decode.Buffer{Data: code}, Frame: f}
	e.depth = copy(e.stack[:], initial)
	for count := 0; e.Left() > 0 && !e.failed; count++ {
		e.step(e.U8())
		e.require(count < maxOperations)
	}
	value := e.pop()
	return value, !e.failed && e.Err == nil
}

func (e *evaluator) require(ok bool) bool {
	e.failed = e.failed || !ok
	return ok
}

func (e *evaluator) push(values ...uint64) {
	if e.require(e.depth+len(values) <= len(e.stack)) {
		e.depth += copy(e.stack[e.depth:], values)
	}
}

func (e *evaluator) pick(index int) uint64 {
	if !e.require(index < e.depth) {
		return 0
	}
	return e.stack[e.depth-1-index]
}

func (e *evaluator) pop() uint64 {
	value := e.pick(0)
	e.depth = max(0, e.depth-1)
	return value
}

func (e *evaluator) known(value uint64, ok bool) uint64 {
	e.require(ok)
	return value
}

func (e *evaluator) step(op uint8) {
	switch {
	case opLit0 <= op && op <= opLit31:
		e.push(uint64(op - opLit0))
	case opConst1u <= op && op <= opConst8s:
		e.push(e.fixed(1<<((op-opConst1u)/2), op&1 == 1))
	case opBreg0 <= op && op <= opBreg31:
		e.push(e.known(e.register(uint64(op-opBreg0))) + uint64(e.SLEB()))
	case opDup <= op && op <= opRot:
		e.shuffle(op)
	case op == opSkip || op == opBra:
		if distance := e.fixed(2, true); op == opSkip || e.pop() != 0 {
			e.MoveTo(uint64(e.Pos) + distance)
		}
	case op != opNop:
		e.push(e.compute(op))
	}
}

func (e *evaluator) shuffle(op uint8) {
	switch op {
	case opDup:
		e.push(e.pick(0))
	case opDrop:
		e.pop()
	case opOver:
		e.push(e.pick(1))
	case opPick:
		e.push(e.pick(int(e.U8())))
	case opSwap:
		e.push(e.pop(), e.pop())
	case opRot:
		top, second, third := e.pop(), e.pop(), e.pop()
		e.push(top, third, second)
	}
}

func (e *evaluator) compute(op uint8) uint64 {
	switch op {
	case opConstu:
		return e.ULEB()
	case opConsts:
		return uint64(e.SLEB())
	case opBregx:
		return e.known(e.register(e.ULEB())) + uint64(e.SLEB())
	case opDeref:
		return e.known(e.Memory.Word(e.pop(), e.Registers.Arch.WordSize))
	case opDerefSize:
		return e.known(e.Memory.Word(e.pop(), int(max(1, min(e.U8(), 8)))))
	case opPlusUconst:
		return e.pop() + e.ULEB()
	case opAbs:
		value := int64(e.pop())
		return uint64(max(value, -value))
	case opNeg:
		return -e.pop()
	case opNot:
		return ^e.pop()
	}
	right, left := e.pop(), e.pop()
	if opEq <= op && op <= opNe {
		return compare(op, int64(left), int64(right))
	}
	return e.known(arithmetic(op, left, right))
}

func arithmetic(op uint8, left, right uint64) (uint64, bool) {
	switch {
	case op == opAnd:
		return left & right, true
	case op == opOr:
		return left | right, true
	case op == opXor:
		return left ^ right, true
	case op == opPlus:
		return left + right, true
	case op == opMinus:
		return left - right, true
	case op == opMul:
		return left * right, true
	case op == opDiv && right != 0:
		return uint64(int64(left) / int64(right)), true
	case op == opMod && right != 0:
		return left % right, true
	case op == opShl:
		return left << right, true
	case op == opShr:
		return left >> right, true
	case op == opShra:
		return uint64(int64(left) >> right), true
	}
	return 0, false
}

// compare does eq, ge, gt, le, lt and ne, which are numbered in that order.
func compare(op uint8, left, right int64) uint64 {
	holds := [...]bool{left == right, left >= right, left > right, left <= right, left < right, left != right}
	if holds[op-opEq] {
		return 1
	}
	return 0
}

func (e *evaluator) register(number uint64) (uint64, bool) {
	return e.Registers.Get(int(min(number, machine.MaxRegisters)))
}

func (e *evaluator) fixed(size int, signed bool) uint64 {
	value := e.Uint(size)
	if unused := 64 - 8*size; signed {
		return uint64(int64(value) << unused >> unused)
	}
	return value
}
