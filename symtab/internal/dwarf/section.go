package dwarf

import (
	"bytes"
	"fmt"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

const (
	pageSize = 64 << 10
	// maxCachedPages bounds what is kept of a section that can be read again at any offset.
	maxCachedPages = 1024
)

// A section gives ranges of one DWARF section, which it reads or inflates a page at a time.
type section struct {
	name      string
	source    Section
	size      uint64
	bigEndian bool
	cache     map[uint64][]byte
	// free holds pages that were passed, to be filled again.
	free   [][]byte
	packed *packedPages
	// scratch backs the last result of span that crossed a page's edge.
	scratch []byte
	// cursor is lent to the callers of decode, to keep it off the heap.
	cursor decode.Buffer
}

func newSection(name string, source Section, bigEndian bool) section {
	s := section{name: name, source: source, size: source.Size, bigEndian: bigEndian}
	if source.Compression != 0 {
		s.size, s.packed = source.Unpacked, &packedPages{name: name, source: source}
	}
	return s
}

func (s *section) page(number uint64) ([]byte, error) {
	if s.packed != nil {
		return s.packed.page(number)
	}
	if page, ok := s.cache[number]; ok {
		return page, nil
	}
	start := number * pageSize
	var room []byte
	if last := len(s.free) - 1; last >= 0 {
		room, s.free = s.free[last], s.free[:last]
	}
	page, err := decode.RangeInto(room, s.source.File, s.source.Offset+start, min(pageSize, s.size-start), s.name)
	if err != nil {
		return nil, err
	}
	if s.cache == nil || len(s.cache) == maxCachedPages {
		s.cache = map[uint64][]byte{}
	}
	s.cache[number] = page
	return page, nil
}

// passed says that the bytes before offset are unlikely to be wanted again.
func (s *section) passed(offset uint64) {
	if s.packed != nil {
		s.packed.dropBefore(offset / pageSize)
	} else if len(s.cache) > 16 {
		for number, page := range s.cache {
			if number < offset/pageSize {
				s.free = append(s.free, page)
				delete(s.cache, number)
			}
		}
	}
}

// releaseRoom forgets the pages that wait to be filled again.
func (s *section) releaseRoom() {
	if s.free, s.scratch = nil, nil; s.packed != nil {
		s.packed.free = nil
	}
}

// read returns size bytes at offset. If they must be copied it is into *spare, which it grows.
func (s *section) read(offset, size uint64, spare *[]byte) ([]byte, error) {
	if offset >= s.size || size > s.size-offset {
		return nil, fmt.Errorf("%s has %#x bytes, too few for the %d wanted at offset %#x", s.name, s.size, size, offset)
	}
	data := (*spare)[:0]
	for {
		page, err := s.page(offset / pageSize)
		if err != nil {
			return nil, err
		}
		part := page[offset%pageSize:]
		part = part[:min(uint64(len(part)), size)]
		offset, size = offset+uint64(len(part)), size-uint64(len(part))
		if size == 0 && len(data) == 0 {
			return part, nil
		}
		if len(part) > cap(data)-len(data) {
			// The size is only a claim, so room is made as the bytes arrive. It at least doubles, for the larger
			// ranges that will follow: room that is never written takes no real memory.
			filled := uint64(len(data) + len(part))
			data = append(make([]byte, 0, max(filled+min(size, 15*filled), min(2*filled, s.size))), data...)
		}
		data = append(data, part...)
		if *spare = data; size == 0 {
			return data, nil
		}
	}
}

// buffer returns a decoder of size bytes at offset. A failure to read them is its error.
func (s *section) buffer(offset, size uint64, spare *[]byte) decode.Buffer {
	data, err := s.read(offset, size, spare)
	return decode.Buffer{Name: s.name, Origin: offset, Data: data, BigEndian: s.bigEndian, Err: err}
}

// decode runs parse on a record at offset whose length only parsing tells. It offers the rest of
// the page first, and more each time that parse fails at the end of it, so parse must start afresh.
func (s *section) decode(offset uint64, parse func(*decode.Buffer)) error {
	left := s.size - min(offset, s.size)
	for size := pageSize - offset%pageSize; ; size = 4*size + 256 {
		b := &s.cursor
		if *b = s.buffer(offset, min(size, left), &s.scratch); b.Err != nil {
			return b.Err
		}
		if parse(b); b.Err == nil || size >= left || isRefusal(b.Err) {
			return b.Err
		}
	}
}

// uint returns the integer of size bytes at offset.
func (s *section) uint(offset uint64, size uint8) (uint64, error) {
	b := s.buffer(offset, uint64(size), &s.scratch)
	return b.Uint(int(size)), b.Err
}

// text returns the zero-terminated string at offset.
func (s *section) text(offset uint64) (string, error) {
	left := s.size - min(offset, s.size)
	for size := pageSize - offset%pageSize; ; size = min(4*size+256, symtab.MaxName+1) {
		data, err := s.read(offset, min(size, left), &s.scratch)
		switch length := bytes.IndexByte(data, 0); {
		case err != nil:
			return "", err
		case length >= 0:
			return string(data[:length]), nil
		case size >= left:
			return "", fmt.Errorf("%s at offset %#x: the string has no end", s.name, offset)
		case size > symtab.MaxName:
			return "", fmt.Errorf("%s at offset %#x: %w", s.name, offset, errLongName())
		}
	}
}

func errLongName() error { return fmt.Errorf("a name is %w of 1 MiB", input.ErrLimit) }

// record returns the extent of the unit, line program or address table at offset, past its length
// field, and the size of the offsets in it.
func (s *section) record(offset uint64) (start, end uint64, offsetSize uint8, err error) {
	start, offsetSize = offset+4, 4
	length, err := s.uint(offset, 4)
	if length == 0xffffffff {
		length, err = s.uint(start, 8)
		start, offsetSize = start+8, 8
	}
	if err == nil && length > s.size-start {
		err = fmt.Errorf("%s at offset %#x: a length of %#x runs past the section's end", s.name, offset, length)
	}
	return start, start + length, offsetSize, err
}

// Bytes returns all of the section's content, inflated. name is for errors.
func (s Section) Bytes(name string) ([]byte, error) {
	whole := newSection(name, s, false)
	if whole.size == 0 {
		return nil, nil
	}
	if whole.packed == nil {
		return decode.Range(s.File, s.Offset, s.Size, name)
	}
	return whole.read(0, whole.size, new([]byte))
}
