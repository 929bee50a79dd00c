package tamarin

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab/input"
)

// The kinds of record.
const (
	timeSample   = 0x55555555
	allocation   = 0xaaaaaaaa
	deallocation = 0xdddddddd
	// rawMemory is written only by later VMs, whose other records differ too.
	rawMemory = 0xeeeeeeee
)

const (
	// headerSize covers the time, the kind, and the depth or a deallocation's padding.
	headerSize = 16
	kindOffset = 8
	alignment  = 8
)

// A record is one entry of the buffer. A field that its kind lacks is zero.
type record struct {
	microseconds uint64
	kind         uint32
	// frames are packed, innermost first, and valid until the next record is read.
	frames                    []byte
	id, weakReference, typeOf uint64
}

// A decoder reads the records of a stream, given the size of a pointer.
type decoder struct {
	r           *bufio.Reader
	pointerSize int
	// offset is where the next record starts, and reached where the last known kind was found.
	offset, reached int64
	// done is set at the end of the records, and err says why if they ended badly.
	done   bool
	err    error
	buffer []byte
}

func newDecoder(f input.File, pointerSize int) *decoder {
	return &decoder{r: bufio.NewReader(f.Stream()), pointerSize: pointerSize}
}

func (d *decoder) frameSize() int { return 2*d.pointerSize + 4 }

func (d *decoder) pointer(data []byte) uint64 {
	if d.pointerSize == 4 {
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return binary.LittleEndian.Uint64(data)
}

// next returns the next complete record.
func (d *decoder) next() (record, bool) {
	header, err := d.r.Peek(headerSize)
	if isZero(header) {
		return d.stop(d.checkUnused())
	}
	if err != nil {
		return d.stop(err)
	}
	r := record{microseconds: binary.LittleEndian.Uint64(header), kind: binary.LittleEndian.Uint32(header[kindOffset:])}
	framesSize, tailSize := int64(binary.LittleEndian.Uint32(header[kindOffset+4:]))*int64(d.frameSize()), 0
	switch r.kind {
	case timeSample:
	case allocation:
		tailSize = 8 + 2*d.pointerSize
	case deallocation:
		framesSize, tailSize = 0, 8
	default:
		return d.stop(unknownKind(r.kind))
	}
	d.reached = d.offset
	tailAt := headerSize + (framesSize+alignment-1)&^(alignment-1)
	if framesSize > build.MaxStackDepth*int64(d.frameSize()) {
		return d.stop(d.refuseDepth(tailAt))
	}
	d.buffer = slices.Grow(d.buffer[:0], int(tailAt)+tailSize)[:int(tailAt)+tailSize]
	if _, err := io.ReadFull(d.r, d.buffer); err != nil {
		return d.stop(err)
	}
	d.offset += int64(len(d.buffer))
	r.frames = d.buffer[headerSize:][:framesSize]
	if tail := d.buffer[tailAt:]; r.kind != timeSample {
		r.id = binary.LittleEndian.Uint64(tail)
		if r.kind == allocation {
			r.weakReference, r.typeOf = d.pointer(tail[8:]), d.pointer(tail[8+d.pointerSize:])
		}
	}
	return r, true
}

func (d *decoder) stop(err error) (record, bool) {
	d.done = true
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		d.err = fmt.Errorf("the last record, at offset %d, is cut short", d.offset)
	} else if err != nil {
		d.err = fmt.Errorf("the record at offset %d: %w", d.offset, err)
	}
	return record{}, false
}

func unknownKind(kind uint32) error {
	if kind == rawMemory {
		return fmt.Errorf("its kind, %#x, shows a VM from after mid-2007, whose layout is not supported, so do not trust this profile", kind)
	}
	return fmt.Errorf("its kind, %#x, is unknown: the buffer is damaged, or is from a VM after mid-2007 and cannot be trusted", kind)
}

// checkUnused reads to the end, which must be all zeros: the part of the buffer never written.
func (d *decoder) checkUnused() error {
	for {
		chunk, err := d.r.Peek(d.r.Size())
		if !isZero(chunk) {
			return unknownKind(0)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		_, _ = d.r.Discard(len(chunk)) // These bytes are buffered.
	}
}

// refuseDepth tells a stack that is too deep from a depth that the bytes left cannot hold.
func (d *decoder) refuseDepth(size int64) error {
	if _, err := io.CopyN(io.Discard, d.r, size); err != nil {
		return err
	}
	return fmt.Errorf("its stack is %w of 65,536 frames", input.ErrLimit)
}

func isZero(data []byte) bool {
	return !slices.ContainsFunc(data, func(octet byte) bool { return octet != 0 })
}

// progress tells how far a decoder has come. It counts to the last record's start, since its end
// is only what the pointer size makes of it. An end with no damage is as far as one can get.
func (d *decoder) progress() int64 {
	if d.done && d.err == nil {
		return math.MaxInt64
	}
	return d.reached
}

// guessPointerSize decodes with both sizes side by side until one has outrun the other. 4 wins a tie.
func guessPointerSize(f input.File) int {
	narrow, wide := newDecoder(f, 4), newDecoder(f, 8)
	// A tie that lasts this long is a buffer that will be refused anyway.
	for range 2 * build.MaxSamples {
		behind := wide
		if wide.progress() > narrow.progress() {
			behind = narrow
		}
		switch {
		case !behind.done:
			behind.next()
		case behind == wide:
			return 4
		default:
			return 8
		}
	}
	return 4
}
