package perf

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/symdrop/symdrop/symtab/input"
)

// The PERF_RECORD types that are read. Those from 64 on are perf's own, and not the kernel's.
const (
	recordMmap          = 1
	recordLost          = 2
	recordComm          = 3
	recordFork          = 7
	recordSample        = 9
	recordMmap2         = 10
	recordLostSamples   = 13
	recordKernelSymbol  = 17
	recordDeferredChain = 22
	recordEvent         = 64
	recordTracingData   = 66
	recordBuildID       = 67
	recordAuxTrace      = 71
	recordEventUpdate   = 78
	recordFeature       = 80
	recordCompressed    = 81
	recordCompressed2   = 83
)

const (
	recordHeaderSize = 8
	maxUnpacked      = 4 << 30
)

// records reads one record at a time. The record is valid until the next.
type records struct {
	kind uint32
	misc uint16
	body fields

	source *bufio.Reader
	// offset is where the record starts, and size includes any payload that follows it.
	offset, size uint64
	// unpacked is set for the records inside compressed ones.
	unpacked bool
	err      error
}

func newRecords(source io.Reader, bigEndian bool, offset uint64) *records {
	return &records{source: bufio.NewReaderSize(source, 128<<10), body: fields{bigEndian: bigEndian}, offset: offset}
}

// next returns false at the end, and then err tells of any damage.
func (r *records) next() bool {
	if r.err != nil {
		return false
	}
	if _, err := r.source.Discard(int(min(r.size, maxUnpacked))); err != nil {
		return r.fail(err)
	}
	r.offset, r.size = r.offset+r.size, 0
	data, err := r.source.Peek(recordHeaderSize)
	if err != nil {
		// perf flushes its compressor, but never ends the stream.
		ended := errors.Is(err, io.EOF) || r.unpacked && errors.Is(err, io.ErrUnexpectedEOF)
		return (len(data) > 0 || !ended) && r.fail(err)
	}
	header := fields{data: data, bigEndian: r.body.bigEndian}
	r.kind, r.misc, r.size = header.u32(), header.u16(), uint64(header.u16())
	if r.size < recordHeaderSize {
		return r.fail(fmt.Errorf("it has a size of %d", r.size))
	}
	if r.offset > maxUnpacked {
		return r.fail(fmt.Errorf("the content is %w of 4 GiB unpacked", input.ErrLimit))
	}
	if data, err = r.source.Peek(int(r.size)); err != nil {
		return r.fail(err)
	}
	r.body.data, r.body.short = data[recordHeaderSize:], false
	switch body := r.body; r.kind {
	case recordTracingData:
		r.size += (uint64(body.u32()) + 7) &^ 7
	case recordAuxTrace:
		r.size += min(body.u64(), maxUnpacked)
	}
	return true
}

// fail ends the records, and returns false.
func (r *records) fail(err error) bool {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is cut short")
	} else if errors.Is(err, zstd.ErrWindowSizeExceeded) {
		err = fmt.Errorf("its zstd window is %w of 128 MiB", input.ErrLimit)
	}
	r.err = fmt.Errorf("the record %s: %w", fmt.Sprintf(r.place(), r.offset), err)
	return false
}

// place returns the format in which a record's offset is told.
func (r *records) place() string {
	if r.unpacked {
		return "at offset %#x of the compressed records"
	}
	return "at offset %#x"
}

// each hands every record to read, unpacking the compressed ones, and returns what stopped it.
func (r *records) each(read func(*records) error) error {
	packed := &packedBytes{outer: r, read: read}
	if !packed.advance() {
		return r.err
	}
	decoder, err := input.Zstd(packed, maxUnpacked)
	if err != nil {
		return err
	}
	inner := newRecords(decoder, r.body.bigEndian, 0)
	for inner.unpacked = true; inner.next(); {
		if err := read(inner); err != nil {
			inner.fail(err)
		}
	}
	if r.err != nil {
		return r.err
	}
	return inner.err
}

// packedBytes joins the payloads of the compressed records, which are one zstd stream, and hands
// the records between them to read.
type packedBytes struct {
	outer   *records
	read    func(*records) error
	payload []byte
}

func (p *packedBytes) advance() bool {
	for r := p.outer; r.next(); {
		switch r.kind {
		case recordCompressed:
			p.payload = r.body.data
			return true
		case recordCompressed2:
			p.payload = r.body.bytes(r.body.u64())
			return !r.body.short || r.fail(errShortRecord)
		}
		if err := p.read(r); err != nil {
			r.fail(err)
		}
	}
	return false
}

func (p *packedBytes) Read(into []byte) (int, error) {
	for len(p.payload) == 0 {
		if !p.advance() {
			return 0, io.EOF
		}
	}
	n := copy(into, p.payload)
	p.payload = p.payload[n:]
	return n, nil
}

var errShortRecord = errors.New("it is too short for its fields")
