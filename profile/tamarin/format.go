// Package tamarin reads the sampler buffer of Tamarin, the ActionScript 3 virtual machine, as it
// was laid out in mid-2007. Methods, files and types are pointers, which a names file explains.
package tamarin

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format reads a raw copy of the buffer. Its metrics are samples, allocated, freed and live.
// An allocation's type is the leaf frame of its stack.
var Format = profile.Format{
	Name:     "Tamarin sampler buffer",
	Sniff:    sniff,
	Read:     read,
	Settings: []input.Setting{{Name: pointerSizeSetting, Help: "The size of a pointer in the VM, 4 or 8. Without it, the size that decodes further."}},
}

const pointerSizeSetting = "pointer-size"

// sniff has only the first record to go by. The top byte of a time in microseconds is zero
// for two thousand years, which tells a record from text and from filler.
func sniff(head input.Head) bool {
	if len(head.Bytes) < headerSize || head.Bytes[kindOffset-1] != 0 {
		return false
	}
	kind := binary.LittleEndian.Uint32(head.Bytes[kindOffset:])
	return kind == timeSample || kind == allocation || kind == deallocation || kind == rawMemory
}

func read(f input.File, settings input.Settings) (*profile.Profile, error) {
	var d *decoder
	switch size := strings.TrimSpace(settings[pointerSizeSetting]); size {
	case "":
		d = newDecoder(f, guessPointerSize(f))
	case "4", "8":
		d = newDecoder(f, int(size[0]-'0'))
	default:
		return nil, fmt.Errorf("%s is %q; give 4 or 8", pointerSizeSetting, size)
	}
	r := newReader(d)
	for next, ok := d.next(); ok && r.Err == nil; next, ok = d.next() {
		r.add(next)
	}
	switch {
	case errors.Is(d.err, input.ErrLimit):
		return nil, d.err
	case d.offset == 0:
		return nil, fmt.Errorf("%w; write the buffer out again, from its first byte", cmp.Or(d.err, errors.New("it holds no record")))
	case d.err != nil:
		r.Warnf("%v; the records before it (%d) are kept", d.err, r.records)
	}
	r.addFacts()
	return r.Finish()
}
