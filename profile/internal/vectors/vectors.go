// Package vectors names the helpers that 32-bit ARM Linux maps into every process. No file holds
// them: their addresses are part of the kernel's interface.
package vectors

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/live"
	"github.com/symdrop/symdrop/symtab"
)

// Name is what a memory map calls the page.
const Name = "[vectors]"

// Attach gives the page's module its symbols. Its frames must be process addresses.
func Attach(m *profile.Module) {
	m.NoFile = "The kernel's helper page has fixed addresses."
	m.Live = &profile.LiveSymbols{Listed: true, Functions: []symtab.Symbol{
		{Name: "__kernel_cmpxchg64", Start: 0xffff0f60, Size: 0x40, Kind: symtab.Public},
		{Name: "__kernel_dmb", Start: 0xffff0fa0, Size: 0x20, Kind: symtab.Public},
		{Name: "__kernel_cmpxchg", Start: 0xffff0fc0, Size: 0x20, Kind: symtab.Public},
		{Name: "__kernel_get_tls", Start: 0xffff0fe0, Size: 0x1c, Kind: symtab.Public},
		{Name: "__kernel_helper_version", Start: 0xffff0ffc, Size: 4, Kind: symtab.Public},
	}}
	live.SetDeprecatedFields(m)
}
