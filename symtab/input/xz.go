package input

import (
	"bufio"
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

const xzMagic, xzHeaderSize = "\xfd7zXZ\x00", 12

// unwrapXZ checks the window of the first block, since the library takes whatever a block asks for.
func (f File) unwrapXZ(r io.Reader) (io.Reader, error) {
	const hasSizes, lzma2 = 0xc0, "\x21\x01"
	var header [32]byte
	_, _ = f.ReadAt(header[:], xzHeaderSize) // A failure shows again when the content is read.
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

// statedXZSize returns the least that an xz file unpacks to, by the index that ends each of its streams.
// It is 0 for any other file. Unpacking xz is slow, so this is the only quick way to refuse a large one.
func (f File) statedXZSize() (size int64) {
	const mostStreams = 1 << 14
	var magic [len(xzMagic)]byte
	if _, _ = f.ReadAt(magic[:], 0); string(magic[:]) != xzMagic { // What cannot be read matches nothing.
		return 0
	}
	for end, streams := f.Size, 0; end > 0 && streams < mostStreams; streams++ {
		start, unpacked := f.xzStreamBefore(end)
		end, size = start, size+unpacked
	}
	return size
}

// xzStreamBefore returns the start and the unpacked size of the stream or the padding that ends at an offset.
// Both are 0 if neither does.
func (f File) xzStreamBefore(end int64) (start, size int64) {
	// Every part of a stream is padded to a multiple of alignment. No sum of sizes up to largest can overflow.
	const alignment, largest = 4, 1 << 40
	var footer [12]byte
	footerAt := end - int64(len(footer))
	if n, _ := f.ReadAt(footer[:], max(footerAt, 0)); n < len(footer) {
		return 0, 0
	} else if binary.LittleEndian.Uint32(footer[8:]) == 0 {
		return end - alignment, 0
	}
	indexAt := footerAt - alignment*(int64(binary.LittleEndian.Uint32(footer[4:]))+1)
	if string(footer[10:]) != "YZ" || indexAt < xzHeaderSize {
		return 0, 0
	}
	// The index is a zero, the number of blocks, and each block's stored and unpacked size.
	index := bufio.NewReader(io.NewSectionReader(f, indexAt+1, footerAt-indexAt-1))
	start = indexAt - xzHeaderSize
	for blocks, _ := binary.ReadUvarint(index); blocks > 0 && size < largest; blocks-- {
		stored, _ := binary.ReadUvarint(index)
		unpacked, err := binary.ReadUvarint(index)
		if start -= int64(min(stored, largest)+alignment-1) &^ (alignment - 1); err != nil || start < 0 {
			return 0, 0
		}
		size += int64(min(unpacked, largest))
	}
	return start, size
}
