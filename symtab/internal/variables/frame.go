package variables

import (
	"encoding/binary"

	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/expression"
	"github.com/symdrop/symdrop/symtab/machine"
)

// maxSteps bounds the work on one frame, in bytes printed and values read.
const maxSteps = 1 << 21

type budget struct{ left int }

// spend accounts for work, and reports whether more may be done.
func (b *budget) spend(steps int) bool {
	b.left -= steps
	return b.left >= 0
}

// A frame joins the state of a stack frame to the entries that describe its code.
type frame struct {
	machine.Frame
	*budget
	table   dwarf.Table
	process machine.Process
	callers []machine.Frame
	// calls is the inline chain, innermost first, and function the last of it.
	calls    []*dwarf.Entry
	function *dwarf.Entry
	language language
	// findingBase ends a frame base that refers to itself.
	findingBase bool
}

// newFrame returns nil if the table describes no function at the top of the stack.
func newFrame(table dwarf.Table, stack []machine.Frame, process machine.Process, b *budget) *frame {
	if len(stack) == 0 {
		return nil
	}
	calls := table.Calls(stack[0].Address)
	if len(calls) == 0 || calls[len(calls)-1] == nil {
		return nil
	}
	function := calls[len(calls)-1]
	return &frame{
		Frame: stack[0], budget: b, table: table, process: process, callers: stack[1:],
		calls: calls, function: function, language: languageOf(function),
	}
}

func (f *frame) wordSize() uint64 { return uint64(f.Registers.Arch.WordSize) }

// evaluator returns the context for an expression that an attribute holds.
func (f *frame) evaluator(v dwarf.Value) expression.Frame {
	return expression.Frame{Registers: f.Registers, Floats: f.Floats, Memory: f.process, Function: context{f, v.Owner}}
}

// compute runs an attribute's expression for its number.
func (f *frame) compute(v dwarf.Value, initial ...uint64) (uint64, error) {
	if !f.spend(1 + len(v.Block())) {
		return 0, expression.ErrUnsupported
	}
	return f.evaluator(v).Value(v.Block(), initial...)
}

func (f *frame) locateBy(v dwarf.Value) object {
	code := v.ExpressionAt(f.Address)
	if !f.spend(1 + len(code)) {
		return unknown(expression.ErrUnsupported)
	}
	return object{pieces: f.evaluator(v).Locate(code)}
}

// locate returns where a variable is.
func (f *frame) locate(variable *dwarf.Entry) object {
	location, constant := variable.Get(atLocation), variable.Get(atConstValue)
	if !constant.Exists() || location.Owner == variable {
		return f.locateBy(location)
	}
	if number, ok := constant.Constant(); ok {
		var high uint64
		if constant.IsNegative() {
			high = ^high
		}
		return holding(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, number), high))
	}
	if block := constant.Block(); block != nil {
		return holding(block)
	}
	// A string is the content of an array. For a pointer, it would be what the pointer points at.
	if text := constant.Text(); text != "" && underlying(variable.Get(atType).Entry()).Tag() == tagArray {
		return holding(append([]byte(text), 0))
	}
	return unknown(expression.ErrUnsupported)
}

// A context implements expression.Function for the expressions of one entry.
type context struct {
	frame *frame
	owner *dwarf.Entry
}

func (c context) Bias() uint64                { return c.frame.Bias }
func (c context) Indexed(index uint64) uint64 { return c.owner.Indexed(index) }

func (c context) CFA() (uint64, error) {
	if c.frame.CFA == 0 {
		return 0, expression.ErrNotInDump
	}
	return c.frame.CFA, nil
}

func (c context) FrameBase() (uint64, error) {
	f := c.frame
	if f.findingBase {
		return 0, expression.ErrUnsupported
	}
	f.findingBase = true
	base := f.locateBy(f.function.Own(atFrameBase))
	f.findingBase = false
	if address, inMemory := base.address(); inMemory {
		return address, nil
	}
	return f.bits(base, 8*f.wordSize()) // A register holds the base itself.
}

func (c context) BaseType(offset uint64) (expression.Type, error) {
	e := c.owner.InUnit(offset)
	size, kind := e.Own(atByteSize).Number(), expression.Unsigned
	switch e.Own(atEncoding).Number() {
	case encodingSigned, encodingSignedChar:
		kind = expression.Signed
	case encodingFloat:
		kind = expression.Float
	}
	if size < 1 || size > 8 || kind == expression.Float && size%4 != 0 {
		return expression.Type{}, expression.ErrUnsupported
	}
	return expression.Type{Size: uint8(size), Kind: kind}, nil
}

func (c context) EntryValue(register uint64) (uint64, error) {
	return c.frame.passed(func(argument *dwarf.Entry) bool {
		number, ok := expression.Register(argument.Own(atLocation).Block())
		return ok && number == register
	})
}

func (c context) Parameter(offset uint64) (uint64, error) {
	parameter := c.owner.InUnit(offset)
	return c.frame.passed(func(argument *dwarf.Entry) bool {
		return parameter != nil && either(argument, atCallParameter, atOrigin).Entry() == parameter
	})
}
