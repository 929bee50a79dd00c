package factor

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// How much of an object one row shows.
const (
	shownSlots = 32
	shownBytes = 64
	shownChars = 200
)

// fieldNames names the cells after the header of the types with a fixed size. A star marks a raw cell.
var fieldNames = [tagCount]string{
	tagQuotation: "elements cached-effect cache-counter *entry-point",
	tagAlien:     "base expired *displacement *address",
	tagWrapper:   "object",
	tagWord:      "hash name vocabulary definition properties pic-definition pic-tail-definition subprimitive *entry-point",
	tagDLL:       "path *handle",
}

// spell decodes an object for a person to read. It follows pointers only one step.
func (h *dataHeap) spell(o object) string {
	switch o.tag {
	case tagFree:
		return ""
	case tagFloat:
		return strconv.FormatFloat(math.Float64frombits(cellSize(8).cell(o.body, 1)), 'g', -1, 64)
	case tagString:
		return h.quote(o)
	case tagByteArray:
		return spellBytes(o.body[bytesOffset:])
	case tagCallstack:
		return spellBytes(o.body[h.width.times(firstSlotCell):])
	case tagArray:
		return "{" + h.spellSlots(o, h.brief) + " }"
	case tagBignum:
		return "sign and digits:" + h.spellSlots(o, hex)
	case tagTuple:
		layout, _ := h.follow(h.cell(o, layoutCell), tagArray) // It gave the tuple's size.
		return "T{ " + h.brief(h.cell(layout, classCell)) + h.spellSlots(o, h.brief) + " }"
	}
	return h.spellFields(o)
}

func (h *dataHeap) spellFields(o object) string {
	fields := strings.Fields(fieldNames[o.tag])
	for i, field := range fields {
		cell := h.cell(o, uint64(i+1))
		value := h.brief(cell)
		if name, raw := strings.CutPrefix(field, "*"); raw {
			field, value = name, hex(cell)
		} else if path, ok := h.follow(cell, tagByteArray); ok && o.tag == tagDLL {
			text := path.body[bytesOffset:]
			value = strconv.Quote(string(bytes.TrimRight(text[:min(len(text), shownChars)], "\x00")))
		}
		fields[i] = field + "=" + value
	}
	return strings.Join(fields, " ")
}

func (h *dataHeap) spellSlots(o object, spell func(uint64) string) string {
	var text strings.Builder
	shown := 0
	for slot := range h.slots(o) {
		if shown++; shown > shownSlots {
			return text.String() + " …"
		}
		text.WriteString(" " + spell(slot))
	}
	return text.String()
}

// brief spells a slot: a number, a string or a word as itself, anything else by type and offset.
func (h *dataHeap) brief(slot uint64) string {
	t := tag(slot & tagMask)
	switch {
	case t == tagInteger && h.width == 4:
		return strconv.Itoa(int(int32(slot) >> 4))
	case t == tagInteger:
		return strconv.FormatInt(int64(slot)>>4, 10)
	case slot == falseValue:
		return "f"
	}
	o, ok := h.follow(slot, t)
	switch {
	case !ok || t == tagFree:
		return "invalid(" + hex(slot) + ")"
	case t == tagString:
		return h.quote(o)
	case t == tagWord:
		return string(h.appendWord(nil, o))
	}
	return tagNames[t] + "@" + hex(o.offset)
}

func (h *dataHeap) quote(s object) string {
	quoted := strconv.Quote(string(h.appendString(nil, s, shownChars)))
	if uint64(len(s.body))-h.width.times(firstCharCell) > shownChars {
		return quoted + "…"
	}
	return quoted
}

func spellBytes(data []byte) string {
	if len(data) > shownBytes {
		return fmt.Sprintf("% x …", data[:shownBytes])
	}
	return fmt.Sprintf("% x", data)
}
