// Package speedscope reads and writes speedscope's own file format, which py-spy, rbspy and
// dotnet-trace also write.
package speedscope

import "github.com/symdrop/symdrop/profile"

const schemaURL = "https://www.speedscope.app/file-format-schema.json"

// Format reads sampled and evented profiles. Each profile of a file is a thread.
var Format = profile.Format{Name: "speedscope profile", Sniff: sniff, Read: read}

// Export writes the default metric, as one sampled profile for each thread.
var Export = profile.Export{
	Name:       "speedscope",
	Extensions: []string{".speedscope.json"},
	MediaType:  "application/json",
	Write:      write,
}
