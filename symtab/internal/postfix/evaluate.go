// Package postfix unwinds by the postfix expressions of a PDB's frame data, which Breakpad
// copies into STACK WIN records and also uses for STACK CFI.
package postfix

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/machine"
)

// An operand is a value that may be unknown. One that was written as a name can be assigned to.
type operand struct {
	name  string
	value uint64
	known bool
}

// An evaluator reads and assigns the registers of a step, and up to 16 variables.
type evaluator struct {
	rewind.Step
	variables [16]operand
	defined   int
}

// register returns the DWARF number of a register as either format names it, or -1.
func register(arch *machine.Arch, name string) int {
	name = strings.TrimPrefix(name, "$")
	if arch == machine.X86 { // Some programs have CodeView's numbers for eax to edi.
		if number := slices.Index([]string{"17", "18", "19", "20", "21", "22", "23", "24"}, name); number >= 0 {
			return number
		}
	}
	switch {
	case name == "fp":
		return arch.FP
	case name == "lr" && arch.LR != 0:
		return arch.LR
	}
	return slices.Index(arch.Registers, name)
}

func (e *evaluator) read(word string) operand {
	if word[0] == '-' || word[0]-'0' <= 9 {
		number, err := strconv.ParseInt(word, 10, 64)
		return operand{value: uint64(number), known: err == nil}
	}
	for _, variable := range e.variables[:e.defined] {
		if variable.name == word {
			return variable
		}
	}
	value, known := e.Get(register(e.Arch, word))
	return operand{word, value, known}
}

func (e *evaluator) assign(name string, value uint64, known bool) {
	if number := register(e.Arch, name); number >= 0 {
		e.Assign(number, value, known)
		return
	}
	i := 0
	for i < e.defined && e.variables[i].name != name {
		i++
	}
	if i < len(e.variables) {
		e.variables[i], e.defined = operand{name, value, known}, max(e.defined, i+1)
	}
}

// run evaluates text, which must leave this many values: 0 or 1.
// A value that was not captured makes what depends on it unknown, and is no error.
func (e *evaluator) run(text string, leaves int) (operand, error) {
	var stack [32]operand
	depth, mask := 0, ^uint64(0)>>(64-8*e.Arch.WordSize)
	damaged := func() (operand, error) { return operand{}, fmt.Errorf("the unwind rule %.80q is damaged", text) }
	for rest := text; rest != ""; {
		word := "="
		if rest[0] == '=' { // Some versions of Visual C++ leave out the space after an assignment.
			rest = rest[1:]
		} else {
			word, rest, _ = strings.Cut(rest, " ")
		}
		switch {
		case word == "":
		case word == "^" && depth >= 1:
			if top := &stack[depth-1]; top.known {
				top.value, top.known = e.Word(top.value&mask, e.Arch.WordSize)
			}
			stack[depth-1].name = ""
		case word == "=" && depth >= 2 && stack[depth-2].name != "":
			depth -= 2
			e.assign(stack[depth].name, stack[depth+1].value&mask, stack[depth+1].known)
		case len(word) > 1 || !strings.Contains("^=+-*/%@", word):
			if depth == len(stack) {
				return damaged()
			}
			stack[depth], depth = e.read(word), depth+1
		case word == "^" || word == "=" || depth < 2:
			return damaged()
		default:
			depth--
			value, ok := calculate(word[0], stack[depth-1].value&mask, stack[depth].value&mask)
			stack[depth-1] = operand{value: value & mask, known: ok && stack[depth-1].known && stack[depth].known}
		}
	}
	if depth != leaves {
		return damaged()
	}
	return stack[0], nil
}

func calculate(operator byte, a, b uint64) (uint64, bool) {
	switch {
	case operator == '+':
		return a + b, true
	case operator == '-':
		return a - b, true
	case operator == '*':
		return a * b, true
	case b == 0:
		return 0, false
	case operator == '/':
		return a / b, true
	case operator == '%':
		return a % b, true
	}
	return a - a%b, true // @ aligns downward.
}
