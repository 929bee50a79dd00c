package symtab

import (
	"iter"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A Format is one kind of symbol file.
type Format struct {
	// Name is what messages call such a file, as in "ELF file".
	Name string
	// Sniff reports whether a file is of this format.
	Sniff func(input.Head) bool
	// Read returns the objects in a file: several for a universal binary. It reads only headers,
	// since it runs on every file of a dropped tree. Errors say where the file broke; the
	// caller adds the file's name and format.
	Read func(input.File) ([]*Object, error)
	// Settings lists the keys that its objects look for in Run.Settings.
	Settings []input.Setting
}

// An Object is the part of a file that describes one module, or one run.
type Object struct {
	// Names are the module names that the object may stand for, best first: the file's name less
	// the format's suffixes, a soname, and so on. They hold no directory.
	Names []string
	// Arch is x86, x86_64, arm, arm64, wasm32 and so on, or empty when unknown. See Arch.
	Arch string
	IDs  []ID
	// Link names the debug file that a stripped binary was split from.
	Link   DebugLink
	Detail Detail
	// Script is set for a script or its source map. Their Detail is Companion, as they serve no compiled module.
	Script ScriptFile
	// Open returns the object's table. It is nil for an object that only attaches.
	Open func(Companions) (Table, error)
	// Attach is set for a source that is tied to one run and not to one build, such as a JIT map.
	// It returns nothing for an address space that the source does not describe.
	Attach func(Run) ([]Placement, error)
	// PID is set for a source that attaches to that process alone. Where a process has such a source,
	// those of other processes are not asked.
	PID int
	// Describe adds what is particular to the format to a file's description. It may be nil.
	Describe func() (Description, error)

	// File and Format are filled in by the caller of Format.Read.
	File   input.File
	Format string
}

// A DebugLink is the name and CRC-32 of a separate debug file.
type DebugLink struct {
	Name string
	CRC  uint32
}

// Detail ranks the files of one module: the richest is asked first.
type Detail uint8

// The levels of detail, poorest first.
const (
	// Companion files serve another file and never a module alone: a .dwo or a dwz file.
	Companion Detail = iota
	// Exports is a stripped binary: its layout, and at most the exported names.
	Exports
	// Functions names local functions too.
	Functions
	// Lines adds files, lines and inlined calls.
	Lines
)

// Companions lets a table reach the other files that it needs.
type Companions interface {
	// Find returns the objects with this id or, if id is zero, those whose file has the
	// last element of name as its base name.
	Find(name string, id ID) []*Object
	// Note tells the user what lessens the table's answers and what to do about it,
	// such as which companion file to add. Repeats are dropped.
	Note(message string)
}

// A Run is what a source that attaches is told about one address space of a recording.
type Run struct {
	// Space is the space's name: empty for a process, KernelSpace, or the name of a key space.
	Space string
	// PID is 0 when unknown.
	PID int
	// Mappings are those that the recording holds, then those that other sources placed
	// without a table.
	Mappings []Mapping
	// Addresses are the distinct addresses that no module of the recording explains, ascending.
	Addresses []uint64
	// Until is when the last sample was taken, in nanoseconds of CLOCK_MONOTONIC. It is 0 if the samples are not on that clock.
	Until uint64
	// Peers are all the objects that are asked about this space, this one included.
	Peers    []*Object
	Settings input.Settings
	// Note tells the user of an inference or a doubt.
	Note func(message string)
}

// KernelSpace is the name of the kernel's address space.
const KernelSpace = "kernel"

// A Mapping is a range of an address space. Path is empty for anonymous memory.
type Mapping struct {
	Start, End, Offset uint64
	Path               string
	// Perms is as in /proc/PID/maps, such as "r-xp", or empty when unknown.
	Perms string
	// Listed is set for a line of a memory map file, and clear for an event in a recording.
	Listed bool
}

// A Placement says what a range of an address space holds.
type Placement struct {
	// Mapping.Path names the module.
	Mapping
	// Table takes the space's own addresses. When it is nil the range maps a file from Offset,
	// and that file is matched like any other module; with no Path either, it only informs peers.
	Table Table
	// Rank orders placements that overlap: the highest that knows an address names it.
	Rank int
	// Certain is set when the source is known to belong to this run, and not only assumed to.
	Certain bool
}

// A Description is what a file holds, in a form that every host can print.
type Description struct {
	Facts    []Fact
	Listings []Listing
}

// A Fact is one named value. Value is a string, an integer or a bool; addresses are hex strings.
type Fact struct {
	Name  string
	Value any
}

// A Listing is a table of values like those of a Fact. Rows may reuse the slice that it yields.
type Listing struct {
	Name    string
	Columns []string
	Rows    iter.Seq[[]any]
	// OnRequest marks a listing too long to print unless it is asked for.
	OnRequest bool
}

// Arch returns the engine's spelling of an architecture's name. Unknown names stay as they are.
func Arch(name string) string { return machine.Spelling(name) }
