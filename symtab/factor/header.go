package factor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

const (
	magic      = "\x0c\x0d\x0e\x0f"
	version    = 4
	fixedCells = 10
)

// A cellSize is the width of a pointer in the image: 4 or 8 bytes.
type cellSize uint64

// cell returns the nth cell of data, which must hold it.
func (w cellSize) cell(data []byte, n uint64) uint64 {
	if w == 4 {
		return uint64(binary.LittleEndian.Uint32(data[4*n:]))
	}
	return binary.LittleEndian.Uint64(data[8*n:])
}

// times returns the size of n cells.
func (w cellSize) times(n uint64) uint64 { return uint64(w) * n }

type header struct {
	// origin is the header's offset in the file. It is not 0 in an executable.
	origin     uint64
	width      cellSize
	data, code extent
	// escaped is set for the form that allows compressed heaps.
	escaped bool
}

// An extent is a heap: its address when it was saved, its size, and the bytes that it takes in the file.
type extent struct{ base, size, stored uint64 }

func sniffImage(head input.Head) bool {
	_, embedded := embeddedHeader(head)
	return embedded || bytes.HasPrefix(head.Bytes, []byte(magic))
}

func findHeader(f input.File) (header, error) {
	head, _ := f.Head() // Damage shows again when the heaps are read.
	if h, ok := embeddedHeader(head); ok {
		return h, nil
	}
	return parseHeader(head.Bytes)
}

// embeddedHeader follows the last two cells of a file, if they are the magic and an offset.
func embeddedHeader(head input.Head) (header, bool) {
	const longestTail = 16
	f := head.File
	// A compressed file is unpacked to find its tail only if its name says that it is an image.
	if f.Base() != path.Base(f.Name) && strings.HasSuffix(f.Base(), ".image") && !bytes.HasPrefix(head.Bytes, []byte(magic)) {
		f, _ = f.Unpacked() // With damage, the tail is not there.
	}
	size := uint64(f.Size)
	tail, err := decode.Range(f, size-longestTail, longestTail, "the tail")
	if err != nil {
		return header{}, false
	}
	for _, w := range [...]cellSize{4, 8} {
		if cells := tail[longestTail-w.times(2):]; bytes.HasPrefix(cells, []byte(magic)) {
			// A range that is not there is empty, and so no header.
			data, _ := decode.Range(f, w.cell(cells, 1), w.times(fixedCells), "the header")
			if h, err := parseHeader(data); err == nil {
				h.origin = w.cell(cells, 1)
				return h, true
			}
		}
	}
	return header{}, false
}

func parseHeader(data []byte) (header, error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return header{}, errors.New("it does not start with an image's magic number")
	}
	w := cellSize(4)
	if len(data) >= 8 && w.cell(data, 1) == 0 {
		w = 8
	}
	if uint64(len(data)) < w.times(fixedCells) {
		return header{}, fmt.Errorf("the header is cut short at offset %#x", len(data))
	}
	if found := w.cell(data, 1); found != version {
		return header{}, fmt.Errorf("the version at offset %#x is %d, and only %d is known; bring a word table instead", uint64(w), found, version)
	}
	h := header{
		width: w,
		data:  extent{base: w.cell(data, 2), size: w.cell(data, 3), stored: w.cell(data, 3)},
		code:  extent{base: w.cell(data, 4), size: w.cell(data, 5), stored: w.cell(data, 5)},
	}
	if h.escaped = h.data.size == 0; h.escaped {
		h.data.size, h.data.stored, h.code.stored = w.cell(data, 6), w.cell(data, 7), w.cell(data, 8)
	}
	if max(h.data.size, h.data.stored, h.code.size, h.code.stored) > maxHeap {
		return header{}, fmt.Errorf("the header gives a heap that is %w of 1 GiB; bring a word table instead", input.ErrLimit)
	}
	return h, nil
}

func hex(value uint64) string { return "0x" + strconv.FormatUint(value, 16) }
