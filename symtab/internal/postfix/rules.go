package postfix

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Rules are the STACK CFI rules in force at one address.
type Rules []rule

// A rule computes .cfa, .ra or a register of the caller from the callee's registers.
type rule struct{ name, expression string }

// RulesAt applies those of a function's STACK CFI records that start at or below an address.
func RulesAt(records []byte, address uint64) (r Rules) {
	for line := range strings.Lines(string(records)) {
		rest, isRecord := strings.CutPrefix(strings.TrimSpace(line), "STACK CFI ")
		rest, isFirst := strings.CutPrefix(rest, "INIT ")
		start, rest, _ := strings.Cut(rest, " ")
		if isFirst {
			_, rest, _ = strings.Cut(rest, " ")
		}
		if from, ok := input.Hex(start); isRecord && ok && from <= address {
			r.Update(rest)
		}
	}
	return r
}

// Update takes the "NAME: EXPRESSION ..." of a record, which replace earlier rules for those names.
func (r *Rules) Update(text string) {
	const maxRules = 128
	for name, rest, found := strings.Cut(text, ":"); found && len(*r) < maxRules; {
		next := rule{name: strings.TrimSpace(name)}
		if next.expression, rest, found = strings.Cut(rest, ":"); found {
			last := max(strings.LastIndexByte(next.expression, ' '), 0)
			next.expression, name = next.expression[:last], next.expression[last:]
		}
		next.expression = strings.TrimSpace(next.expression)
		*r = append(slices.DeleteFunc(*r, func(old rule) bool { return old.name == next.name }), next)
	}
}

func (r Rules) expression(name string) string {
	if i := slices.IndexFunc(r, func(r rule) bool { return r.name == name }); i >= 0 {
		return r[i].expression
	}
	return ""
}

// Caller is machine.Unwinder's. Registers that have no rule are kept if they are in the preserved set.
func (r Rules) Caller(regs *machine.Registers, memory machine.Memory, preserved uint64) error {
	switch r.expression(".ra") {
	case "":
		return symtab.ErrNoUnwindInfo
	case ".undef":
		return symtab.ErrOutermost
	}
	callee, caller := evaluator{Step: rewind.Start(regs, memory)}, rewind.Start(regs, memory)
	cfa, err := callee.run(r.expression(".cfa"), 1)
	if err != nil {
		return err
	}
	callee.assign(".cfa", cfa.value, cfa.known)
	caller.Assign(regs.Arch.SP, cfa.value, cfa.known)
	for _, rule := range r {
		number := register(regs.Arch, rule.name)
		if rule.name == ".ra" {
			number = regs.Arch.PC
		}
		if number >= 0 {
			result, err := callee.run(rule.expression, 1)
			if err != nil {
				return err
			}
			caller.Assign(number, result.value, result.known)
		}
	}
	return caller.Finish(regs, preserved)
}
