package cfi

import (
	"errors"

	"github.com/symdrop/symdrop/symtab"
)

// x86-64 registers by DWARF number.
const (
	stackPointer       = 7
	instructionPointer = 16
	// calleeSaved are rbx, rbp and r12 to r15, which a function has not touched unless it says so.
	calleeSaved = 1<<3 | 1<<6 | 0xf<<12
)

const maxCachedRows = 1 << 14

var errUnavailable = errors.New("the caller's frame depends on a register or memory that was not recorded")

// A callee is the state from which a caller's is worked out.
type callee struct {
	table *Table
	regs  *symtab.Registers
	read  func(addr uint64) (uint64, bool)
}

// Unwind implements symtab.Unwinder for x86-64 code at the link-time address addr.
// With an error, regs is left as it was.
func (t *Table) Unwind(addr uint64, regs *symtab.Registers, read func(addr uint64) (uint64, bool)) error {
	rules, err := t.cachedRow(addr)
	if err != nil {
		return err
	}
	returnRegister := rules.common.returnRegister
	if returnRegister >= registerCount {
		return symtab.ErrNoUnwindInfo
	}
	if rules.registers[returnRegister].kind == undefined {
		return symtab.ErrOutermost
	}
	c := callee{table: t, regs: regs, read: read}
	cfa, ok := c.frameAddress(rules.cfa)
	if !ok {
		return errUnavailable
	}
	caller := symtab.Registers{Interrupted: rules.common.signal}
	for register := range registerCount {
		if value, ok := c.restore(register, rules.registers[register], cfa); ok {
			caller.Value[register] = value
			caller.Known |= 1 << register
		}
	}
	if caller.Known&(1<<returnRegister) == 0 {
		return errUnavailable
	}
	caller.Value[instructionPointer] = caller.Value[returnRegister]
	caller.Known |= 1 << instructionPointer
	*regs = caller
	return nil
}

func (t *Table) cachedRow(addr uint64) (*row, error) {
	if rules := t.rows[addr]; rules != nil {
		return rules, nil
	}
	f := t.functionAt(addr)
	if f == nil {
		return nil, symtab.ErrNoUnwindInfo
	}
	rules, err := t.rowAt(f, addr)
	if err != nil {
		return nil, err
	}
	if t.rows == nil || len(t.rows) == maxCachedRows {
		t.rows = map[uint64]*row{}
	}
	t.rows[addr] = rules
	return rules, nil
}

func (c callee) register(number uint64) (uint64, bool) {
	if number >= registerCount {
		return 0, false
	}
	return c.regs.Value[number], c.regs.Known&(1<<number) != 0
}

func (c callee) frameAddress(r rule) (uint64, bool) {
	if r.kind == isExpression {
		return c.evaluate(r.expression)
	}
	base, ok := c.register(r.register)
	return base + uint64(r.offset), ok && r.kind == inRegister
}

// restore returns the value that a register has in the caller.
func (c callee) restore(register uint64, r rule, cfa uint64) (uint64, bool) {
	preserved := calleeSaved&(1<<register) != 0
	switch r.kind {
	case unspecified:
		if register == stackPointer {
			return cfa, true
		}
		value, ok := c.register(register)
		return value, ok && preserved
	case sameValue:
		return c.register(register)
	case inRegister:
		return c.register(r.register)
	case isOffset:
		return cfa + uint64(r.offset), true
	case savedAtOffset:
		slot := cfa + uint64(r.offset)
		// Compilers leave the rule in place after an epilogue has popped the register.
		// Its slot is then below the stack pointer, where no sample reaches.
		if top, ok := c.register(stackPointer); ok && preserved && slot < top {
			return c.register(register)
		}
		return c.read(slot)
	case isExpression:
		return c.evaluate(r.expression, cfa)
	case savedAtExpression:
		if slot, ok := c.evaluate(r.expression, cfa); ok {
			return c.read(slot)
		}
	}
	return 0, false
}
