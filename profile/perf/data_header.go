package perf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

const (
	littleMagic, bigMagic = "PERFILE2", "2ELIFREP"
	pipeHeaderSize        = 16
	fileHeaderSize        = 104
	// maxMetadata bounds each of the parts before and after the records.
	maxMetadata = 256 << 20
)

func sniffData(head input.Head) bool {
	return bytes.HasPrefix(head.Bytes, []byte(littleMagic)) || bytes.HasPrefix(head.Bytes, []byte(bigMagic))
}

// metadata is all of a file but its records: what lies before them, and what lies from afterAt on.
type metadata struct {
	before, after fields
	afterAt       uint64
}

// section reads an offset and a size from f, and returns those bytes of the file.
func (m *metadata) section(f *fields) fields {
	offset, size, from := f.u64(), f.u64(), m.before
	if offset >= m.afterAt {
		offset, from = offset-m.afterAt, m.after
	}
	from.bytes(offset)
	from.short = from.short || f.short
	return from.part(size)
}

// open reads the file's description of itself, and returns its records.
func (r *dataReader) open(f input.File) (*records, error) {
	stream, start := f.Stream(), make([]byte, fileHeaderSize)
	if _, err := io.ReadFull(stream, start[:pipeHeaderSize]); err != nil {
		return nil, headerError(err)
	}
	header := fields{data: start[8:], bigEndian: string(start[:8]) == bigMagic}
	if header.u64() == pipeHeaderSize {
		return newRecords(stream, header.bigEndian, pipeHeaderSize), nil
	}
	if _, err := io.ReadFull(stream, start[pipeHeaderSize:]); err != nil {
		return nil, headerError(err)
	}
	attrSize, attrs, dataAt, dataSize := header.u64(), header.part(16), header.u64(), header.u64()
	if dataAt < fileHeaderSize || dataAt > maxMetadata || dataSize > math.MaxInt64-dataAt {
		return nil, fmt.Errorf("its header is damaged: it puts %d bytes of records at offset %#x", dataSize, dataAt)
	}
	before, _ := io.ReadAll(io.LimitReader(stream, int64(dataAt-fileHeaderSize))) // What is missing shows where it is needed.
	meta := metadata{before: fields{data: append(start, before...), bigEndian: header.bigEndian}, afterAt: dataAt + dataSize}
	if dataSize > 0 {
		meta.after = fields{data: readFrom(f, int64(meta.afterAt)), bigEndian: header.bigEndian}
	}
	if err := r.readEvents(&meta, meta.section(&attrs), attrSize); err != nil {
		return nil, err
	}
	if dataSize == 0 {
		r.Warnf("perf record did not end properly, so the file has no build IDs and its last samples may be missing")
		return newRecords(stream, header.bigEndian, dataAt), nil
	}
	header.bytes(16)
	r.readFeatures(&meta, featureSet(header))
	return newRecords(io.LimitReader(stream, int64(dataSize)), header.bigEndian, dataAt), nil
}

func headerError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it ends within its header")
	}
	return fmt.Errorf("in its header, %w", err)
}

// readFrom returns as much as can be read of the content from offset on.
func readFrom(f input.File, offset int64) []byte {
	var rest io.Reader = io.NewSectionReader(f, offset, maxMetadata)
	magic := make([]byte, len(littleMagic))
	if _, err := f.ReadAt(magic, 0); err != nil || !sniffData(input.Head{Bytes: magic}) {
		// A compressed file cannot seek.
		rest = f.Stream()
		if _, err := io.CopyN(io.Discard, rest, offset); err != nil {
			return nil
		}
	}
	data, _ := io.ReadAll(io.LimitReader(rest, maxMetadata))
	return data
}

