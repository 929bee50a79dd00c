// Package breakpad reads Breakpad's text symbol files. Their addresses count from the module's base.
package breakpad

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
)

// Format reads a .sym file, as the dump_syms of Breakpad and of Mozilla write it.
var Format = symtab.Format{
	Name:  "Breakpad symbol file",
	Sniff: func(head input.Head) bool { _, ok := readHeader(head); return ok },
	Read:  read,
}

type header struct {
	system, arch, name string
	id                 symtab.ID
	// binary is the name of a Windows module, whose own name is that of its PDB.
	binary, generator string
	// publicOnly is set when PUBLIC records come first, with no FILE or FUNC in the head.
	publicOnly bool
}

func (h *header) isWindows() bool { return strings.EqualFold(h.system, "windows") }

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

func readHeader(head input.Head) (h header, ok bool) {
	const linesAbove, guidDigits = 3, 32
	above := 0
	for line := range head.Lines() {
		keyword, rest := field(bytes.TrimSpace(line))
		switch {
		case !ok && string(keyword) == "MODULE":
			parts := strings.SplitN(string(rest), " ", 4)
			if len(parts) < 4 || len(parts[2]) < guidDigits || !isHex(parts[2]) {
				return h, false
			}
			h, ok = header{system: parts[0], arch: parts[1], id: symtab.ID{Debug: strings.ToUpper(parts[2])}, name: parts[3], publicOnly: true}, true
		case !ok:
			if above++; above > linesAbove {
				return h, false
			}
		case string(keyword) == "INFO":
			h.readInfo(rest)
		case string(keyword) == "FILE", string(keyword) == "FUNC":
			h.publicOnly = false
			return h, true
		}
	}
	return h, ok
}

func (h *header) readInfo(text []byte) {
	switch key, value := field(text); string(key) {
	case "CODE_ID":
		if id, binary := field(value); isHex(string(id)) {
			h.binary = string(binary)
			// On Windows it is only a time and a size, which two modules of one build can share.
			if !h.isWindows() {
				h.id.Code = string(id)
			}
		}
	case "GENERATOR":
		h.generator = string(value)
	}
}

func (h *header) names(file string) []string {
	var names []string
	for _, name := range []string{h.name, h.binary, strings.TrimSuffix(file, ".sym")} {
		if name = path.Base(strings.ReplaceAll(name, `\`, "/")); name != "." && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func read(f input.File) ([]*symtab.Object, error) {
	head, err := f.Head()
	h, ok := readHeader(head)
	if !ok {
		return nil, errors.Join(err, errors.New("it does not start with a MODULE record"))
	}
	object := &symtab.Object{Names: h.names(f.Base()), Arch: symtab.Arch(h.arch), Detail: symtab.Lines}
	if h.publicOnly {
		object.Detail = symtab.Functions
	}
	if !h.id.IsZero() {
		object.IDs = []symtab.ID{h.id}
	}
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		r := &reader{file: f, windows: h.isWindows(), note: companions.Note}
		return &table{Table: bodies.NewTable(r, symtab.Layout{}), reader: r, arch: object.Arch}, nil
	}
	object.Describe = func() (symtab.Description, error) {
		facts := []symtab.Fact{{Name: "system", Value: h.system}}
		if h.generator != "" {
			facts = append(facts, symtab.Fact{Name: "generator", Value: h.generator})
		}
		return symtab.Description{Facts: facts}, nil
	}
	return []*symtab.Object{object}, nil
}
