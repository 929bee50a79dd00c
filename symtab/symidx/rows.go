package symidx

import (
	"math"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// An address block is a list of strings, then rows. A row holds the answer from its address up to
// the next row's, as a change to the row before: most rows keep the outer frames and replace one.

// maxFrames is a function and the most calls that any reader finds inlined into it.
const maxFrames = 1 + bodies.MaxDepth

// The low bits of a row's head. The rest is the number of outer frames that it keeps.
const (
	newBounds = 1 << iota
	newLabel
	// newAlso is not in version 1, whose count of kept frames starts at this bit.
	newAlso
	keptShift = iota
)

// A rowReader walks the rows of one address block at a time. Only an answer allocates.
type rowReader struct {
	version uint32
	b       *decode.Buffer
	strings []blockString
	// next is the address of the row that advance will apply, if there is one more.
	next uint64
	more bool

	start, size uint64
	label       uint32
	also        []string
	// frames is outermost first.
	frames []storedFrame
}

// A blockString lies at [start, end) of its block, and is copied when an answer first needs it.
type blockString struct {
	start, end uint32
	copied     string
}

type storedFrame struct {
	name, display, file, line uint32
	runtime                   bool
}

func (r *rowReader) reset(b *decode.Buffer, first uint64) {
	*r = rowReader{version: r.version, b: b, strings: append(r.strings[:0], blockString{}), frames: r.frames[:0], next: first}
	// Stored strings are not empty, so each takes two bytes or more.
	for range count(b, 2) {
		size := len(text(b))
		if size == 0 {
			b.Failf("a stored string is empty")
			break
		}
		r.strings = append(r.strings, blockString{start: uint32(b.Pos - size), end: uint32(b.Pos)})
	}
	r.peek()
}

func (r *rowReader) peek() {
	if r.more = r.b.Left() > 0; r.more {
		r.next += atMost(r.b, math.MaxUint64-r.next, "the distance between two rows")
	}
}

func (r *rowReader) checked(number uint64) uint32 {
	if number >= uint64(len(r.strings)) {
		r.b.Failf("there is no string %d", number)
		return 0
	}
	return uint32(number)
}

func (r *rowReader) advance() {
	b := r.b
	head := b.ULEB()
	if r.version == 1 {
		head = min(head/newAlso, maxFrames+1)<<keptShift | head%newAlso
	}
	if head>>keptShift > uint64(len(r.frames)) {
		b.Failf("a row keeps %d of %d frames", head>>keptShift, len(r.frames))
		head = 0
	}
	r.frames = r.frames[:head>>keptShift]
	if head&newBounds != 0 {
		r.start, r.size = r.next-b.ULEB(), b.ULEB()
	}
	if head&newLabel != 0 {
		r.label = r.checked(b.ULEB())
	}
	if head&newAlso != 0 {
		r.also = nil
		for range count(b, 1) {
			r.also = append(r.also, r.string(r.checked(b.ULEB())))
		}
	}
	for range atMost(b, uint64(maxFrames-len(r.frames)), "the number of inlined calls") {
		name, display, file := b.ULEB(), b.ULEB(), b.ULEB()
		r.frames = append(r.frames, storedFrame{
			name: r.checked(name), display: r.checked(display >> 1), runtime: display&1 != 0,
			file: r.checked(file), line: uint32(atMost(b, math.MaxUint32, "a line number")),
		})
	}
	r.peek()
}

// maxShort is the largest number that takes two bytes.
const maxShort = 1<<14 - 1

// short reads a number of one or two bytes. For a longer one it gives more than maxShort.
func short(data []byte, pos int) (n uint32, next int) {
	if n = uint32(data[pos]); n < 0x80 {
		return n, pos + 1
	}
	return n&0x7f | uint32(data[pos+1])<<7, pos + 2
}

// advancePlainRows does what advance would, up to addr, for as long as rows change only frames and hold only short
// numbers. A lookup passes hundreds of such rows, and this loop makes no call, which is slow in WebAssembly.
// It leaves any other row to advance, and so every fault.
func (r *rowReader) advancePlainRows(addr uint64) {
	const shortSize, frameSize = 2, 4 * 2
	data, strings := r.b.Data, uint32(min(len(r.strings), maxShort))
	for r.version > 1 && r.more && r.next <= addr && len(data)-r.b.Pos >= 2*shortSize {
		head, pos := short(data, r.b.Pos)
		added, pos := short(data, pos)
		kept, depth := int(head>>keptShift), int(head>>keptShift+added)
		if head&(1<<keptShift-1) != 0 || kept > len(r.frames) || depth > min(cap(r.frames), maxFrames) ||
			len(data)-pos < int(added)*frameSize+shortSize {
			return
		}
		// If the row is left to advance after all, that drops the frames which have been overwritten here.
		frames := r.frames[:depth]
		for i := kept; i < depth; i++ {
			f := &frames[i]
			f.name, pos = short(data, pos)
			f.display, pos = short(data, pos)
			f.file, pos = short(data, pos)
			f.line, pos = short(data, pos)
			if f.display|f.line > maxShort || f.name >= strings || f.display>>1 >= strings || f.file >= strings {
				return
			}
			f.display, f.runtime = f.display>>1, f.display&1 != 0
		}
		distance, pos := short(data, pos)
		if distance > maxShort || r.next > math.MaxUint64-maxShort {
			return
		}
		r.frames, r.b.Pos, r.next = r.frames[:depth], pos, r.next+uint64(distance)
	}
}

// string copies, so that an answer does not keep its whole block alive.
func (r *rowReader) string(number uint32) string {
	s := &r.strings[number]
	if s.copied == "" {
		s.copied = string(r.b.Data[s.start:s.end])
	}
	return s.copied
}

// at returns the answer for addr, which is no lower than the last asked for.
func (r *rowReader) at(addr uint64) symtab.Location {
	for r.advancePlainRows(addr); r.more && r.next <= addr; r.advancePlainRows(addr) {
		r.advance()
	}
	if r.b.Err != nil {
		return symtab.Location{}
	}
	at := symtab.Location{Start: r.start, Size: r.size, Label: r.string(r.label), Also: r.also}
	at.Frames = slices.Grow(at.Frames, len(r.frames))
	for _, f := range slices.Backward(r.frames) {
		at.Frames = append(at.Frames, symtab.Frame{
			Name: r.string(f.name), Display: r.string(f.display), File: r.string(f.file), Line: f.line, Runtime: f.runtime,
		})
	}
	return at
}
