package elf

import (
	"fmt"
	"path"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
)

// companions finds the files that hold the rest of one file's DWARF.
type companions struct {
	symtab.Companions
	owner *file
	// split holds the split DWARF of each object that was tried, or nil if it has none.
	split   map[*symtab.Object]*dwarf.File
	missing int
}

func (c *companions) supplement() *dwarf.File {
	link := c.owner.supplementLink()
	if link.path == "" {
		c.Note(c.owner.Base() + " refers to a dwz file but does not say which, so some names are missing.")
		return nil
	}
	id := symtab.BuildID(link.id, c.owner.order())
	for _, object := range c.Find(link.path, id) {
		if f, err := open(object.File); err == nil {
			return f.dwarf()
		}
	}
	c.Note(fmt.Sprintf("%s shares names with other files through dwz, so some are missing, above all those of inlined functions. "+
		"Add %s (build ID %s), which is in the same debug package or one that it depends on.", c.owner.Base(), link.path, id))
	return nil
}

// maxNamedMissing keeps a program of a thousand units from giving a thousand notes.
const maxNamedMissing = 3

func (c *companions) offerSplit(name string, try func(*dwarf.File) bool) {
	names := c.owner.names()
	name = strings.ReplaceAll(name, `\`, "/")
	stale := false
	for _, wanted := range append(packageNames(names), name) {
		for _, object := range c.Find(wanted, symtab.ID{}) {
			if d := c.splitOf(object); d != nil && try(d) {
				return
			}
			stale = true
		}
	}
	switch c.missing++; {
	case c.missing <= maxNamedMissing && stale:
		c.Note(fmt.Sprintf("The split DWARF given for %s is from another build, so its inlined calls are missing. "+
			"Add the %s or %s.dwp of this build.", c.owner.Base(), path.Base(name), names[0]))
	case c.missing <= maxNamedMissing:
		c.Note(fmt.Sprintf("%s was built with split DWARF, so inlined calls are missing. Add %s, or %s.dwp.", c.owner.Base(), name, names[0]))
	case c.missing == maxNamedMissing+1:
		c.Note(fmt.Sprintf("%s needs more .dwo files than are named here. Add the whole build folder, or %s.dwp.", c.owner.Base(), names[0]))
	}
}

func packageNames(modules []string) []string {
	var names []string
	for _, module := range modules {
		names = append(names, module+".dwp")
	}
	return names
}

func (c *companions) splitOf(object *symtab.Object) *dwarf.File {
	d, tried := c.split[object]
	if !tried {
		if f, err := open(object.File); err == nil {
			d = f.splitDWARF()
		}
		c.split[object] = d
	}
	return d
}
