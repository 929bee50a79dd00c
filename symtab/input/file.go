// Package input is how the engine sees a file: a name, a size and bytes read by ranges.
// Nothing here opens a path, so the same code runs on a disk, in a browser and on an object store.
package input

import (
	"bytes"
	"io"
	"path"
	"strings"
)

// A File is one file that the user gave. Its ReadAt must be safe for concurrent use.
type File struct {
	// Name is the path as the user knows it, with forward slashes.
	Name string
	Size int64
	io.ReaderAt
}

// Bytes returns a File over data.
func Bytes(name string, data []byte) File {
	return File{Name: name, Size: int64(len(data)), ReaderAt: bytes.NewReader(data)}
}

// Base returns the last element of the file's name, less a compression suffix.
func (f File) Base() string {
	base := path.Base(f.Name)
	switch ext := path.Ext(base); strings.ToLower(ext) {
	case ".gz", ".zst", ".xz", ".bz2":
		return strings.TrimSuffix(base, ext)
	}
	return base
}

// Settings are facts that a file cannot hold and the user supplies, such as a load address.
type Settings map[string]string

// A Setting describes one key of Settings that a format understands.
type Setting struct {
	Name string `json:"name"`
	Help string `json:"help"`
}
