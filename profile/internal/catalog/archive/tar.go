package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

const arMagic = "!<arch>\n"

// walkDeb walks data.tar, the member of a Debian package that holds its files.
func walkDeb(w *Walker, f input.File, visit visitor) error {
	f, err := f.Unpacked()
	if err != nil {
		return err
	}
	var header [60]byte
	for offset := int64(len(arMagic)); ; {
		if n, _ := f.ReadAt(header[:], offset); n < len(header) {
			return fmt.Errorf("it ends at offset %d, before its data.tar", min(offset, f.Size))
		}
		name := strings.TrimRight(string(header[:16]), " /")
		size, err := strconv.ParseInt(strings.TrimSpace(string(header[48:58])), 10, 64)
		if err != nil || size < 0 {
			return fmt.Errorf("the member at offset %d has no valid size", offset)
		}
		offset += int64(len(header))
		switch name {
		case "data.tar", "data.tar.gz", "data.tar.xz", "data.tar.zst", "data.tar.bz2":
			size = min(size, f.Size-offset)
			return walkTar(w, input.File{Name: name, Size: size, ReaderAt: io.NewSectionReader(f, offset, size)}, visit)
		case "data.tar.lzma":
			return fmt.Errorf("%s has a compression that is not read, so unpack the package with dpkg -x", name)
		}
		offset += size + size%2
	}
}

func walkTar(w *Walker, f input.File, visit visitor) error {
	// Plain members are read in place, and the tar reader seeks past them.
	plain := io.NewSectionReader(f, 0, f.Size)
	var stream io.Reader = plain
	position := func() int64 { at, _ := plain.Seek(0, io.SeekCurrent); return at }
	compressed := f.Compressed()
	if compressed {
		counted := &countingReader{Reader: f.Stream()}
		stream, position = counted, func() int64 { return counted.count }
	}
	const block = 512
	var contentEnd int64
	for entries, number := tar.NewReader(stream), 1; ; number++ {
		entry, err := entries.Next()
		offset := position()
		switch {
		case errors.Is(err, io.EOF) && offset < contentEnd+block:
			return fmt.Errorf("the tar data is cut short at offset %d, before its end marker", offset)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return fmt.Errorf("at offset %d of the tar data: %w", offset, err)
		case entry.Typeflag != tar.TypeReg && entry.Typeflag != tar.TypeGNUSparse:
			contentEnd = offset
			continue
		}
		if contentEnd = offset; !isSparse(entry) {
			contentEnd += entry.Size
		}
		if !compressed && !isSparse(entry) {
			err = visit(entry.Name, entry.Size, io.NewSectionReader(f, offset, entry.Size))
		} else {
			m := &member{size: entry.Size, stream: entries, open: func() (io.Reader, error) { return rewind(&f).advance(number) }}
			w.inSequence = append(w.inSequence, tarEntry{m, &f, number})
			err = visit(entry.Name, entry.Size, m)
			w.visited(m, true)
		}
		if err != nil {
			return err
		}
	}
}

// isSparse tells a member whose bytes do not lie in a row, and so cannot be read by offset.
func isSparse(entry *tar.Header) bool {
	return entry.Typeflag == tar.TypeGNUSparse || entry.PAXRecords["GNU.sparse.major"] != "" || entry.PAXRecords["GNU.sparse.size"] != ""
}

type countingReader struct {
	io.Reader
	count int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}
