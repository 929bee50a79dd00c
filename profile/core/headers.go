package core

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/symdrop/symdrop/profile/internal/dump"
	"github.com/symdrop/symdrop/symtab/input"
)

// This file reads the ELF structures that both the core and the modules dumped in it have.

const elfMagic = "\x7fELF"

// Types of segment.
const (
	segmentLoad    = 1
	segmentDynamic = 2
	segmentNote    = 4
)

// maxSegments is sixteen times as many mappings as Linux allows by default.
const maxSegments = 1 << 20

// A view reads the file or the process. What is not there reads as 0.
type view struct {
	*dump.Memory
	// word is the size of a pointer.
	word uint64
}

func (v view) number(at, size uint64) uint64 {
	value, _ := v.Word(at, int(size))
	return value
}

// pointer returns element i of an array of words.
func (v view) pointer(array, i uint64) uint64 { return v.number(array+i*v.word, v.word) }

func (v view) bytes(at, size uint64) []byte {
	data := make([]byte, size)
	return data[:v.Read(at, data)]
}

// text reads a C string of at most size bytes.
func (v view) text(at, size uint64) string {
	text, _, _ := bytes.Cut(v.bytes(at, size), []byte{0})
	return string(text)
}

type segment struct {
	kind, flags                            uint64
	offset, address, fileSize, size, align uint64
}

func (s segment) end() uint64               { return s.address + min(s.size, ^s.address) }
func (s segment) isCode() bool              { return s.flags&1 != 0 }
func (s segment) holds(address uint64) bool { return s.address <= address && address < s.end() }

func (s segment) permissions() string {
	return [...]string{"---p", "--xp", "-w-p", "-wxp", "r--p", "r-xp", "rw-p", "rwxp"}[s.flags&7]
}

// programHeaders returns the place and the count that the ELF header at an address gives.
func (v view) programHeaders(header uint64) (at, count uint64) {
	return header + v.pointer(header+24, 1), v.number(header+32+3*v.word, 2)
}

func (v view) programHeaderSize() uint64 { return 8 + 6*v.word }

func (v view) segments(at, count uint64) []segment {
	segments := make([]segment, count)
	for i := range segments {
		s, fields := &segments[i], at+v.word
		s.kind, s.offset, s.address = v.number(at, 4), v.pointer(fields, 0), v.pointer(fields, 1)
		s.fileSize, s.size = v.pointer(fields, 3), v.pointer(fields, 4)
		if v.word == 8 {
			s.flags, s.align = v.number(at+4, 4), v.pointer(fields, 5)
		} else {
			s.flags, s.align = v.pointer(fields, 5), v.pointer(fields, 6)
		}
		at += v.programHeaderSize()
	}
	return segments
}

// readHeaders settles the CPU, and returns the core's segments.
func (r *reader) readHeaders(size uint64) ([]segment, error) {
	if size < 64 {
		return nil, fmt.Errorf("the core is cut off after %d bytes, inside its ELF header", size)
	}
	f := &r.file
	f.word, r.cpu = 4*f.number(4, 1), cpus[f.number(18, 2)]
	if littleEndian := f.number(5, 1) == 1; r.cpu == nil || !littleEndian || f.word != uint64(r.cpu.WordSize) {
		return nil, errors.New("it is not of x86-64, x86, arm64 or 32-bit ARM; print its backtrace with gdb and add that")
	}
	at, count := f.programHeaders(0)
	if count == 0xffff {
		// The true count is the sh_info of the first section header.
		count = f.number(f.pointer(24, 2)+12+4*f.word, 4)
	}
	if count > maxSegments {
		return nil, fmt.Errorf("its %d segments are %w of 1,048,576", count, input.ErrLimit)
	}
	if count == 0 || at > size || count*f.programHeaderSize() > size-at {
		return nil, fmt.Errorf("the core is cut off or damaged: its %d bytes do not hold the program headers at offset %#x", size, at)
	}
	return f.segments(at, count), nil
}

// A note's content is size bytes from at.
type note struct {
	owner          string
	kind, at, size uint64
}

// notes yields the whole notes in size bytes from at. An entry with no owner ends them, so a run of zeros costs nothing.
func (v view) notes(at, size, align uint64) iter.Seq[note] {
	return func(yield func(note) bool) {
		padded := func(n uint64) uint64 { return (n + align - 1) &^ (align - 1) }
		for end := at + min(size, ^at); at < end; {
			ownerSize := v.number(at, 4)
			n := note{size: v.number(at+4, 4), kind: v.number(at+8, 4), at: at + padded(12+ownerSize)}
			if _, whole := v.Word(n.at+n.size-1, 1); ownerSize == 0 || !whole || n.at+n.size-at > end-at {
				return
			}
			if n.owner = v.text(at+12, min(ownerSize, 16)); !yield(n) {
				return
			}
			at = n.at + padded(n.size)
		}
	}
}