func (r *dataReader) readEvents(meta *metadata, attrs fields, attrSize uint64) error {
	if len(attrs.data) == 0 {
		return errors.New("its list of events is missing or cut short, and no sample can be read without it; copy the file again")
	}
	// Lists of ids do not overlap, so together they fit in the file.
	room := len(meta.before.data) + len(meta.after.data)
	for len(attrs.data) > 0 {
		attr := attrs.part(attrSize - 16)
		ids := meta.section(&attrs)
		room -= len(ids.data)
		ids.short = ids.short || room < 0
		if err := r.events.add(attr, ids); err != nil {
			return err
		}
	}
	return nil
}

// The features that are read, each a section after the records or a record of a pipe.
const (
	featureBuildIDs  = 2
	featureHostname  = 3
	featureOSRelease = 4
	featureVersion   = 5
	featureArch      = 6
	featureCommand   = 11
	featureEvents    = 12
	featureDirectory = 24
)

// featureSet reads the first 64 bits of a bitmap of C longs. Every recording has a host name,
// which shows whether a big-endian machine's longs had 32 bits.
func featureSet(bitmap fields) uint64 {
	set := bitmap.u64()
	if bitmap.bigEndian && set&(1<<featureHostname) == 0 && set>>32&(1<<featureHostname) != 0 {
		return bits.RotateLeft64(set, 32)
	}
	return set
}

func (r *dataReader) readFeatures(meta *metadata, set uint64) {
	for table := meta.after; set != 0; set &= set - 1 {
		section := meta.section(&table)
		if section.short {
			r.Warnf("the file is cut short or damaged before the end of the description that follows its samples, so build IDs may be missing; copy it again")
			return
		}
		r.feature(uint64(bits.TrailingZeros64(set)), section)
	}
}

func (r *dataReader) feature(id uint64, f fields) {
	switch id {
	case featureBuildIDs:
		for len(f.data) > 0 {
			_, misc, size := f.u32(), f.u16(), f.u16()
			r.buildID(misc, f.part(uint64(size)-recordHeaderSize))
		}
	case featureHostname:
		r.Fact("hostname", f.sizedName())
	case featureOSRelease:
		r.Fact("os release", f.sizedName())
	case featureVersion:
		r.Fact("perf version", f.sizedName())
	case featureArch:
		r.setArch(f.sizedName())
	case featureCommand:
		var words []string
		for count := f.u32(); count > 0 && !f.short; count-- {
			words = append(words, f.sizedName())
		}
		r.Fact("command", strings.Join(words, " "))
	case featureEvents:
		r.nameEvents(f)
	case featureDirectory:
		r.inDirectory = true
	}
}

// nameEvents reads a second list of the events, in the same order, that has their names.
func (r *dataReader) nameEvents(f fields) {
	count, attrSize := f.u32(), f.u32()
	for _, e := range r.events.list[:min(uint64(count), uint64(len(r.events.list)))] {
		f.bytes(uint64(attrSize))
		ids, name := f.u32(), f.sizedName()
		if f.array(uint64(ids), 8); f.short {
			return
		}
		if name != "" {
			e.name = name
		}
	}
}

// buildID reads which build a path stood for.
func (r *dataReader) buildID(misc uint16, f fields) {
	const hasSize = 1 << 15
	f.i32()
	padded, path := f.bytes(24), filePath(f.name())
	if f.short || modeOf(misc) == guestMode {
		return
	}
	size := maxBuildID
	if misc&hasSize != 0 {
		size = min(size, int(padded[maxBuildID]))
	}
	if modeOf(misc) == kernelMode && !strings.HasPrefix(path, "[") && !strings.Contains(path, ".ko") {
		path = kernelPath // perf names the vmlinux that it found.
	}
	id := symtab.BuildID(padded[:size], f.order())
	if earlier, seen := r.buildIDs[path]; seen && earlier != id {
		r.Warnf("%s stands for several builds, as in different containers, and its samples cannot be told apart; record with --buildid-mmap", path)
		id = symtab.ID{}
	}
	r.buildIDs[path] = id
}

// maxBuildID is as much of a build ID as perf keeps.
const maxBuildID = 20
