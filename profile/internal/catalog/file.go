package catalog

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// A Source is a file and how the user gave it.
type Source struct {
	input.File
	// InFolder marks a file that came with its folder: if it is unknown, that is no error.
	InFolder bool
	// SymbolsOnly keeps the file from being taken as a profile.
	SymbolsOnly bool
	// Module assigns the file to the module with this name or path.
	Module string
	// Fallback is above 0 for a file from a search path. Of several builds that share a name,
	// the one with the lowest Fallback is used.
	Fallback int
}

// A FileKind is the verdict on one file.
type FileKind string

// The verdicts.
const (
	KindProfile FileKind = "profile"
	KindSymbols FileKind = "symbols"
	// KindArchive is a file whose members follow it in the list.
	KindArchive FileKind = "archive"
	// KindUnknown is in no known format. It may be source code.
	KindUnknown FileKind = "unknown"
	// KindSkipped is an earlier output in a folder, or a profile where only symbols were wanted.
	KindSkipped FileKind = "skipped"
	// KindFailed is damaged, cut, unreadable or past a limit.
	KindFailed FileKind = "failed"
)

// A FileReport says what a file turned out to be.
type FileReport struct {
	// Name is the file's own, with a number added if an earlier file had it.
	Name     string   `json:"name"`
	Size     int64    `json:"size"`
	InFolder bool     `json:"inFolder"`
	Kind     FileKind `json:"kind"`
	Format   string   `json:"format"`
	// Message says what is wrong and what to do. It does not repeat Name.
	Message string `json:"message,omitempty"`
	// Companion marks a symbol file that can serve without being a module's own, as a .dwo file or a memory map does.
	Companion bool `json:"companion,omitzero"`
	// Settings are those that bear on this file.
	Settings []input.Setting `json:"settings,omitempty"`
}

// A File is a Source that has been identified.
type File struct {
	FileReport
	Source Source
	// Objects are those of a symbol file.
	Objects []*Object
	// IsExcerpt is set for a part of a symbol file, which knows only the functions that its pack needs.
	IsExcerpt bool
	// FoundAt is the path at which the host, or the maker of its pack, found the file. It is empty for a file of the user's.
	FoundAt string
	pack    *packFolder
	// onlyFor names the profiles that the file serves. It is nil if it may serve any.
	onlyFor []string

	// reader is set for a profile, and profile once it has been read.
	reader   *profile.Format
	isSparse bool
	profile  *profile.Profile
	fault    error
	// namesakes counts the later files that had this one's name.
	namesakes int
}
