package live

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// SetDeprecatedFields fills in Module.Place for the programs that still call it. Live must be set.
func SetDeprecatedFields(module *profile.Module) {
	own := *module
	module.Place = func(files []symtab.Table, note func(string)) symtab.Table { return Table(own, files, note) }
}
