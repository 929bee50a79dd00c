package cfi

import (
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/machine"
)

const registerCount = machine.MaxRegisters

// A row says how to find the caller's registers at one address. The canonical frame address (CFA)
// is the value that the stack pointer had before the call.
type row struct {
	cfa       rule
	registers [registerCount]rule
	common    *common
}

type rule struct {
	kind     ruleKind
	register uint64
	offset   int64
	// expression is the position in the section of an expression's length.
	expression int
}

type ruleKind uint8

const (
	unspecified ruleKind = iota
	undefined
	sameValue
	savedAtOffset
	isOffset
	inRegister
	savedAtExpression
	isExpression
)

// The DW_CFA instructions. The first three hold an operand in their low six bits.
const (
	cfaAdvance = 0x40
	cfaOffset  = 0x80
	cfaRestore = 0xc0

	cfaNop                    = 0x00
	cfaSetLocation            = 0x01
	cfaAdvance1               = 0x02
	cfaAdvance2               = 0x03
	cfaAdvance4               = 0x04
	cfaOffsetExtended         = 0x05
	cfaRestoreExtended        = 0x06
	cfaUndefined              = 0x07
	cfaSameValue              = 0x08
	cfaRegister               = 0x09
	cfaRememberState          = 0x0a
	cfaRestoreState           = 0x0b
	cfaDefine                 = 0x0c
	cfaDefineRegister         = 0x0d
	cfaDefineOffset           = 0x0e
	cfaDefineExpression       = 0x0f
	cfaExpression             = 0x10
	cfaOffsetSigned           = 0x11
	cfaDefineSigned           = 0x12
	cfaDefineOffsetSigned     = 0x13
	cfaValueOffset            = 0x14
	cfaValueOffsetSigned      = 0x15
	cfaValueExpression        = 0x16
	cfaSignWithPC             = 0x2c
	cfaSign                   = 0x2d
	cfaArgumentsSize          = 0x2e
	cfaNegativeOffsetExtended = 0x2f
)

const maxRemembered = 64

// An interpreter runs a function's program up to one address.
type interpreter struct {
	decode.Buffer
	row
	table      *Table
	location   uint64
	initial    row
	remembered []row
}

func (t *Table) rowAt(f *function, addr uint64) (*row, error) {
	in := interpreter{table: t, location: f.start, row: row{common: f.common}}
	for _, program := range [...][2]int{{f.common.program, f.common.end}, {f.program, f.end}} {
		in.initial = in.row
		for in.Buffer = t.buffer(program[0], program[1]); in.Left() > 0 && in.location <= addr; {
			in.step()
		}
		if in.Err != nil {
			return nil, in.Err
		}
	}
	found := in.row
	return &found, nil
}

func (in *interpreter) step() {
	op := in.U8()
	switch operand := uint64(op & 0x3f); op & 0xc0 {
	case cfaAdvance:
		in.location += operand * in.common.codeAlign
	case cfaOffset:
		in.set(operand, rule{kind: savedAtOffset, offset: in.factored()})
	case cfaRestore:
		in.restore(operand)
	default:
		if !in.stepState(op) && !in.stepCFA(op) {
			in.stepRegister(op)
		}
	}
}

func (in *interpreter) stepState(op uint8) bool {
	switch op {
	case cfaNop, cfaSign, cfaSignWithPC:
		// The walker strips arm64's return addresses whether or not they were signed.
	case cfaArgumentsSize:
		in.ULEB()
	case cfaSetLocation:
		in.location = in.table.pointer(&in.Buffer, in.common, in.common.encoding)
	case cfaAdvance1, cfaAdvance2, cfaAdvance4:
		in.location += in.Uint(1<<(op-cfaAdvance1)) * in.common.codeAlign
	case cfaRememberState:
		if len(in.remembered) == maxRemembered {
			in.Failf("more than %d states are remembered", maxRemembered)
		}
		in.remembered = append(in.remembered, in.row)
	case cfaRestoreState:
		if last := len(in.remembered) - 1; last >= 0 {
			in.row, in.remembered = in.remembered[last], in.remembered[:last]
		} else {
			in.Failf("no state was remembered")
		}
	default:
		return false
	}
	return true
}

func (in *interpreter) stepCFA(op uint8) bool {
	switch op {
	case cfaDefine:
		in.cfa = rule{kind: inRegister, register: in.ULEB(), offset: int64(in.ULEB())}
	case cfaDefineSigned:
		in.cfa = rule{kind: inRegister, register: in.ULEB(), offset: in.signedFactored()}
	case cfaDefineRegister:
		in.cfa.kind, in.cfa.register = inRegister, in.ULEB()
	case cfaDefineOffset:
		in.cfa.offset = int64(in.ULEB())
	case cfaDefineOffsetSigned:
		in.cfa.offset = in.signedFactored()
	case cfaDefineExpression:
		in.cfa.kind, in.cfa.expression = isExpression, in.skipExpression()
	default:
		return false
	}
	return true
}

func (in *interpreter) stepRegister(op uint8) {
	switch register := in.ULEB(); op {
	case cfaOffsetExtended:
		in.set(register, rule{kind: savedAtOffset, offset: in.factored()})
	case cfaOffsetSigned:
		in.set(register, rule{kind: savedAtOffset, offset: in.signedFactored()})
	case cfaNegativeOffsetExtended:
		in.set(register, rule{kind: savedAtOffset, offset: -in.factored()})
	case cfaValueOffset:
		in.set(register, rule{kind: isOffset, offset: in.factored()})
	case cfaValueOffsetSigned:
		in.set(register, rule{kind: isOffset, offset: in.signedFactored()})
	case cfaRestoreExtended:
		in.restore(register)
	case cfaUndefined:
		in.set(register, rule{kind: undefined})
	case cfaSameValue:
		in.set(register, rule{kind: sameValue})
	case cfaRegister:
		in.set(register, rule{kind: inRegister, register: in.ULEB()})
	case cfaExpression:
		in.set(register, rule{kind: savedAtExpression, expression: in.skipExpression()})
	case cfaValueExpression:
		in.set(register, rule{kind: isExpression, expression: in.skipExpression()})
	default:
		in.Failf("call frame instruction %#x is not supported", op)
	}
}

func (in *interpreter) factored() int64       { return int64(in.ULEB()) * in.common.dataAlign }
func (in *interpreter) signedFactored() int64 { return in.SLEB() * in.common.dataAlign }

func (in *interpreter) skipExpression() int {
	at := in.Pos
	in.Bytes(in.ULEB())
	return at
}

// set passes over vector and other registers, on which no caller's frame depends.
func (in *interpreter) set(register uint64, r rule) {
	if register < registerCount {
		in.registers[register] = r
	}
}

func (in *interpreter) restore(register uint64) {
	if register < registerCount {
		in.registers[register] = in.initial.registers[register]
	}
}
