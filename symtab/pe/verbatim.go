package pe

import (
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/verbatim"
)

// Verbatim implements verbatim.Table.
func (t *table) Verbatim() verbatim.File { return dwarf.Verbatim(t.Table) }
