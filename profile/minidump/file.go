package minidump

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"unicode/utf16"

	"github.com/symdrop/symdrop/profile/internal/dump"
	"github.com/symdrop/symdrop/symtab/input"
)

// The types of stream that are read. The last four are Breakpad's and Crashpad's additions.
const (
	threadStream         = 3
	moduleStream         = 4
	memoryStream         = 5
	exceptionStream      = 6
	systemStream         = 7
	extendedThreadStream = 8
	memory64Stream       = 9
	miscStream           = 15
	memoryInfoStream     = 16
	threadNameStream     = 24

	breakpadStream    = 0x4767_0001
	linuxStatusStream = 0x4767_0004
	linuxMapsStream   = 0x4767_0009
	crashpadStream    = 0x4350_0001
)

const (
	maxStream = 64 << 20
	// maxListed is the limit on threads, and on modules.
	maxListed = 65_536
	maxName   = 4096
)

// A record is a structure of the file. Fields past its end read as zero.
type record []byte

func (r record) u64(at int) uint64 {
	var field [8]byte
	copy(field[:], r[min(at, len(r)):])
	return binary.LittleEndian.Uint64(field[:])
}

func (r record) u32(at int) uint32 { return uint32(r.u64(at)) }
func (r record) u16(at int) uint16 { return uint16(r.u64(at)) }

// A location is a range of the file.
type location struct{ offset, size uint64 }

func (r record) location(at int) location {
	return location{size: uint64(r.u32(at)), offset: uint64(r.u32(at + 4))}
}

// A file is a directory of streams, whose records point anywhere in the file.
type file struct {
	// content is the file behind a cache, since its small records are scattered.
	content *dump.Memory
	size    uint64
	streams map[uint32]location
	warnf   func(format string, args ...any)
	// extent is the size that the records read so far say the file has.
	extent uint64
	// budget keeps names that point to the same bytes from multiplying the file's size.
	budget uint64
}

func open(in input.File, warnf func(string, ...any)) (*file, error) {
	const headerSize, entrySize, maxStreams = 32, 12, 4096
	size := uint64(in.Size)
	f := &file{content: dump.NewMemory(in, []dump.Range{{Size: size}}), size: size, streams: map[uint32]location{}, warnf: warnf, budget: 4*size + 1<<20}
	header := f.read(location{size: headerSize}, headerSize)
	if header.u32(8) > maxStreams {
		return nil, fmt.Errorf("its %d streams are %w of %d", header.u32(8), input.ErrLimit, maxStreams)
	}
	directory := f.read(location{uint64(header.u32(12)), entrySize * uint64(header.u32(8))}, maxStream)
	for entry := range slices.Chunk(directory[:len(directory)/entrySize*entrySize], entrySize) {
		if _, seen := f.streams[entry.u32(0)]; !seen && entry.u32(0) != 0 {
			f.streams[entry.u32(0)] = entry.location(4)
			f.reach(entry.location(4))
		}
	}
	return f, nil
}

func (f *file) reach(at location) {
	if at.size > 0 {
		f.extent = max(f.extent, at.offset+min(at.size, ^at.offset))
	}
}

func (f *file) isCut() bool { return f.extent > f.size }

func (f *file) describeCut() string {
	return fmt.Sprintf("the dump is cut short at %d of at least %d bytes", f.size, f.extent)
}

// read returns as much of a range as the file has, up to a limit.
func (f *file) read(at location, limit uint64) record {
	f.reach(at)
	data := make(record, min(at.size, limit, f.size-min(at.offset, f.size)))
	return data[:f.content.Read(at.offset, data)]
}

// readName is read for a name or an id.
func (f *file) readName(at location) record {
	if f.budget < maxName {
		f.warnf("the dump is damaged: many of its records overlap, and some names were left out")
		return nil
	}
	data := f.read(at, maxName)
	f.budget -= uint64(len(data))
	return data
}

// stream returns an empty record for a stream that is absent.
func (f *file) stream(kind uint32) record {
	if f.streams[kind].size > maxStream {
		f.warnf("stream %#x is %v of 64 MiB, and its end was left out", kind, input.ErrLimit)
	}
	return f.read(f.streams[kind], maxStream)
}

// list yields the entries of a stream that starts with their count.
func (f *file) list(kind uint32, what string, size uint64) iter.Seq[record] {
	data := f.stream(kind)
	first, count := uint64(4), uint64(data.u32(0))
	if f.streams[kind].size == 8+count*size { // Some writers align the entries.
		first = 8
	}
	return f.entries(data, what, first, count, size)
}

func (f *file) entries(data record, what string, first, count, size uint64) iter.Seq[record] {
	data = data[min(first, uint64(len(data))):]
	if held := uint64(len(data)) / size; count > held {
		f.warnf("the dump lists %d %s, but holds only %d", count, what, held)
		count = held
	}
	return slices.Chunk(data[:count*size], int(size))
}

// text reads a size in bytes, and then UTF-16.
func (f *file) text(offset uint64) string {
	if offset == 0 {
		return ""
	}
	data := f.readName(location{offset + 4, uint64(f.read(location{offset, 4}, 4).u32(0))})
	var units []uint16
	for at := 0; at+2 <= len(data) && data.u16(at) != 0; at += 2 {
		units = append(units, data.u16(at))
	}
	return string(utf16.Decode(units))
}
