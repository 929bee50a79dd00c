package wasm

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

const (
	moduleNameSubsection   = 0
	functionNameSubsection = 1
)

// The kinds of import and export.
const (
	kindFunction = iota
	kindTable
	kindMemory
	kindGlobal
	kindTag
)

// functions places each function by its index, in which the imported ones come first.
type functions struct {
	layout symtab.Layout
	sizes  []uint32
}

func (m *module) readFunctions() (*functions, error) {
	f := &functions{layout: symtab.Layout{Segments: []symtab.Segment{{Offset: m.code.offset, Size: m.code.size, Executable: true}}}}
	imported, err := m.countImportedFunctions()
	if err != nil {
		return nil, err
	}
	for range imported {
		f.layout.Entries, f.sizes = append(f.layout.Entries, symtab.NoEntry), append(f.sizes, 0)
	}
	b := m.read(m.code, "the code section")
	for count := b.ULEB(); count > 0 && b.Err == nil; count-- {
		size := b.ULEB()
		f.layout.Entries, f.sizes = append(f.layout.Entries, uint64(b.Pos)), append(f.sizes, uint32(size))
		if b.Bytes(size); size == 0 {
			b.Failf("a function has no body")
		}
	}
	return f, b.Err
}

func (m *module) countImportedFunctions() (count int, err error) {
	if m.imports.size == 0 {
		return 0, nil
	}
	b := m.read(m.imports, "the import section")
	for left := b.ULEB(); left > 0 && b.Err == nil; left-- {
		readName(b)
		readName(b)
		switch kind := b.U8(); kind {
		case kindFunction:
			b.ULEB()
			count++
		case kindTable:
			skipValueType(b)
			skipLimits(b)
		case kindMemory:
			skipLimits(b)
		case kindGlobal:
			skipValueType(b)
			b.U8()
		case kindTag:
			b.U8()
			b.ULEB()
		default:
			b.Failf("imports of kind %d are unknown", kind)
		}
	}
	return count, b.Err
}

func skipValueType(b *decode.Buffer) {
	const nullableReference, reference = 0x63, 0x64
	if code := b.U8(); code == nullableReference || code == reference {
		b.SLEB()
	}
}

func skipLimits(b *decode.Buffer) {
	const hasMaximum, hasPageSize = 1, 8
	flags, _ := b.U8(), b.ULEB()
	if flags&hasMaximum != 0 {
		b.ULEB()
	}
	if flags&hasPageSize != 0 {
		b.ULEB()
	}
}

// readSymbols names each function from the name section or, failing that, from the exports.
func (m *module) readSymbols(f *functions) (*symtab.Index, error) {
	names, exported := make([][]byte, len(f.sizes)), make([]bool, len(f.sizes))
	err := m.readExports(func(index uint64, name []byte) {
		if index < uint64(len(names)) && !exported[index] {
			names[index], exported[index] = name, true
		}
	})
	err = errors.Join(err, m.readNames(func(index uint64, name []byte) {
		if index < uint64(len(names)) {
			names[index] = name
		}
	}))
	var builder symtab.IndexBuilder
	builder.Grow(len(names), int(m.names.size))
	for i, entry := range f.layout.Entries {
		kind := symtab.Private
		if exported[i] {
			kind = symtab.Public
		}
		if len(names[i]) > symtab.MaxName {
			err = cmp.Or(err, fmt.Errorf("the name of function %d is %w of 1 MiB", i, input.ErrLimit))
		}
		if entry != symtab.NoEntry {
			builder.Add(names[i], entry, uint64(f.sizes[i]), kind)
		}
	}
	return builder.Build(f.layout), err
}

func (m *module) readExports(found func(index uint64, name []byte)) error {
	if m.exports.size == 0 {
		return nil
	}
	b := m.read(m.exports, "the export section")
	for left := b.ULEB(); left > 0 && b.Err == nil; left-- {
		if name, kind, index := readName(b), b.U8(), b.ULEB(); kind == kindFunction && b.Err == nil {
			found(index, name)
		}
	}
	return b.Err
}

func (m *module) readNames(found func(index uint64, name []byte)) error {
	b := m.read(m.names, "the name section")
	for b.Left() > 0 {
		if id, size := b.U8(), b.ULEB(); id != functionNameSubsection {
			b.Bytes(size)
			continue
		}
		for left := b.ULEB(); left > 0 && b.Err == nil; left-- {
			if index, name := b.ULEB(), readName(b); b.Err == nil {
				found(index, name)
			}
		}
		break
	}
	return b.Err
}
