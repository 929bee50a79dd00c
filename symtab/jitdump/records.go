package jitdump

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"math/bits"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// The kinds of record that are read. Others, such as unwind rules, are passed over.
const (
	recordLoad = iota
	recordMove
	recordLines
)

const (
	recordHeaderSize = 16
	// loadSize and linesSize are those of the records' fixed parts, with the header.
	loadSize, linesSize = 56, 32
	maxSpans            = 5_000_000
)

// A dump is what one pass over the file learned. Code and lines stay in the file until they are asked for.
type dump struct {
	header
	file      input.File
	functions []function
	// spans are sorted by their size's bit length and then by start, so that those over an address can be bisected.
	spans               []span
	start, end          uint64
	firstTime, lastTime uint64
	moves               int
	// lowestLine is the least distance of a function's first line entry from its start.
	lowestLine uint64
	damage     string
}

type function struct {
	name string
	// address is where it was first loaded, and so what its line entries count from.
	address, size uint64
	// codeAt and linesAt are offsets in the file. linesSize is 0 if it has no lines.
	codeAt, linesAt, linesSize int64
}

// A span says that from a time on, a range held a function.
type span struct {
	start, size, time uint64
	// function is a position in dump.functions, or vacated. order is the span's place in the file.
	function, order int32
}

// vacated stands for no function, where one was moved away.
const vacated = -1

func (s span) class() int { return bits.Len64(s.size) }

type recordReader struct {
	*dump
	// byIndex has the span of each function by the runtime's own number for it.
	byIndex map[uint64]int32
	// lines has the offset and size of each record of lines whose function is still to come, by its address.
	lines map[uint64][2]int64
}

func readDump(packed input.File, h header) (*dump, error) {
	f, err := packed.Unpacked()
	if err != nil && f.Size == 0 {
		return nil, err
	}
	d := &dump{header: h, file: f, start: math.MaxUint64, firstTime: math.MaxUint64, lowestLine: math.MaxUint64}
	r := recordReader{d, map[uint64]int32{}, map[uint64][2]int64{}}
	if err = cmp.Or(err, r.readAll()); len(d.spans) > maxSpans {
		return nil, fmt.Errorf("its functions and moves are %w of 5 million", input.ErrLimit)
	} else if err != nil {
		d.damage = fmt.Sprintf("%s is damaged or cut short (%v). Later code has no name, or that of the code which it replaced.", f.Base(), err)
	}
	sort.Slice(d.spans, func(i, j int) bool {
		a, b := &d.spans[i], &d.spans[j]
		return a.class() < b.class() || a.class() == b.class() && a.start < b.start
	})
	return d, nil
}

func (r *recordReader) readAll() error {
	const longestStart = loadSize + symtab.MaxName + 1
	if r.size > r.file.Size {
		return io.ErrUnexpectedEOF
	}
	stream := bufio.NewReaderSize(io.NewSectionReader(r.file, r.size, r.file.Size), int(min(2*longestStart, r.file.Size)))
	for offset := r.size; offset < r.file.Size && len(r.spans) <= maxSpans; {
		b := decode.Buffer{Name: "a record", Origin: uint64(offset), BigEndian: r.bigEndian}
		b.Data, _ = stream.Peek(recordHeaderSize) // Too little shows in b.
		kind, size, time := b.U32(), int64(b.U32()), b.U64()
		if size < recordHeaderSize || size > r.file.Size-offset {
			b.Failf("it claims %d bytes", size)
			return b.Err
		}
		b.Data, _ = stream.Peek(int(min(size, longestStart)))
		switch b.MoveTo(recordHeaderSize); kind {
		case recordLoad:
			r.load(&b, offset, size, time)
		case recordMove:
			r.move(&b, time)
		case recordLines:
			address, count := b.U64(), b.U64()
			if r.lines[address] = [2]int64{offset, size}; count > 0 {
				r.lowestLine = min(r.lowestLine, b.U64()-address)
			}
		}
		if _, err := stream.Discard(int(size)); b.Err != nil || err != nil {
			return cmp.Or(b.Err, err)
		}
		offset += size
	}
	return nil
}

func (r *recordReader) load(b *decode.Buffer, offset, recordSize int64, time uint64) {
	b.Bytes(16) // The process, the thread, and a second address that perf does not use either.
	address, size, index, name := b.U64(), b.U64(), b.U64(), b.CString()
	if b.Err != nil {
		return
	}
	lines := r.lines[address]
	delete(r.lines, address)
	f := function{name: string(bytes.TrimSpace(name)), address: address, size: size, linesAt: lines[0], linesSize: lines[1]}
	// A runtime may leave the code out.
	if size <= uint64(recordSize)-uint64(b.Pos) {
		f.codeAt = offset + int64(b.Pos)
	}
	r.byIndex[index], r.functions = int32(len(r.spans)), append(r.functions, f)
	r.place(address, size, time, int32(len(r.functions)-1))
}

func (r *recordReader) move(b *decode.Buffer, time uint64) {
	b.Bytes(16)
	_, to, size, index := b.U64(), b.U64(), b.U64(), b.U64()
	if b.Err != nil {
		return
	}
	// Code that the dump never loaded has no name, but still displaces what was there.
	moved := int32(vacated)
	if at, known := r.byIndex[index]; known {
		from := r.spans[at]
		moved, size = from.function, from.size
		r.place(from.start, size, time, vacated)
		r.byIndex[index] = int32(len(r.spans))
	}
	r.moves++
	r.place(to, size, time, moved)
}

func (d *dump) place(start, size, time uint64, function int32) {
	size = min(size, math.MaxUint64-start)
	d.spans = append(d.spans, span{start, size, time, function, int32(len(d.spans))})
	d.start, d.end, d.firstTime, d.lastTime = min(d.start, start), max(d.end, start+size), min(d.firstTime, time), max(d.lastTime, time)
}

// covering returns the spans that hold an address, earliest first.
func (d *dump) covering(addr uint64) (found []*span) {
	for rest := d.spans; len(rest) > 0; {
		class := rest[0].class()
		next := sort.Search(len(rest), func(i int) bool { return rest[i].class() > class })
		i := sort.Search(next, func(i int) bool { return rest[i].start > addr }) - 1
		for ; i >= 0 && bits.Len64(addr-rest[i].start) <= class; i-- {
			if addr-rest[i].start < rest[i].size {
				found = append(found, &rest[i])
			}
		}
		rest = rest[next:]
	}
	if len(found) > 1 {
		sort.Slice(found, func(i, j int) bool {
			return cmp.Or(cmp.Compare(found[i].time, found[j].time), cmp.Compare(found[i].order, found[j].order)) < 0
		})
	}
	return found
}
