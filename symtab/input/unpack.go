package input

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

const (
	maxStreamed = 4 << 30
	// maxInMemory leaves room to work in a WebAssembly heap, which ends near 3.9 GiB.
	maxInMemory = 1 << 30
	readAhead   = 256 << 10
	// maxWindow bounds what a decoder sets aside on a header's word alone. No level of zstd or xz needs more.
	maxWindow = 128 << 20
)

var errWindow = fmt.Errorf("its compression window is %w of 128 MiB, so unpack it first", ErrLimit)

type unwrapper func(io.Reader) (io.Reader, error)

// unwrapper returns nil for a file that is not compressed.
func (f File) unwrapper() unwrapper {
	var magic [6]byte
	n, _ := f.ReadAt(magic[:], 0) // A failure shows again when the content is read.
	switch head := magic[:n]; {
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		return func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return func(r io.Reader) (io.Reader, error) { return Zstd(r, maxStreamed) }
	case bytes.HasPrefix(head, []byte("\xfd7zXZ\x00")):
		return f.unwrapXZ
	}
	return nil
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

// unwrapXZ checks the window of the first block, since the library takes whatever a block asks for.
func (f File) unwrapXZ(r io.Reader) (io.Reader, error) {
	const streamHeaderSize, hasSizes, lzma2 = 12, 0xc0, "\x21\x01"
	var header [32]byte
	_, _ = f.ReadAt(header[:], streamHeaderSize) // A failure shows again when the content is read.
	filter := header[2:]
	for range bits.OnesCount8(header[1] & hasSizes) {
		_, n := binary.Uvarint(filter)
		filter = filter[max(n, 0):]
	}
	if window, err := lzma.DecodeDictCap(filter[2]); err == nil && string(filter[:2]) == lzma2 && window > maxWindow {
		return nil, errWindow
	}
	return xz.NewReader(r)
}

// Compressed reports whether the file has a gzip, zstd or xz wrapper.
func (f File) Compressed() bool { return f.unwrapper() != nil }

// Stream returns the content from its start, less any gzip, zstd or xz wrapper.
// Reading fails past 4 GiB. Each call starts anew, so a reader may make several passes.
func (f File) Stream() io.Reader {
	return f.stream(maxStreamed, readAhead)
}

func (f File) stream(limit, buffer int64) io.Reader {
	var r io.Reader = bufio.NewReaderSize(io.NewSectionReader(f, 0, f.Size), int(min(buffer, f.Size)))
	if unwrap := f.unwrapper(); unwrap != nil {
		unwrapped, err := unwrap(r)
		if errors.Is(err, ErrLimit) {
			return &limitedReader{err: err}
		} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return &limitedReader{err: cutError(0)}
		} else if err != nil {
			return &limitedReader{err: fmt.Errorf("the compressed header is damaged: %w", err)}
		}
		return &limitedReader{r: unwrapped, limit: limit, compressed: true}
	}
	return &limitedReader{r: r, limit: limit}
}

// Unpacked returns a File whose ranges are those of the content: f itself, or for a compressed file
// a copy in memory of at most 1 GiB. With an error it holds what came before the damage.
func (f File) Unpacked() (File, error) {
	if !f.Compressed() {
		return f, nil
	}
	data, err := io.ReadAll(f.stream(maxInMemory, readAhead))
	return Bytes(f.Name, data), err
}

// ErrLimit is wrapped by every refusal of input that is past a documented limit.
var ErrLimit = errors.New("over the limit")

// A cutError is io.ErrUnexpectedEOF in words for the user. It holds how many bytes were unpacked.
type cutError int64

func (e cutError) Error() string {
	return fmt.Sprintf("the compressed data is cut short after %d unpacked bytes", int64(e))
}

func (cutError) Unwrap() error { return io.ErrUnexpectedEOF }

type limitedReader struct {
	r           io.Reader
	read, limit int64
	compressed  bool
	err         error
}

func (l *limitedReader) Read(p []byte) (int, error) {
	if l.err != nil {
		return 0, l.err
	}
	n, err := l.r.Read(p)
	l.read += int64(n)
	switch {
	case l.read > l.limit:
		err = fmt.Errorf("the content is %w of %d GiB unpacked", ErrLimit, l.limit>>30)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = errWindow
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = cutError(l.read)
	case l.compressed && err != nil && !errors.Is(err, io.EOF):
		err = fmt.Errorf("the compressed data cannot be unpacked past byte %d (%w)", l.read, err)
	}
	l.err = err
	return n, err
}
