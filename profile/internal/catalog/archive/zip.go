package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/symdrop/symdrop/symtab/input"
)

// ErrEncrypted is wrapped by the error for an archive that has encrypted members. Its other members are visited.
var ErrEncrypted = errors.New("it is encrypted")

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
	var locked []string
	for _, entry := range archive.File {
		const encrypted = 1
		// The format prescribes slashes, but Windows PowerShell and older .NET write backslashes.
		switch entry.Name = strings.ReplaceAll(entry.Name, `\`, "/"); {
		case !entry.Mode().IsRegular():
		case entry.Flags&encrypted != 0:
			locked = append(locked, entry.Name)
		default:
			if err := visitZipEntry(w, f, entry, visit); err != nil {
				return err
			}
		}
	}
	if len(locked) > 1 {
		return fmt.Errorf("%w, so %s and %d more of its files cannot be read", ErrEncrypted, locked[0], len(locked)-1)
	} else if len(locked) == 1 {
		return fmt.Errorf("%w, so %s cannot be read", ErrEncrypted, locked[0])
	}
	return nil
}

func visitZipEntry(w *Walker, f input.File, entry *zip.File, visit visitor) error {
	size := int64(entry.UncompressedSize64)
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
