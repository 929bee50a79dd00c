// Package gecko reads the profiles of Firefox, B2G and samply, and writes the formats that
// their viewers open.
//
// Keys may come in any order, and the version may come last, so reading has two steps: the JSON is
// streamed into a document of number columns, the same for every version, and the document is then
// imported into the model.
package gecko

import "github.com/symdrop/symdrop/profile"

// Format reads raw and processed profiles, and the wrapper that adds a table of names to either.
var Format = profile.Format{Name: "Gecko profile", Sniff: sniff, Read: read}

// TextFormat reads the line-tagged text that came before the JSON.
var TextFormat = profile.Format{Name: "Gecko text profile", Sniff: sniffText, Read: readText}

// Firefox writes a processed profile for profiler.firefox.com. The viewer upgrades old versions and
// refuses new ones, so this is version 49, which has inline frames and is what samply long wrote.
var Firefox = profile.Export{
	Name:       "firefox",
	Extensions: []string{".json.gz", ".json"},
	MediaType:  "application/json",
	Write:      writeFirefox,
}

// Syms writes a raw profile unchanged beside a table of names, as B2G's profile-symbolicate.py did.
var Syms = profile.Export{
	Name:       "syms",
	Extensions: []string{".syms"},
	MediaType:  "application/json",
	Applies:    isWholeRaw,
	Write:      writeSyms,
}
