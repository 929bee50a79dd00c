// Package pdb reads Microsoft program databases: procedures, public symbols, lines and inline sites.
// A table's addresses count from the image's base, which a PDB does not record.
package pdb

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
	"github.com/symdrop/symdrop/symtab/internal/coff"
)

// Format reads a PDB of native code, version 7.
var Format = symtab.Format{Name: "PDB file", Sniff: sniff, Read: read}

func sniff(head input.Head) bool {
	return bytes.HasPrefix(head.Bytes, []byte(magic)) || bytes.HasPrefix(head.Bytes, []byte("Microsoft C/C++ program database 2.00\r\n\x1a"))
}

func read(f input.File) ([]*symtab.Object, error) {
	f, err := f.Unpacked()
	d, readErr := readDatabase(f)
	if err = cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	stem := strings.TrimSuffix(f.Base(), path.Ext(f.Base()))
	object := &symtab.Object{Names: []string{f.Base(), stem + ".exe", stem + ".dll", stem + ".sys"}, Arch: d.arch, Detail: symtab.Lines}
	if !d.id.IsZero() {
		object.IDs = []symtab.ID{d.id}
	}
	if d.stripped {
		object.Detail = symtab.Functions
	}
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		sections, rearranged, err := d.readSections()
		if err != nil {
			return nil, err
		}
		if rearranged {
			companions.Note(f.Base() + " describes code that was rearranged after linking (it has OMAP tables), which is not " +
				"supported. Convert it with dump_syms and add the .sym file.")
			return new(symtab.Index), nil
		}
		var layout symtab.Layout
		for _, s := range sections {
			layout.Segments = append(layout.Segments, symtab.Segment{Address: s.Address, Offset: s.Offset, Size: s.Stored, Executable: s.Executable})
		}
		r := newReader(d, sections)
		return &table{Table: bodies.NewTable(r, layout), frames: sync.OnceValue(r.readFrameData)}, nil
	}
	object.Describe = func() (symtab.Description, error) {
		sections, _, err := d.readSections()
		streams, modulesErr := d.readModules()
		return symtab.Description{
			Facts:    []symtab.Fact{{Name: "public symbols only", Value: d.stripped}, {Name: "object files", Value: len(streams)}},
			Listings: []symtab.Listing{coff.ListSections(sections, 0)},
		}, errors.Join(err, modulesErr)
	}
	return []*symtab.Object{object}, nil
}
