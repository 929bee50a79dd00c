package nm

import (
	"bytes"
	"errors"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// SizeFormat reads what size prints for a Mach-O file: one Object for each row. Its Table has no
// symbols, and a Layout whose one Segment, at address 0, has the size of __TEXT.
var SizeFormat = symtab.Format{Name: "size listing", Sniff: sniffSize, Read: readSize}

func isSizeHeader(text []byte) bool {
	first, rest := field(text)
	second, _ := field(rest)
	return string(first) == "__TEXT" && string(second) == "__DATA"
}

func sniffSize(head input.Head) bool {
	const linesAbove = 3
	seen := 0
	for text := range head.Lines() {
		if isSizeHeader(text) {
			return true
		}
		if seen++; seen > linesAbove {
			break
		}
	}
	return false
}

func readSize(f input.File) ([]*symtab.Object, error) {
	var origins []origin
	var sizes []uint64
	lines := f.Lines()
	for started := false; lines.Next(); {
		text := lines.Bytes()
		if !started || isSizeHeader(text) || len(bytes.TrimSpace(text)) == 0 {
			started = started || isSizeHeader(text)
			continue
		}
		size, from, ok := parseSizeRow(text)
		if ok {
			sizes, origins = append(sizes, size), append(origins, from)
		} else if len(sizes) == 0 {
			return nil, lines.Errorf("expected six sizes, starting with that of __TEXT; run size again")
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if len(sizes) == 0 {
		return nil, errors.New("no sizes follow the header; run size again")
	}
	severalFiles := slices.ContainsFunc(origins, func(o origin) bool { return o.file != origins[0].file })
	objects := make([]*symtab.Object, len(sizes))
	for i, size := range sizes {
		objects[i] = identify(f, origins[i], !severalFiles)
		objects[i].Detail = symtab.Exports
		objects[i].Open = func(symtab.Companions) (symtab.Table, error) {
			return new(symtab.IndexBuilder).Build(symtab.Layout{Segments: []symtab.Segment{{Size: size, Executable: true}}}), nil
		}
		objects[i].Describe = func() (symtab.Description, error) {
			return symtab.Description{Facts: []symtab.Fact{{Name: "size of __TEXT", Value: size}}}, nil
		}
	}
	return objects, nil
}

// parseSizeRow reads "__TEXT __DATA __OBJC others dec hex [FILE]".
func parseSizeRow(text []byte) (size uint64, from origin, ok bool) {
	first, rest := field(text)
	var last []byte
	for range 5 {
		last, rest = field(rest)
	}
	size, ok = decimal(first)
	_, isHex := input.Hex(last)
	return size, parseOrigin(rest), ok && isHex
}
