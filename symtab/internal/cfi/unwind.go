package cfi

import (
	"errors"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/expression"
	"github.com/symdrop/symdrop/symtab/machine"
)

const maxCachedRows = 1 << 14

var errUnavailable = errors.New("the caller's frame depends on a register or memory that was not recorded")

// A callee is the state from which a caller's is worked out.
type callee struct {
	table  *Table
	regs   *machine.Registers
	memory machine.Memory
}

// Caller implements machine.Unwinder.
func (t *Table) Caller(addr uint64, regs *machine.Registers, memory machine.Memory) error {
	rules, err := t.cachedRow(addr)
	if err != nil {
		return err
	}
	returnRegister := rules.common.returnRegister
	if returnRegister >= uint64(len(regs.Arch.Registers)) {
		return symtab.ErrNoUnwindInfo
	}
	if rules.registers[returnRegister].kind == undefined {
		return symtab.ErrOutermost
	}
	c := callee{table: t, regs: regs, memory: memory}
	cfa, ok := c.frameAddress(rules.cfa)
	if !ok {
		cfa, ok = c.frameAddressByRecord(rules)
	}
	if !ok {
		return errUnavailable
	}
	caller := machine.Registers{Arch: regs.Arch, Interrupted: rules.common.signal}
	for register := range regs.Arch.Registers {
		if value, ok := c.restore(uint64(register), rules.registers[register], cfa); ok {
			caller.Set(register, value)
		}
	}
	returnAddress, ok := caller.Get(int(returnRegister))
	if link := regs.Arch.LR; link == int(returnRegister) {
		// The return address stays in the link register until it is saved. The call overwrote the caller's own value.
		if rules.registers[link].kind == unspecified {
			returnAddress, ok = regs.Get(link)
		}
		if !caller.Interrupted {
			caller.Known &^= 1 << link
		}
	}
	if !ok {
		return errUnavailable
	}
	caller.Set(regs.Arch.PC, returnAddress)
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
	return c.regs.Get(int(min(number, registerCount)))
}

func (c callee) read(address uint64) (uint64, bool) {
	return c.memory.Word(address, c.regs.Arch.WordSize)
}

// evaluate runs the expression at a position in the section, with initial on the stack.
func (c callee) evaluate(at int, initial ...uint64) (uint64, bool) {
	b := c.table.buffer(at, len(c.table.section.Data))
	code := b.Bytes(b.ULEB())
	value, err := expression.Frame{Registers: c.regs, Memory: c.memory}.Value(code, initial...)
	return value, err == nil && b.Err == nil
}

func (c callee) frameAddress(r rule) (uint64, bool) {
	if r.kind == isExpression {
		return c.evaluate(r.expression)
	}
	base, ok := c.register(r.register)
	return base + uint64(r.offset), ok && r.kind == inRegister
}

// frameAddressByRecord serves an arm64 frame that was reached by frame pointer, which leaves the stack
// pointer unknown. The frame pointer points to where the rules say that the frame record was saved.
func (c callee) frameAddressByRecord(rules *row) (uint64, bool) {
	arch := c.regs.Arch
	record, known := c.regs.Get(arch.FP)
	frame, link := rules.registers[arch.FP], rules.registers[arch.LR]
	isRecord := frame.kind == savedAtOffset && link.kind == savedAtOffset && link.offset == frame.offset+8
	return record - uint64(frame.offset), known && isRecord && arch == machine.ARM64
}

// restore returns the value that a register has in the caller.
func (c callee) restore(register uint64, r rule, cfa uint64) (uint64, bool) {
	stackPointer, preserved := uint64(c.regs.Arch.SP), c.regs.Arch.CalleeSaved&(1<<register) != 0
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
