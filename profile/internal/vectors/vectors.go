// Package vectors names the helpers that 32-bit ARM Linux maps into every process. No file holds
// them: their addresses are part of the kernel's interface.
package vectors

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// Name is what a memory map calls the page.
const Name = "[vectors]"

// Attach gives the page's module its symbols. Its frames must be process addresses.
func Attach(m *profile.Module) {
	m.NoFile = "The kernel's helper page has fixed addresses."
	m.Place = func([]symtab.Table, func(string)) symtab.Table { return table() }
}

func table() symtab.Table {
	var b symtab.IndexBuilder
	add := func(address uint64, name string) { b.Add([]byte(name), address, symtab.Unsized, symtab.Public) }
	add(0xffff0f60, "__kernel_cmpxchg64")
	add(0xffff0fa0, "__kernel_dmb")
	add(0xffff0fc0, "__kernel_cmpxchg")
	add(0xffff0fe0, "__kernel_get_tls")
	add(0xffff0ffc, "__kernel_helper_version")
	b.End(0xffff1000)
	return b.Build(symtab.Layout{})
}
