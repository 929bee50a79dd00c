package input

import (
	"bytes"
	"errors"
	"io"
)

const (
	// maxInMemory leaves room to work in a WebAssembly heap, which ends near 3.9 GiB.
	maxInMemory = 1 << 30
	// maxUnmeasured is the most that is held of a file before it is known to fit.
	maxUnmeasured = 256 << 20
	pageSize      = 64 << 10
)

// Unpacked returns a File whose ranges are those of the content: f itself, or for a compressed file
// a copy in memory of at most 1 GiB. With damage it holds what came before it, and past the limit nothing.
//
// CheckExpansion does not apply, since a core or an image may be nearly all zeros, and those take no memory here.
func (f File) Unpacked() (File, error) {
	if !f.Compressed() {
		return f, nil
	}
	if f.statedXZSize() > maxInMemory {
		return Bytes(f.Name, nil), tooLarge(maxInMemory)
	}
	var content pages
	var held int64
	source, measured := f.open(maxInMemory, readAhead), false
	zeros, page := make([]byte, pageSize), make([]byte, pageSize)
	for source.err == nil {
		if !measured && (held > maxUnmeasured || source.unusual(held)) {
			measured = true
			source.err = f.open(maxInMemory, readAhead).measure(func(_, _ uint64) error { return nil })
		}
		n, _ := io.ReadFull(source, page) // The source keeps its error.
		if bytes.Equal(page[:n], zeros) {
			content = append(content, zeros)
		} else {
			content, held, page = append(content, page[:n]), held+int64(n), make([]byte, pageSize)
		}
	}
	switch unpacked := (File{Name: f.Name, Size: source.read, ReaderAt: content}); {
	case errors.Is(source.err, ErrLimit):
		return Bytes(f.Name, nil), source.err
	case errors.Is(source.err, io.EOF):
		return unpacked, nil
	default:
		return unpacked, source.err
	}
}

// pages is content in pieces of pageSize bytes, of which the last may be shorter.
type pages [][]byte

func (content pages) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errors.New("the offset is negative")
	}
	for n < len(p) {
		number, within := offset/pageSize, int(offset%pageSize)
		if number >= int64(len(content)) || within >= len(content[number]) {
			return n, io.EOF
		}
		copied := copy(p[n:], content[number][within:])
		n, offset = n+copied, offset+int64(copied)
	}
	return n, nil
}
