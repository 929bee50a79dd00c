package macho

import (
	"github.com/symdrop/symdrop/symtab/internal/variables"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Variables implements machine.Inspector.
func (t *table) Variables(stack []machine.Frame, process machine.Process) ([][]machine.Variable, error) {
	if len(stack) == 0 || t.image.arch() != stack[0].Registers.Arch.Name {
		return nil, nil
	}
	return variables.Read(t.Table, stack, process)
}

// Constant implements machine.Image. The __TEXT segment holds string literals as well as code.
func (t *table) Constant(address uint64, size int) (uint64, bool) {
	if t.readOnly == nil {
		t.readOnly = &variables.ReadOnly{File: t.image.file}
		for _, s := range t.image.sections {
			if s.segment == "__TEXT" && s.inFile {
				t.readOnly.Sections = append(t.readOnly.Sections, s.Segment)
			}
		}
	}
	return t.readOnly.Constant(address, size)
}

// Static implements machine.Image. A Mach-O symbol has no size, so none is known to hold an address.
func (*table) Static(uint64) (name string, start uint64) { return "", 0 }
