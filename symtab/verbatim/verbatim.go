// Package verbatim describes what a binary records, before any choice among its names or cleaning of its
// paths. It serves programs that must print what another tool would. Others want [symtab.Table].
package verbatim

// A Table is a symtab.Table that can tell what its file records.
type Table interface {
	Verbatim() File
}

// A File is what one binary records.
type File struct {
	// Calls returns the inline chain at a link-time address, innermost first. It keeps each unit that it
	// decodes, so it suits addresses that come one at a time. It is nil for a file with no DWARF.
	Calls func(addr uint64) ([]Call, error)
	// Sections and Symbols are in the file's order, and are set for ELF only. The symbols are those of
	// .symtab, or else of .dynsym.
	Sections []Section
	Symbols  func() []Symbol
}

// A Call is a function or an inlined call, and the place in it. Unknown parts are zero.
type Call struct {
	// Function is nil where there is a line but no function. One entry always has the same pointer.
	Function                    *Function
	File                        Path
	Line, Column, Discriminator uint32
}

// A Function is a DWARF subprogram or inlined subroutine.
type Function struct {
	Name, LinkageName string
	// Language is a DW_LANG number.
	Language uint64
	// Start begins the first of its ranges. It is also its DW_AT_low_pc if HasLowPC.
	Start    uint64
	HasLowPC bool
	// File and Line are where it is declared.
	File Path
	Line uint32
}

// A Path is a file of a line table, in the parts that tools join in different ways.
type Path struct {
	CompilationDirectory, Directory, Name string
	// InFirstDirectory is set for directory number 0, which in DWARF 5 repeats the compilation directory.
	InFirstDirectory bool
}

// A Section is an ELF section header.
type Section struct {
	Name          string
	Address, Size uint64
	Allocated     bool
}

// A Symbol is an entry of an ELF symbol table.
type Symbol struct {
	Name          string
	Address, Size uint64
	// Section is a position in File.Sections, or 0 for an undefined or absolute symbol.
	Section uint16
	// Type is an STT number.
	Type          uint8
	Local, Hidden bool
}
