package locate

import (
	"slices"

	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Variables implements machine.Inspector. The richest file that describes the function answers.
func (t *Table) Variables(stack []machine.Frame, process machine.Process) ([][]machine.Variable, error) {
	for part := range t.parts {
		inspector, ok := part.table.(machine.Inspector)
		if !ok {
			continue
		}
		shifted := slices.Clone(stack)
		for i := range shifted {
			shifted[i].Address -= t.shift(part)
			shifted[i].Bias += t.shift(part)
		}
		lists, err := guard.Call(func() ([][]machine.Variable, error) { return inspector.Variables(shifted, process) })
		if part.noteDamage(err); lists != nil {
			return lists, err
		}
	}
	return nil, nil
}

// Constant implements machine.Image. Only the binary has the bytes, and not its debug file.
func (t *Table) Constant(address uint64, size int) (uint64, bool) {
	for part := range t.parts {
		if image, ok := part.table.(machine.Image); ok {
			if value, ok := image.Constant(address-t.shift(part), size); ok {
				return value, true
			}
		}
	}
	return 0, false
}

// Static implements machine.Image.
func (t *Table) Static(address uint64) (name string, start uint64) {
	for part := range t.parts {
		if image, ok := part.table.(machine.Image); ok {
			if name, start := image.Static(address - t.shift(part)); name != "" {
				return name, start + t.shift(part)
			}
		}
	}
	return "", 0
}
