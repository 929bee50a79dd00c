package factor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"unicode/utf8"
)

// A tag is the type of an object, and the low four bits of a pointer to it.
type tag uint8

const (
	tagInteger tag = iota
	tagFalse
	tagArray
	tagFloat
	tagQuotation
	tagBignum
	tagAlien
	tagTuple
	tagWrapper
	tagByteArray
	tagCallstack
	tagString
	tagWord
	tagDLL
	// tagFree is not Factor's: it stands for free space between objects.
	tagFree
	tagCount
)

var tagNames = [tagCount]string{
	"integer", "f", "array", "float", "quotation", "bignum", "alien", "tuple",
	"wrapper", "byte-array", "callstack", "string", "word", "dll", "free space",
}

const (
	tagMask    = 15
	alignment  = 16
	falseValue = 1
	// bytesOffset is where a byte-array's bytes start, whatever the size of a cell.
	bytesOffset = 16
)

// Cells of objects, counting the header as cell 0.
const (
	lengthCell     = 1
	firstSlotCell  = 2
	elementsCell   = 1 // quotation
	layoutCell     = 1 // tuple
	classCell      = 2 // a tuple's layout
	slotCountCell  = 3 // a tuple's layout
	auxCell        = 2 // string
	firstCharCell  = 4 // string
	nameCell       = 2 // word
	vocabularyCell = 3 // word
	definitionCell = 4 // word
)

type dataHeap struct {
	width cellSize
	base  uint64
	data  []byte

	// The rest is filled in by walk, and covers the objects before any damage.
	objects      int
	count, bytes [tagCount]uint64
	starts       offsetSet
}

// An object is checked to lie inside the heap, so that its cells can be read freely.
type object struct {
	tag    tag
	offset uint64
	// body starts with the header and has no padding at its end.
	body []byte
}

func (o object) size() uint64 { return (uint64(len(o.body)) + alignment - 1) &^ (alignment - 1) }

// An offsetSet is a set of objects, by their offsets in the heap.
type offsetSet []uint64

func newOffsetSet(heapSize int) offsetSet { return make(offsetSet, heapSize/alignment/64+1) }
func (s offsetSet) add(offset uint64)     { s[offset/alignment/64] |= 1 << (offset / alignment % 64) }
func (s offsetSet) has(offset uint64) bool {
	return s[offset/alignment/64]&(1<<(offset/alignment%64)) != 0
}

// walk counts the objects, and returns where it stopped.
func (h *dataHeap) walk() (offset uint64, err error) {
	h.starts = newOffsetSet(len(h.data))
	for offset < uint64(len(h.data)) {
		o, err := h.at(offset)
		if err != nil {
			return offset, err
		}
		if o.tag != tagFree {
			h.objects++
		}
		h.count[o.tag]++
		h.bytes[o.tag] += o.size()
		h.starts.add(offset)
		offset += o.size()
	}
	return offset, nil
}

// all yields the objects that walk found, in order.
func (h *dataHeap) all() iter.Seq[object] {
	return func(yield func(object) bool) {
		for o, err := h.at(0); err == nil && yield(o); {
			o, err = h.at(o.offset + o.size())
		}
	}
}

var errPastEnd = errors.New("an object runs past the end of the heap")

func (h *dataHeap) at(offset uint64) (object, error) {
	if offset >= uint64(len(h.data)) || uint64(len(h.data))-offset < alignment {
		return object{}, errPastEnd
	}
	rest := h.data[offset:]
	first := h.width.cell(rest, 0)
	t := tag(first >> 2 & tagMask)
	size, err := first&^7, error(nil)
	if first&1 == 0 {
		size, err = h.measure(t, rest)
	} else if t = tagFree; size == 0 || size%alignment != 0 {
		err = fmt.Errorf("free space cannot have %d bytes", size)
	}
	if err == nil && size > uint64(len(rest)) {
		err = errPastEnd
	}
	if err != nil {
		return object{}, err
	}
	return object{tag: t, offset: offset, body: rest[:size]}, nil
}

// measure returns the size before rounding of the object that starts rest.
func (h *dataHeap) measure(t tag, rest []byte) (uint64, error) {
	w := h.width
	n, isLength := length(w.cell(rest, lengthCell))
	var size uint64
	switch t {
	case tagFloat:
		return 16, nil
	case tagQuotation, tagAlien:
		return w.times(5), nil
	case tagWrapper:
		return w.times(2), nil
	case tagWord:
		return w.times(10), nil
	case tagDLL:
		return w.times(3), nil
	case tagTuple:
		layout, ok := h.follow(w.cell(rest, layoutCell), tagArray)
		if !ok || uint64(len(layout.body)) <= w.times(slotCountCell) {
			return 0, errors.New("a tuple does not point to a layout")
		}
		n, isLength = length(h.cell(layout, slotCountCell))
		size = w.times(firstSlotCell + n)
	case tagArray, tagBignum:
		size = w.times(firstSlotCell + n)
	case tagByteArray:
		size = bytesOffset + n
	case tagCallstack:
		size = w.times(firstSlotCell) + n
	case tagString:
		size = w.times(firstCharCell) + n
	default:
		return 0, fmt.Errorf("no type of object has the tag %d", t)
	}
	if !isLength {
		return 0, fmt.Errorf("the length of a %s is not a fitting integer", tagNames[t])
	}
	return size, nil
}

func length(slot uint64) (uint64, bool) { return slot >> 4, slot&tagMask == 0 && slot>>4 <= maxHeap }

func (h *dataHeap) cell(o object, n uint64) uint64 { return h.width.cell(o.body, n) }

// follow returns the object that a slot points to, if both agree that it has this type.
func (h *dataHeap) follow(slot uint64, t tag) (object, bool) {
	offset := slot&^tagMask - h.base
	// The header is checked first, or a tuple that is its own layout would be measured for ever.
	if tag(slot&tagMask) != t || offset%alignment != 0 || offset >= uint64(len(h.data)) || tag(h.data[offset]>>2&tagMask) != t {
		return object{}, false
	}
	o, err := h.at(offset)
	return o, err == nil && o.tag == t
}

// slots yields the slots of an array or a tuple, or the cells of a bignum.
func (h *dataHeap) slots(o object) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for n := uint64(firstSlotCell); h.width.times(n) < uint64(len(o.body)); n++ {
			if !yield(h.cell(o, n)) {
				return
			}
		}
	}
}

// appendString appends at most limit characters of a string, as UTF-8. Factor keeps the low
// seven bits of each in the string, and the rest in a second array.
func (h *dataHeap) appendString(text []byte, s object, limit int) []byte {
	var high []byte
	if aux, ok := h.follow(h.cell(s, auxCell), tagByteArray); ok {
		high = aux.body[bytesOffset:]
	}
	low := s.body[h.width.times(firstCharCell):]
	for i, octet := range low[:min(len(low), limit)] {
		switch {
		case octet < utf8.RuneSelf:
			text = append(text, octet)
		case 2*i+2 <= len(high):
			text = utf8.AppendRune(text, rune(octet)^rune(binary.LittleEndian.Uint16(high[2*i:]))<<7)
		default:
			text = utf8.AppendRune(text, utf8.RuneError)
		}
	}
	return text
}
