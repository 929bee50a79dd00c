package gopclntab

import (
	"encoding/binary"
	"errors"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// Since Go 1.18 the table holds offsets from two symbols, runtime.text and go:func.*. A stripped file
// gives their addresses only in the runtime's moduledata, a structure that starts with a pointer to
// the table. These are the positions of its words.
const (
	namesWord       = 1
	countWord       = 17
	textWord        = 22
	funcDataWord118 = 38
	funcDataWord120 = 40
	moduleWords     = 48
)

type module [moduleWords]uint64

// address returns where a word points. A Mach-O file with chained fix-ups keeps other things in a
// pointer's high bits and may count from the image's base, so only differences are trusted.
func (m *module) address(word int, table uint64) uint64 {
	const unused = 64 - 36
	return table + uint64(int64(m[word]-m[0])<<unused>>unused)
}

func (r *reader) readModule() error {
	var m module
	found := false
	err := r.eachDataSection(func(_ symtab.Segment, data []byte) bool {
		found = r.findModule(data, &m) || r.pointerSize == 8 && !r.bigEndian && r.findRelocatedModule(data, &m)
		return found
	})
	if found {
		r.text = m.address(textWord, r.Table.Address)
		return r.findFuncData(&m)
	}
	if r.text = r.statedText; r.text == 0 {
		return errors.Join(err, errors.New("the start of the Go code is not recorded; add the file as it was before stripping"))
	}
	return nil
}

func (r *reader) findModule(data []byte, m *module) bool {
	b := r.buffer(data)
	for at := 0; at+moduleWords*r.pointerSize <= len(data); at += r.pointerSize {
		if b.Pos = at + countWord*r.pointerSize; b.Uint(r.pointerSize) != uint64(r.count)+1 {
			continue
		}
		b.Pos = at
		for i := range m {
			m[i] = b.Uint(r.pointerSize)
		}
		if m.address(namesWord, 0) == r.namesOffset {
			return true
		}
	}
	return false
}

// findRelocatedModule takes data for ELF relocations. In a library or PIE, lld leaves pointers
// zero in the file and their values in the addends.
func (r *reader) findRelocatedModule(data []byte, m *module) bool {
	const size, addendAt = 24, 16
	word := binary.LittleEndian.Uint64
	for first := 0; first+size <= len(data); first += size {
		if word(data[first+addendAt:]) != r.Table.Address {
			continue
		}
		*m = module{}
		for at := first; at+size <= len(data) && at < first+moduleWords*size; at += size {
			if i := (word(data[at:]) - word(data[first:])) / 8; i < moduleWords {
				m[i] = word(data[at+addendAt:])
			}
		}
		if m.address(namesWord, 0) == r.namesOffset {
			return true
		}
	}
	return false
}

// findFuncData tries the word where go:func.* is known to be and those after it, since releases
// add fields to moduledata without changing the table's magic number.
func (r *reader) findFuncData(m *module) error {
	first := funcDataWord120
	if r.version < go120 {
		first = funcDataWord118
	}
	for word := first; word < moduleWords; word++ {
		data, err := r.readFrom(m.address(word, r.Table.Address))
		if err != nil {
			return err
		}
		if r.holdsInlineTrees(data) {
			r.funcData = data
			break
		}
	}
	return nil
}

// readFrom returns the rest of the section that holds address, or nil if none does.
func (r *reader) readFrom(address uint64) ([]byte, error) {
	for _, section := range r.Sections {
		if skip := address - section.Address; skip < section.Size {
			return decode.Range(r.File, section.Offset+skip, section.Size-skip, "the Go inline trees")
		}
	}
	return nil, nil
}

// holdsInlineTrees checks that the first trees would name functions and point inside their callers.
func (r *reader) holdsInlineTrees(data []byte) bool {
	const enough = 32
	named := 0
	for i, checked := 0, 0; i < r.count && checked < enough; i++ {
		f, err := r.function(i)
		if err != nil {
			break
		}
		if !f.hasTree {
			continue
		}
		name, site, err := r.inlinedCall(data, f, 0)
		if err != nil || uint64(site) >= f.size || cString(r.names, name) == "" || name > 0 && r.names[name-1] != 0 {
			return false
		}
		if checked++; name > 0 {
			named++
		}
	}
	return named > 0
}
