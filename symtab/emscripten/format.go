// Package emscripten reads the symbol map that emcc --emit-symbol-map writes beside a WebAssembly module:
// a line INDEX:NAME for each function.
package emscripten

import (
	"bytes"
	"encoding/hex"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/rows"
)

// Format is an Emscripten symbol map, such as app.js.symbols.
var Format = symtab.Format{Name: "Emscripten symbol map", Sniff: sniff, Read: read}

const (
	// maxFunctions is the most that browsers allow in a module, and as many imports.
	maxFunctions = 2_000_000
	// firstAddress is where the functions are put when the module is not at hand. No offset in a module reaches it.
	firstAddress = 1 << 40
)

func parseLine(line []byte) (index int, name []byte, ok bool) {
	digits, name, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
	if len(digits) == 0 || digits[0]-'0' > 9 || len(name) == 0 {
		return 0, nil, false
	}
	index, err := strconv.Atoi(string(digits))
	return index, name, err == nil && index < maxFunctions
}

// sniff wants the indices to count up from 0, and the file's usual name, since grep -n prints much the same.
func sniff(head input.Head) bool {
	next := 0
	count := rows.Count(head, func(line []byte) bool {
		index, _, ok := parseLine(line)
		if ok = ok && (index == next || next > 1 && index > next); ok {
			next = index + 1
		}
		return ok
	})
	const fewestUnderAnyName = 3
	return count >= fewestUnderAnyName || count > 0 && path.Ext(head.File.Base()) == ".symbols"
}

func read(f input.File) ([]*symtab.Object, error) {
	stem := f.Base()
	for slices.Contains([]string{".symbols", ".js", ".mjs", ".html", ".wasm", ".json", ".txt"}, path.Ext(stem)) {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	open := func(companions symtab.Companions) (symtab.Table, error) {
		return readTable(f, moduleTable(stem+".wasm", companions), companions)
	}
	return []*symtab.Object{{Names: []string{stem + ".wasm", stem}, Arch: "wasm32", Detail: symtab.Functions, Open: open}}, nil
}

// moduleTable returns the table of the module itself, if it was given too, or nil.
func moduleTable(name string, companions symtab.Companions) symtab.Table {
	for _, o := range companions.Find(name, symtab.ID{}) {
		if o.Open == nil || o.File.Base() != name {
			continue
		}
		// The module's damage is told where it is used itself.
		if table, err := o.Open(companions); err == nil && len(table.Layout().Entries) > 0 {
			return table
		}
	}
	return nil
}

// readTable puts each name where module has that function. With no module, a function is one address.
func readTable(f input.File, module symtab.Table, companions symtab.Companions) (symtab.Table, error) {
	var builder symtab.IndexBuilder
	var layout symtab.Layout
	if module != nil {
		layout = module.Layout()
		for _, segment := range layout.Segments {
			builder.End(segment.Address + segment.Size)
		}
	}
	notes, err := rows.Read(f, func(line []byte) ([]byte, bool) {
		index, name, ok := parseLine(line)
		for ok && module == nil && len(layout.Entries) <= index {
			layout.Entries = append(layout.Entries, firstAddress+uint64(len(layout.Entries)))
		}
		if ok && index < len(layout.Entries) && layout.Entries[index] != symtab.NoEntry {
			size := uint64(symtab.Unsized)
			if module == nil {
				size = 1
			}
			builder.Add(unescape(name), layout.Entries[index], size, symtab.Public)
		}
		return name, ok
	})
	for _, note := range notes {
		companions.Note(note)
	}
	if module != nil {
		for _, entry := range layout.Entries {
			builder.End(entry)
		}
	}
	return builder.Build(layout), err
}

// unescape decodes the \28 with which Binaryen spells a bracket, a space or a comma in a name.
func unescape(name []byte) []byte {
	if bytes.IndexByte(name, '\\') < 0 {
		return name
	}
	plain := make([]byte, 0, len(name))
	for i := 0; i < len(name); i++ {
		var decoded [1]byte
		if name[i] == '\\' && i+2 < len(name) {
			if _, err := hex.Decode(decoded[:], name[i+1:i+3]); err == nil {
				plain, i = append(plain, decoded[0]), i+2
				continue
			}
		}
		plain = append(plain, name[i])
	}
	return plain
}
