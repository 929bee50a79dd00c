package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	maxStreamed = 4 << 30
	readAhead   = 256 << 10
	// maxWindow bounds what a decoder sets aside on a header's word alone. No level of zstd or xz needs more.
	maxWindow = 128 << 20
)

var errWindow = fmt.Errorf("its compression window is %w of 128 MiB, so unpack it first", ErrLimit)

type unwrapper func(io.Reader) (io.Reader, error)

// unwrapper returns nil for a file that is not compressed.
func (f File) unwrapper() unwrapper {
	var magic [10]byte
	n, _ := f.ReadAt(magic[:], 0) // A failure shows again when the content is read.
	switch head := magic[:n]; {
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		return func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return func(r io.Reader) (io.Reader, error) { return Zstd(r, maxStreamed) }
	case bytes.HasPrefix(head, []byte(xzMagic)):
		return f.unwrapXZ
	case isBzip2(head):
		return func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }
	}
	return nil
}

// isBzip2 also wants the mark of a block, or of an empty stream's end, since a text may start with "BZh".
func isBzip2(head []byte) bool {
	return len(head) == 10 && string(head[:3]) == "BZh" && (string(head[4:]) == "1AY&SY" || string(head[4:]) == "\x17rE8P\x90")
}

// Zstd returns the content of a zstd stream that should unpack to at most size bytes. Reading fails
// if the stream asks for a window out of proportion to that, or above 128 MiB. It needs no Close.
func Zstd(r io.Reader, size uint64) (io.Reader, error) {
	// A writer that does not know the size beforehand asks for up to this much at the usual levels.
	const usualWindow = 8 << 20
	window := max(2*min(size, maxWindow/2), usualWindow)
	// With one worker the decoder starts no goroutine.
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
}

// Compressed reports whether the file has a gzip, zstd, xz or bzip2 wrapper.
func (f File) Compressed() bool { return f.unwrapper() != nil }

// Stream returns the content from its start, less any compression wrapper. Reading fails past 4 GiB,
// or where CheckExpansion does. Each call starts anew, so a reader may make several passes.
func (f File) Stream() io.Reader {
	return &guardedStream{stream: f.open(maxStreamed, readAhead), file: f}
}

func (f File) open(limit, buffer int64) *stream {
	s := &stream{stored: io.NewSectionReader(f, 0, f.Size), limit: limit}
	s.buffered = bufio.NewReaderSize(s.stored, int(min(buffer, f.Size)))
	s.content = s.buffered
	if unwrap := f.unwrapper(); unwrap != nil {
		s.compressed = true
		switch s.content, s.err = unwrap(s.content); {
		case errors.Is(s.err, io.EOF), errors.Is(s.err, io.ErrUnexpectedEOF):
			s.err = cutError(0)
		case s.err != nil && !errors.Is(s.err, ErrLimit):
			s.err = fmt.Errorf("the compressed header is damaged: %w", s.err)
		}
	}
	return s
}

// ErrLimit is wrapped by every refusal of input that is past a documented limit.
var ErrLimit = errors.New("over the limit")

func tooLarge(limit int64) error {
	return fmt.Errorf("the content is %w of %d GiB unpacked", ErrLimit, limit>>30)
}

// A cutError is io.ErrUnexpectedEOF in words for the user. It holds how many bytes were unpacked.
type cutError int64

func (e cutError) Error() string {
	return fmt.Sprintf("the compressed data is cut short after %d unpacked bytes", int64(e))
}

func (cutError) Unwrap() error { return io.ErrUnexpectedEOF }

// A stream reads a file's content up to a limit, and keeps its first error.
type stream struct {
	stored      *io.SectionReader
	buffered    *bufio.Reader
	content     io.Reader
	read, limit int64
	compressed  bool
	err         error
}

// consumed returns how much of the stored file the decoder has taken.
func (s *stream) consumed() int64 {
	position, _ := s.stored.Seek(0, io.SeekCurrent) // It cannot fail.
	return position - int64(s.buffered.Buffered())
}

func (s *stream) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.content.Read(p)
	s.read += int64(n)
	switch {
	case s.read > s.limit:
		err = tooLarge(s.limit)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = errWindow
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = cutError(s.read)
	case s.compressed && err != nil && !errors.Is(err, io.EOF):
		err = fmt.Errorf("the compressed data cannot be unpacked past byte %d (%w)", s.read, err)
	}
	s.err = err
	return n, err
}
