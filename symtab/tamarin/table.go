package tamarin

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A table holds the names to show for one kind of pointer, each as a symbol of one byte.
type table struct {
	*symtab.Index
	kind int
}

func readNames(f input.File) (tables [len(kinds)]table, damage error) {
	var builders [len(kinds)]symtab.IndexBuilder
	lines, started := f.Lines(), false
	for lines.Next() {
		kind, pointer, name, ok := parseLine(lines.Bytes())
		switch {
		case ok:
			started = true
			builders[kind].Add(display(kind, pointer, name), pointer, 1, symtab.Public)
			if len(name) > symtab.MaxName {
				damage = cmp.Or(damage, lines.Errorf("a name is %w of 1 MiB", input.ErrLimit))
			}
			if lines.Cut() {
				damage = cmp.Or(damage, lines.Errorf("it has no line end; if the file is cut short, so is its last name"))
			}
		// A prompt or a title may stand above the first name.
		case started && damage == nil && len(bytes.TrimSpace(lines.Bytes())) > 0:
			damage = lines.Errorf("expected method, file or type, a hex pointer and a name with tabs between them; such lines are skipped")
		}
	}
	for kind := range tables {
		tables[kind] = table{builders[kind].Build(symtab.Layout{}), kind}
	}
	return tables, cmp.Or(lines.Err(), damage)
}

func display(kind int, pointer uint64, name []byte) []byte {
	switch {
	case kind == fileKind:
		return filePath(name)
	case len(name) == 0:
		return fmt.Appendf(nil, "(anonymous %x)", pointer)
	}
	return name
}

// filePath turns the compiler's ROOT;PACKAGE;FILE into a path.
func filePath(name []byte) []byte {
	separator := byte('/')
	if bytes.IndexByte(name, '\\') >= 0 {
		separator = '\\'
	}
	path := make([]byte, 0, len(name))
	for _, c := range name {
		if c != ';' {
			path = append(path, c)
		} else if n := len(path); n == 0 || path[n-1] != '/' && path[n-1] != '\\' {
			path = append(path, separator)
		}
	}
	return path
}

// Lookup implements symtab.Table. Names repeat, so a frame's identity is its pointer.
func (t table) Lookup(pointers []uint64) ([]symtab.Location, error) {
	locations, err := t.Index.Lookup(pointers)
	for i, location := range locations {
		if len(location.Frames) > 0 {
			f := &location.Frames[0]
			f.Display, f.Name = f.Name, fmt.Sprintf("%s@%x", f.Name, pointers[i])
			f.Runtime = t.kind == typeKind || strings.HasPrefix(f.Display, "[") && strings.HasSuffix(f.Display, "]")
		}
	}
	return locations, err
}
