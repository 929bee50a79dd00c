package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/symdrop/symdrop/symtab/input"
)

func walkZip(w *Walker, f input.File, visit visitor) error {
	f, err := f.Unpacked()
	if err != nil {
		return err
	}
	// No member's name becomes a path, so one that would escape a folder does no harm.
	archive, err := zip.NewReader(f, f.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("its directory, which is at the end of the file, is lacking or damaged: %w", err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	for _, entry := range archive.File {
		if entry.Mode().IsRegular() {
			if err := visitZipEntry(w, f, entry, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func visitZipEntry(w *Walker, f input.File, entry *zip.File, visit visitor) error {
	const encrypted = 1
	size := int64(entry.UncompressedSize64)
	if entry.Flags&encrypted != 0 {
		return fmt.Errorf("%s is encrypted, so unpack the archive first", entry.Name)
	}
	if entry.Method == zip.Store {
		offset, err := entry.DataOffset()
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
		return visit(entry.Name, size, io.NewSectionReader(f, offset, size))
	}
	m := &member{size: size, open: func() (io.Reader, error) {
		if entry.Method != zip.Deflate {
			return nil, fmt.Errorf("it is packed by zip method %d, and only deflate is read, so unpack the archive first", entry.Method)
		}
		return entry.Open()
	}}
	m.refusal = input.CheckExpansion(min(entry.CompressedSize64, uint64(f.Size)), entry.UncompressedSize64)
	defer w.visited(m, false)
	return visit(entry.Name, size, m)
}
