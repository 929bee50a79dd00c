package input

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"math/bits"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

const xzMagic = "\xfd7zXZ\x00"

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

// statedXZSize returns the unpacked size that the index at the end of an xz file states, or 0 if there is none.
// Unpacking xz is slow, so this is the only quick way to refuse a large one.
func (f File) statedXZSize() (size int64) {
	var magic [len(xzMagic)]byte
	var footer [12]byte
	footerAt := f.Size - int64(len(footer))
	_, _ = f.ReadAt(magic[:], 0) // What cannot be read matches nothing.
	_, _ = f.ReadAt(footer[:], max(footerAt, 0))
	indexSize := 4 * (int64(binary.LittleEndian.Uint32(footer[4:])) + 1)
	if string(magic[:]) != xzMagic || string(footer[10:]) != "YZ" || indexSize > footerAt {
		return 0
	}
	// The index is a zero, the number of blocks, and each block's stored and unpacked size.
	index := bufio.NewReader(io.NewSectionReader(f, footerAt-indexSize+1, indexSize-1))
	for blocks, _ := binary.ReadUvarint(index); blocks > 0 && size < math.MaxUint32; blocks-- {
		_, _ = binary.ReadUvarint(index)
		unpacked, err := binary.ReadUvarint(index)
		if err != nil {
			return 0
		}
		size += int64(min(unpacked, math.MaxUint32))
	}
	return size
}
