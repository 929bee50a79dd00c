// Package symidx reads and writes symbol indexes: every answer of a symbol table, worked out
// once and stored in small blocks, so that a lookup reads a few ranges of the file and little else.
// docs/symidx.md describes the format.
package symidx

import (
	"bytes"
	"fmt"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format is the symbol index.
var Format = symtab.Format{Name: "symbol index", Sniff: sniff, Read: read}

func sniff(head input.Head) bool { return bytes.HasPrefix(head.Bytes, []byte(magic)) }

func read(f input.File) ([]*symtab.Object, error) {
	x, err := openIndex(f)
	if err != nil {
		return nil, err
	}
	object := x.module
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		t, err := x.openTable()
		if err != nil {
			return nil, err
		}
		t.note = companions.Note
		for _, note := range t.notes {
			companions.Note(fmt.Sprintf("%s was written from incomplete symbols: %s", f.Base(), note))
		}
		return t, nil
	}
	object.Describe = x.describe
	return []*symtab.Object{object}, nil
}

// An index is a file whose header and module record have been checked.
type index struct {
	file   input.File
	header header
	module *symtab.Object
}

func openIndex(f input.File) (*index, error) {
	f, err := f.Unpacked()
	if err != nil {
		return nil, err
	}
	h, err := readHeader(f)
	if err != nil {
		return nil, err
	}
	record, err := h.module.read(f, "the module record")
	if err != nil {
		return nil, err
	}
	module := decodeModule(record)
	return &index{file: f, header: h, module: module}, record.Err
}

func (x *index) openTable() (*table, error) {
	record, err := x.header.contents.read(x.file, "the table of contents")
	if err != nil {
		return nil, err
	}
	c := decodeContents(record, x.header.version, x.header.contents.end(), uint64(x.file.Size))
	return &table{file: x.file, version: x.header.version, contents: c}, record.Err
}

// openWhole reads both records of an index.
func openWhole(f input.File) (*symtab.Object, *table, error) {
	x, err := openIndex(f)
	if err != nil {
		return nil, nil, err
	}
	t, err := x.openTable()
	return x.module, t, err
}

func (x *index) describe() (symtab.Description, error) {
	t, err := x.openTable()
	if err != nil {
		return symtab.Description{}, err
	}
	facts := []symtab.Fact{
		{Name: "index version", Value: int(x.header.version)},
		{Name: "address blocks", Value: len(t.addressBlocks)},
		{Name: "symbol blocks", Value: len(t.symbolBlocks)},
		{Name: "unwind rules", Value: len(t.ruleSets) > 0},
		{Name: "code", Value: len(t.codeBlocks) > 0},
	}
	for _, note := range t.notes {
		facts = append(facts, symtab.Fact{Name: "incomplete", Value: note})
	}
	return symtab.Description{Facts: facts}, nil
}

// Verify checks every byte of an index against its checksums, without unpacking its blocks.
// It returns the module that the index describes, with no Open.
func Verify(f input.File) (*symtab.Object, error) {
	module, t, err := openWhole(f)
	if err != nil {
		return nil, err
	}
	return module, fetch(t.file, t.allBlocks(), func(int, []byte) error { return nil })
}
