// Package expression evaluates DWARF expressions (DWARF 5, sections 2.5 and 2.6), for unwind rules
// and for the locations of variables.
package expression

import (
	"errors"

	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/machine"
)

// The reasons for which an expression has no result.
var (
	// ErrOptimizedOut is for a value that no longer exists, as in a register that a later call overwrote.
	ErrOptimizedOut = errors.New("optimized out")
	ErrNotInDump    = errors.New("not in the dump")
	// ErrUnsupported is for an operation that is not implemented, and for a damaged expression.
	ErrUnsupported = errors.New("not supported")
)

// A Frame is the state of the stack frame that an expression describes.
type Frame struct {
	Registers *machine.Registers
	Floats    []machine.RegisterBank
	Memory    machine.Memory
	// Function is nil for unwind rules, which may not refer to debugging entries.
	Function Function
}

// A Function gives the expressions of variables what they need besides registers and memory.
type Function interface {
	// Bias is the module's load bias: its addresses in the process less those at link time.
	Bias() uint64
	// CFA is the canonical frame address, and FrameBase the value of DW_AT_frame_base.
	CFA() (uint64, error)
	FrameBase() (uint64, error)
	// Indexed returns an entry of .debug_addr.
	Indexed(index uint64) uint64
	// BaseType returns the type at an offset in the unit.
	BaseType(offset uint64) (Type, error)
	// EntryValue returns what a register held when the function was called.
	EntryValue(register uint64) (uint64, error)
	// Parameter returns what the caller would have passed for the removed parameter at an offset in the unit.
	Parameter(offset uint64) (uint64, error)
}

// maxOperations ends an expression that loops.
const maxOperations = 1000

// An evaluator is the stack machine of DWARF expressions.
type evaluator struct {
	decode.Buffer
	Frame
	// generic is the type of an untyped operand, which is as wide as an address.
	generic Type
	stack   [32]operand
	depth   int
	steps   int
	// unknown is why a register or memory could not be read. Evaluation goes on, since later pieces may be known.
	unknown error
}

func (f Frame) evaluator(code []byte) evaluator {
	return evaluator{Buffer: decode.Buffer{Data: code}, Frame: f, generic: Type{Size: uint8(f.Registers.Arch.WordSize)}}
}

// Value runs an expression that computes a number, with initial on the stack.
func (f Frame) Value(code []byte, initial ...uint64) (uint64, error) {
	e := f.evaluator(code)
	for _, value := range initial {
		e.push(e.generic.of(value))
	}
	for e.more() {
		e.step(standard(e.U8()))
	}
	result := e.pop()
	if e.unknown == nil && e.Err != nil {
		return 0, ErrUnsupported
	}
	return result.bits, e.unknown
}

func (e *evaluator) more() bool {
	e.steps++
	return e.require(e.steps <= maxOperations) && e.Left() > 0
}

// require ends an expression that is damaged or not supported.
func (e *evaluator) require(ok bool) bool {
	if !ok {
		e.Data, e.Pos, e.Err = nil, 0, ErrUnsupported
	}
	return ok
}

func (e *evaluator) known(value uint64, err error) uint64 {
	if e.unknown == nil {
		e.unknown = err
	}
	return value
}

func (e *evaluator) push(values ...operand) {
	if e.require(e.depth+len(values) <= len(e.stack)) {
		e.depth += copy(e.stack[e.depth:], values)
	}
}

func (e *evaluator) pick(index int) operand {
	if !e.require(index < e.depth) {
		return e.generic.of(0)
	}
	return e.stack[e.depth-1-index]
}

func (e *evaluator) pop() operand {
	value := e.pick(0)
	e.depth = max(0, e.depth-1)
	return value
}

func (e *evaluator) register(number uint64) uint64 {
	value, ok := e.Registers.Get(int(min(number, machine.MaxRegisters)))
	switch arch := e.Registers.Arch; {
	case ok:
		return value
	case e.Registers.Interrupted || (arch.CalleeSaved|1<<arch.SP)>>number&1 != 0:
		// No call can have destroyed the value, but the unwinder did not recover it.
		return e.known(0, ErrNotInDump)
	}
	return e.known(0, ErrOptimizedOut)
}

// registerBytes is register for a location, which may also be a floating-point register.
func (e *evaluator) registerBytes(number uint64) []byte {
	for _, bank := range e.Floats {
		if at := number - bank.First; at < uint64(len(bank.Data))/bank.Size {
			return bank.Data[at*bank.Size:][:bank.Size]
		}
	}
	return e.generic.of(e.register(number)).bytes()
}

