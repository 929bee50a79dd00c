package elf

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
)

type relocation struct {
	offset, symbol, addend uint64
	kind                   uint32
}

func (f *file) eachRelocation(s *section, visit func(relocation)) error {
	b := f.content(s)
	for b.Left() > 0 {
		r := relocation{offset: b.Uint(f.word)}
		if info := b.Uint(f.word); f.word == 8 {
			r.symbol, r.kind = info>>32, uint32(info)
		} else {
			r.symbol, r.kind = info>>8, uint32(info&0xff)
		}
		if s.kind == sectionRela {
			r.addend = b.Uint(f.word)
		}
		if b.Err == nil {
			visit(r)
		}
	}
	return b.Err
}

// absoluteRelocations returns the kinds that store a symbol's address in 4 and in 8 bytes, which
// are all that DWARF needs on these machines.
func (f *file) absoluteRelocations() (short, long uint32, known bool) {
	switch f.machine {
	case machineX86, machinePPC:
		return 1, 1, true
	case machineARM:
		return 2, 2, true
	case machineX86_64:
		return 10, 1, true
	case machineARM64:
		return 258, 257, true
	case machinePPC64:
		return 1, 38, true
	case machineS390:
		return 4, 22, true
	}
	return 0, 0, false
}

func (f *file) canRelocate(s *section) bool {
	_, _, known := f.absoluteRelocations()
	return known && !strings.HasPrefix(s.name, ".zdebug")
}

// relocated returns a debug section of a relocatable file as a linker would complete it,
// with .text at 0. The work is done on first use.
func (f *file) relocated(number uint32) dwarf.Section {
	stored := f.debugSection(f.sectionAt(number))
	size := cmp.Or(stored.Unpacked, stored.Size)
	content := lazyBytes(sync.OnceValues(func() ([]byte, error) {
		data, err := stored.Bytes(f.sectionAt(number).name)
		if err != nil {
			return nil, err
		}
		return data, f.relocate(number, data)
	}))
	return dwarf.Section{File: input.File{Name: f.Name, Size: int64(min(size, 1024*uint64(f.Size))), ReaderAt: content}, Size: size}
}

type lazyBytes func() ([]byte, error)

func (content lazyBytes) ReadAt(p []byte, offset int64) (int, error) {
	data, err := content()
	if err != nil {
		return 0, err
	}
	return bytes.NewReader(data).ReadAt(p, offset)
}

func (f *file) relocate(number uint32, data []byte) error {
	list := f.find(func(s *section) bool { return (s.kind == sectionRel || s.kind == sectionRela) && s.info == number })
	if list == nil {
		return nil
	}
	symbols, err := f.symbolTable(f.sectionAt(list.link))
	short, long, _ := f.absoluteRelocations()
	listErr := f.eachRelocation(list, func(r relocation) {
		size := uint64(8)
		if r.kind == short {
			size = 4
		} else if r.kind != long {
			return
		}
		if r.offset > uint64(len(data)) || size > uint64(len(data))-r.offset {
			err = cmp.Or(err, fmt.Errorf("%s points past its section, at offset %#x", list.name, r.offset))
			return
		}
		target := symbols.at(r.symbol)
		value := target.value + r.addend
		if home := f.sectionAt(uint32(target.section)); f.holdsCode(home) {
			value += f.loadAddress(home)
		} else if home != nil && home.isCode() {
			value += 1 << (8*size - 1) // Out of the way of .text.
		}
		f.store(data[r.offset:][:size], value, list.kind == sectionRel)
	})
	return cmp.Or(err, listErr)
}

// store writes value into field, or adds it to what is there.
func (f *file) store(field []byte, value uint64, add bool) {
	if f.bigEndian {
		slices.Reverse(field)
		defer slices.Reverse(field)
	}
	for i := range field {
		if add {
			value += uint64(field[i])
		}
		field[i], value = byte(value), value>>8
	}
}
