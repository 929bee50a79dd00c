package pack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/symtab/symidx"
)

const (
	// magic is not that of a symbol index, so that nothing takes an excerpt for a whole one.
	magic      = "\x89SYMCUT\n"
	headerSize = 24
	maxRecord  = 64 << 20
)

// Format reads an excerpt: what one symbol file says of the functions that some inputs need.
var Format = symtab.Format{
	Name:  "pack's excerpt",
	Sniff: func(head input.Head) bool { return bytes.HasPrefix(head.Bytes, []byte(magic)) },
	Read:  readExcerpt,
}

// readRecord checks an excerpt's header, and returns the record that follows it and where that ends.
func readRecord(f input.File) (d *decoder, end int64, err error) {
	header := make([]byte, headerSize)
	if n, err := f.ReadAt(header, 0); n < headerSize {
		return nil, 0, fmt.Errorf("reading its header: %w", err)
	}
	field := func(n int) int64 { return int64(binary.LittleEndian.Uint32(header[len(magic)+4*n:])) }
	switch {
	case field(0) > version:
		return nil, 0, errNewer(field(0))
	case field(0) == 0 || field(2) > min(maxRecord, f.Size-headerSize):
		return nil, 0, errors.New("its header is damaged, or it is cut short")
	}
	record := make([]byte, field(2))
	if n, err := f.ReadAt(record, headerSize); n < len(record) {
		return nil, 0, fmt.Errorf("reading its record: %w", err)
	}
	if crc32.Update(crc32.ChecksumIEEE(header[:headerSize-4]), crc32.IEEETable, record) != uint32(field(3)) {
		return nil, 0, errors.New("its record fails its checksum")
	}
	return &decoder{data: record}, headerSize + field(2), nil
}

// OriginalChecksum returns the CRC-32 of the file that an excerpt stands for, by which a debug link names that file.
// It is 0 if no link had asked for it.
func OriginalChecksum(excerpt input.File) uint32 {
	var field [4]byte
	_, _ = excerpt.ReadAt(field[:], int64(len(magic))+4) // Reading the excerpt has checked its header.
	return binary.LittleEndian.Uint32(field[:])
}

func readExcerpt(f input.File) (objects []*symtab.Object, err error) {
	d, offset, err := readRecord(f)
	if err != nil {
		return nil, err
	}
	d.each(func() {
		size, x := int64(min(d.number(), uint64(f.Size-offset))), decodeExtras(d)
		var found []*symtab.Object
		if d.err == nil {
			found, d.err = symidx.Format.Read(input.File{Name: f.Name, Size: size, ReaderAt: io.NewSectionReader(f, offset, size)})
		}
		if offset += size; d.err == nil {
			objects = append(objects, standIn(found[0], f.Base(), x))
		}
	})
	if d.err != nil {
		return nil, d.err
	}
	return objects, nil
}

func standIn(index *symtab.Object, name string, x extras) *symtab.Object {
	object := *index
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		opened, err := index.Open(companions)
		table, ok := opened.(indexTable)
		if !ok {
			return nil, err
		}
		for _, note := range x.notes {
			companions.Note(note)
		}
		return &excerpt{indexTable: table, extras: x, name: name, note: companions.Note}, nil
	}
	return &object
}

type indexTable interface {
	symtab.Table
	machine.Unwinder
	machine.Code
}

// An excerpt answers as its original did, or not at all.
type excerpt struct {
	indexTable
	extras
	name string
	note func(message string)
}

func (t *excerpt) noteAbsence() {
	t.note(fmt.Sprintf("Some addresses are not in this pack, which has only what its own input needs of %s. Add the whole file.", t.name))
}

func (t *excerpt) Lookup(addrs []uint64) ([]symtab.Location, error) {
	if slices.ContainsFunc(addrs, func(address uint64) bool { return !t.held.hold(address) }) {
		t.noteAbsence()
	}
	locations, err := t.indexTable.Lookup(addrs)
	if err == nil && len(t.damage) > 0 {
		err = errors.New(t.damage[0])
	}
	return locations, err
}

// Caller implements machine.Unwinder.
func (t *excerpt) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	if !t.held.hold(address) {
		t.noteAbsence()
		return symtab.ErrNoUnwindInfo
	}
	return t.indexTable.Caller(address, regs, memory)
}

// Variables implements machine.Inspector.
func (t *excerpt) Variables(stack []machine.Frame, process machine.Process) ([][]machine.Variable, error) {
	if len(stack) == 0 {
		return nil, nil
	}
	for _, r := range t.variables[digestOfFrame(stack[0])] {
		if r.digestIn(stack, process) == r.digest {
			return r.calls, nil
		}
	}
	return nil, nil
}

// Constant implements machine.Image.
func (t *excerpt) Constant(address uint64, size int) (value uint64, ok bool) {
	for i := range size {
		b, ok := t.constants[address+uint64(i)]
		if !ok {
			return 0, false
		}
		value |= uint64(b) << (8 * i)
	}
	return value, true
}

// Static implements machine.Image.
func (t *excerpt) Static(address uint64) (name string, start uint64) {
	return t.statics[address].name, t.statics[address].start
}