func (e *evaluator) load(address operand, size uint8) uint64 {
	if e.unknown != nil || !e.require(size >= 1 && size <= 8) {
		return 0
	}
	value, ok := e.Memory.Word(address.bits, int(size))
	if !ok {
		return e.known(0, ErrNotInDump)
	}
	return value
}

func (e *evaluator) fixed(size uint8, signed bool) uint64 {
	value := operand{e.Uint(int(size)), Type{Size: size}}
	if signed {
		return uint64(value.signed())
	}
	return value.bits
}

func (e *evaluator) step(op uint8) {
	switch {
	case opLit0 <= op && op <= opLit31:
		e.push(e.generic.of(uint64(op - opLit0)))
	case opConst1u <= op && op <= opConst8s:
		e.push(e.generic.of(e.fixed(1<<((op-opConst1u)/2), op&1 == 1)))
	case opBreg0 <= op && op <= opBreg31:
		e.push(e.generic.of(e.register(uint64(op-opBreg0)) + uint64(e.SLEB())))
	case opDup <= op && op <= opRot:
		e.shuffle(op)
	case op == opSkip || op == opBra:
		if distance := e.fixed(2, true); op == opSkip || e.pop().bits != 0 {
			e.MoveTo(uint64(e.Pos) + distance)
		}
	case op == opAbs || op == opNeg || op == opNot:
		e.push(unary(op, e.pop()))
	case opAnd <= op && op <= opNe && op != opPlusUconst:
		right, left := e.pop(), e.pop()
		e.push(e.binary(op, left, right))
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

func (e *evaluator) compute(op uint8) operand {
	switch op {
	case opConstu:
		return e.generic.of(e.ULEB())
	case opConsts:
		return e.generic.of(uint64(e.SLEB()))
	case opBregx:
		return e.generic.of(e.register(e.ULEB()) + uint64(e.SLEB()))
	case opDeref:
		return e.generic.of(e.load(e.pop(), e.generic.Size))
	case opDerefSize:
		return e.generic.of(e.load(e.pop(), e.U8()))
	case opPlusUconst:
		value := e.pop()
		return value.of(value.bits + e.ULEB())
	}
	if !e.require(e.Function != nil) {
		return e.generic.of(0)
	}
	if opConstType <= op && op <= opReinterpret {
		return e.computeTyped(op)
	}
	return e.generic.of(e.askFunction(op))
}

func (e *evaluator) askFunction(op uint8) uint64 {
	switch f := e.Function; op {
	case opAddr, opAddrx:
		var address uint64
		if op == opAddr {
			address = e.Uint(int(e.generic.Size))
		} else {
			address = f.Indexed(e.ULEB())
		}
		// A linker leaves the address of data that it discarded at 0 or at all ones.
		if address == 0 || e.generic.of(^address).bits == 0 {
			return e.known(0, ErrOptimizedOut)
		}
		return address + f.Bias()
	case opConstx:
		return f.Indexed(e.ULEB())
	case opCallFrameCFA:
		return e.known(f.CFA())
	case opFbreg:
		return e.known(f.FrameBase()) + uint64(e.SLEB())
	case opEntryValue:
		if register, ok := Register(e.Bytes(e.ULEB())); ok {
			return e.known(f.EntryValue(register))
		}
		return e.known(0, ErrOptimizedOut)
	case opGNUParameterRef:
		return e.known(f.Parameter(uint64(e.U32())))
	}
	e.require(false)
	return 0
}

func (e *evaluator) computeTyped(op uint8) operand {
	switch op {
	case opConstType:
		return e.baseType().of(e.Uint(int(e.U8())))
	case opRegvalType:
		register, t := decode.Buffer{Data: e.registerBytes(e.ULEB())}, e.baseType()
		if int(t.Size) > register.Left() { // It takes a pair of registers.
			e.known(0, ErrUnsupported)
		}
		return t.of(register.Uint(int(t.Size)))
	case opDerefType:
		value := e.load(e.pop(), e.U8())
		return e.baseType().of(value)
	case opConvert:
		return e.baseType().convert(e.pop())
	}
	e.require(op == opReinterpret)
	return e.baseType().of(e.pop().bits)
}

func (e *evaluator) baseType() Type {
	offset := e.ULEB()
	if offset == 0 {
		return e.generic
	}
	t, err := e.Function.BaseType(offset)
	if e.known(0, err); err != nil {
		return e.generic
	}
	return t
}
