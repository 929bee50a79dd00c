package bundle

import (
	"archive/zip"
	"fmt"
	"io"
)

// A Member is one file of a pack.
type Member struct {
	// Path is its name in the zip file, and From that of the file that it was made from.
	Path string `json:"path"`
	From string `json:"from"`
	// Kind is "input", "excerpt", "whole" or "source".
	Kind string `json:"kind"`
	// Size is how many bytes it takes in the zip file.
	Size int64 `json:"size"`
}

// largestDeflated bounds what a reader must unpack into memory. A larger file is stored as it is, and read by ranges.
const largestDeflated = 256 << 20

// Write writes the settled pack as a zip file. The same files give the same bytes.
func (b *Bundle) Write(w io.Writer) ([]Member, error) {
	archive := zip.NewWriter(w)
	headers := make([]*zip.FileHeader, len(b.members))
	for i, m := range b.members {
		const january1980 = 1<<5 | 1
		headers[i] = &zip.FileHeader{Name: m.Path, Method: zip.Deflate, ModifiedDate: january1980} //nolint:staticcheck // Modified would add a field to each header.
		if m.content.Size > largestDeflated {
			headers[i].Method = zip.Store
		}
		to, err := archive.CreateHeader(headers[i])
		if err != nil {
			return nil, err
		}
		if _, err := io.CopyN(to, io.NewSectionReader(m.content, 0, m.content.Size), m.content.Size); err != nil {
			return nil, fmt.Errorf("packing %s: %w", m.From, err)
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	var members []Member
	for i, m := range b.members[1:] {
		m.Size = int64(headers[i+1].CompressedSize64)
		members = append(members, m.Member)
	}
	return members, nil
}
