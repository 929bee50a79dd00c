package profile

import (
	"io"

	"github.com/symdrop/symdrop/symtab/input"
)

// A Format is one kind of profile that can be read.
type Format struct {
	// Name is what messages call such a file, as in "Gecko profile".
	Name string
	// Sniff reports whether a file is of this format.
	Sniff func(input.Head) bool
	// Read reads a whole profile. After damage it returns what came before, with a warning,
	// and an error only when nothing could be kept. Both say where the file broke; the caller
	// adds the file's name and format.
	Read func(input.File, input.Settings) (*Profile, error)
	// Settings lists the keys that Read looks for.
	Settings []input.Setting
}

// An Export is one kind of file that a resolved profile can be written as.
type Export struct {
	// Name is the value of --format.
	Name string
	// Extensions select the export by an output file's name. The first is for new names.
	Extensions []string
	MediaType  string
	// Applies reports whether a profile can be written so. Nil means that all can.
	Applies func(*Profile) bool
	// Write gives the same bytes for the same profile. The caller buffers w, and compresses
	// when the output's name ends in .gz. Formats that hold one metric write DefaultMetric.
	Write func(w io.Writer, p *Profile) error
}
