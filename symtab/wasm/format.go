// Package wasm reads WebAssembly modules: their name section, exports and DWARF.
//
// A table's addresses count from the start of the code section's content, as DWARF's do.
// Engines print offsets in the whole module, which Layout.Segments converts.
package wasm

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
)

// Format reads a WebAssembly module in binary form.
var Format = symtab.Format{
	Name:  "WebAssembly module",
	Sniff: func(head input.Head) bool { return bytes.HasPrefix(head.Bytes, []byte("\x00asm")) },
	Read:  read,
}

func read(f input.File) ([]*symtab.Object, error) {
	f, unpackErr := f.Unpacked()
	m, err := readModule(f)
	if m.code.size == 0 {
		return nil, cmp.Or(unpackErr, err, errors.New("it has no code section; add the whole module, as built before stripping"))
	}
	object := &symtab.Object{Names: m.possibleNames(), Arch: "wasm32", Detail: symtab.Exports}
	if len(m.buildID) > 0 {
		object.IDs = []symtab.ID{{Code: hex.EncodeToString(m.buildID)}}
	}
	switch {
	case m.debug.HasLines():
		object.Detail = symtab.Lines
	case m.names.size > 0:
		object.Detail = symtab.Functions
	}
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		if m.debugFile != "" && !m.debug.HasLines() && len(companions.Find(m.debugFile, symtab.ID{})) == 0 {
			companions.Note(fmt.Sprintf("The DWARF of %s is in %s. Add that file for lines and inlined calls.", f.Base(), m.debugFile))
		}
		functions, err := m.readFunctions()
		if err != nil {
			return nil, err
		}
		return dwarf.NewTable(&m.debug, func() (*symtab.Index, error) { return m.readSymbols(functions) }, functions.layout), nil
	}
	object.Describe = func() (symtab.Description, error) {
		return symtab.Description{Facts: []symtab.Fact{
			{Name: "code offset", Value: fmt.Sprintf("%#x", m.code.offset)},
			{Name: "name section", Value: m.names.size > 0},
			{Name: "DWARF", Value: m.debug.HasLines()},
		}}, nil
	}
	return []*symtab.Object{object}, cmp.Or(unpackErr, err)
}

// possibleNames lets app.debug.wasm and Emscripten's app.wasm.debug.wasm stand for app.wasm.
func (m *module) possibleNames() []string {
	file := m.file.Base()
	stem := file
	for slices.Contains([]string{".wasm", ".debug", ".dbg", ".dwarf", ".names", ".sym", ".symbols", ".unstripped"}, path.Ext(stem)) {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	var names []string
	for _, name := range []string{stem + ".wasm", file, stem, m.ownName} {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
