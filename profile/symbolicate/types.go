package symbolicate

import (
	"github.com/symdrop/symdrop/profile/internal/analyze"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/locate"
)

// The stages' own types, by the names that programs use. Each is documented where it is declared.
type (
	// A Source is a file and how the user gave it.
	Source = catalog.Source
	// A FileReport says what a file turned out to be.
	FileReport = catalog.FileReport
	// A FileKind is the verdict on one file.
	FileKind = catalog.FileKind
	// Progress says how far one stage has come.
	Progress = catalog.Progress

	// A Need is a file that a host could fetch for a module.
	Need = locate.Need
	// A Job is one lookup in one symbol file, which another thread can run.
	Job = locate.Job

	// An Inspection says what one file is and what it holds.
	Inspection = analyze.Inspection
	// A ModuleReport is a module and what became of it.
	ModuleReport = analyze.ModuleReport
	// TopOptions choose what Top ranks.
	TopOptions = analyze.TopOptions
	// A Filter chooses samples by thread, process and time.
	Filter = analyze.Filter
	// A Pattern is a regular expression that the host has compiled.
	Pattern = analyze.Pattern
	// CompareOptions choose what Compare ranks.
	CompareOptions = analyze.CompareOptions
	// A Comparison is what changed since a base.
	Comparison = analyze.Comparison
	// A Change is a row in both profiles.
	Change = analyze.Change
	// A Regression is the verdict of CheckRegression.
	Regression = analyze.Regression
	// A Ranking is a profile's weight by rows.
	Ranking = analyze.Ranking
	// A Row is one function, line, module, group or label.
	Row = analyze.Row
	// Names is a list of function names.
	Names = analyze.Names
	// An Address is a 64-bit address. In JSON it is a hex string.
	Address = analyze.Address
	// A Place is what lies at one address.
	Place = analyze.Place
	// A Frame is one function of an inline chain, as it is shown.
	Frame = analyze.Frame
	// A Query picks symbols.
	Query = analyze.Query
	// A Symbol is a module, function or label.
	Symbol = analyze.Symbol
)

// The verdicts on a file.
const (
	KindProfile = catalog.KindProfile
	KindSymbols = catalog.KindSymbols
	KindArchive = catalog.KindArchive
	KindUnknown = catalog.KindUnknown
	KindSkipped = catalog.KindSkipped
	KindFailed  = catalog.KindFailed
)
