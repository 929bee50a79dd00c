package profile

import "github.com/symdrop/symdrop/symtab"

// A Module is one build of one executable or library, however many processes mapped it.
type Module struct {
	// Name has no directory. Path is as recorded, and DebugName is a PDB's name or, for a script,
	// the end of its path that a source map's path must share.
	Name, Path, DebugName string
	// Arch is spelled as by symtab.Arch, or empty when unknown.
	Arch string
	ID   symtab.ID
	// Start, End and Offset are those of the module's first mapping of code, where known.
	Start, End, Offset uint64
	// Group sorts modules for totals, as in "generated code". It is usually empty.
	Group string

	// Unnamed is set when Name tells nothing of the file, as for a bare list of addresses.
	// Such a module takes the user's symbol files if they are all of one build.
	Unnamed bool
	// NoFile says why no symbol file is looked for: the code is generated, or the user left it out.
	NoFile string
	// Files are base names of symbol files that the profile itself asks for.
	Files []string
	// MaybeOffsets is set when the producer is known to store file offsets as relative addresses.
	MaybeOffsets bool
	// Live is set when the recording itself says where the module's symbols lay in the process.
	// The module's frames are then process addresses.
	Live *LiveSymbols
	// Place gets the tables of the module's files, richest first and perhaps none, and returns
	// one that takes process addresses, or nil. It is set when Live is.
	//
	// Deprecated: Resolve the profile with a symbolicate.Session, which works from Live.
	Place func(tables []symtab.Table, note func(message string)) symtab.Table

	// Report is filled in by resolving.
	Report Report
}

// LacksSymbols reports whether a resolved module has samples, could have a symbol file, and has none
// that may be used.
func (m Module) LacksSymbols() bool {
	return m.Report.Samples != 0 && m.NoFile == "" && m.Report.Status != Matched && m.Report.Status != Guessed
}

// LiveSymbols is what a running process said of one module: either its symbols, or anchors by which
// to place the symbols of its files. All addresses are the process's.
type LiveSymbols struct {
	// Listed is set when Functions and Labels name the code, so that no file is needed.
	Listed            bool
	Functions, Labels []symtab.Symbol
	// Notes tell the user what was left out of those lists.
	Notes []string

	// Anchors has the address that the dynamic linker gave for each name asked of it, or 0 if it had none.
	Anchors map[string]uint64
	// Slide is the load bias that the process declared. It serves when no anchor applies.
	Slide uint64
	// WordMask cuts a sum of addresses to the process's word size.
	WordMask uint64
}

// A Status says how a module's symbol files were chosen.
type Status string

// The ways in which matching ends.
const (
	// Matched is by id or checksum, or a module that needs no file.
	Matched Status = "matched"
	// Guessed is by name, since one side has no id.
	Guessed Status = "guessed"
	// Mismatch means that a file of that name has another id, or contradicts the recording. It is not used.
	Mismatch Status = "mismatch"
	// Ambiguous means that several builds share the name and no id decides. None is used.
	Ambiguous Status = "ambiguous"
	// Missing means that no file fits.
	Missing Status = "missing"
)

// A Report says what became of one module.
type Report struct {
	Status Status `json:"status"`
	// Files are the files used, richest first.
	Files []string `json:"files"`
	// Rejected are the files of that name that were not used.
	Rejected []Rejected `json:"rejected"`
	// Samples is the weight, in the default metric, of the samples with a frame in the module.
	Samples int64 `json:"samples"`
	// Unnamed is the part of Samples with an unknown frame in the module.
	Unnamed int64 `json:"unnamed"`
	// NeedsDebugFile is set when only a stripped binary or another input's pack is used, and that leaves samples unnamed.
	NeedsDebugFile bool `json:"needsDebugFile,omitzero"`
	// Hint says why, and what to do next. It is empty when nothing is to be done.
	Hint string `json:"hint"`
	// Notes are inferences, damage and absent companion files.
	Notes []string `json:"notes"`
	// Fetch is a shell command that fetches the missing file, where one is known.
	Fetch string `json:"fetch"`
}

// Rejected is a file that was not used, and its id.
type Rejected struct {
	File string `json:"file"`
	ID   string `json:"id"`
}

// A Space is an address space: a process, the kernel, or a namespace of keys.
type Space struct {
	// Name is empty for a process; see symtab.Run.
	Name string
	// PID is 0 when unknown.
	PID int
	// Mappings are in the order of the recording: a later one replaces what it overlaps.
	Mappings []Mapping
}

// A Mapping is a range of a Space. Module is 0 for anonymous memory.
type Mapping struct {
	symtab.Mapping
	Module ModuleID
	// Kind is the kind of address - Start + Offset; or ProcessAddress, to take the address as it is.
	Kind AddressKind
}

// Frame returns the frame for an address that m holds.
func (m Mapping) Frame(space SpaceID, address uint64) Frame {
	if m.Module == 0 || m.Kind == ProcessAddress {
		return Frame{Kind: ProcessAddress, Address: address, Module: m.Module, Space: space}
	}
	return Frame{Kind: m.Kind, Address: address - m.Start + m.Offset, Module: m.Module}
}
