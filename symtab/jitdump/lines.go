package jitdump

import (
	"sort"
	"strings"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A line holds from an offset in its function until the next line.
type line struct {
	offset uint64
	number uint32
	file   string
}

const (
	maxLinesRecord = 16 << 20
	// v8Shift is what V8 adds to each entry's address, to make up for where perf once put the code in its ELF files.
	v8Shift = 0x40
)

func (t *table) linesOf(id int32) []line {
	f := &t.functions[id]
	lines, known := t.lines[id]
	if known || f.linesSize == 0 {
		return lines
	}
	record := make([]byte, min(f.linesSize, maxLinesRecord))
	n, _ := t.file.ReadAt(record, f.linesAt) // Too little shows in decoding.
	lines, ok := t.decodeLines(f, record[:n], "")
	if script := scriptOf(f.name); t.isV8 && !ok && t.isOnlyScriptLike(script) {
		lines, ok = t.decodeLines(f, record[:n], script)
	}
	if !ok {
		t.note("The source lines of some functions are garbled, and are left out.")
	}
	if t.lines == nil {
		t.lines = map[int32][]line{}
	}
	t.lines[id] = lines
	return lines
}

// decodeLines takes a record only if its entries fill it and lie in the function. With a script, it takes
// each file name for a garbled copy of that path.
func (t *table) decodeLines(f *function, record []byte, script string) (lines []line, ok bool) {
	b := decode.Buffer{Data: record, BigEndian: t.bigEndian}
	b.MoveTo(linesSize - 8)
	start, file := f.address, script
	if t.isV8 && t.lowestLine >= v8Shift {
		start += v8Shift
	}
	for count := b.U64(); count > 0; count-- {
		offset, number, _ := b.U64()-start, b.U32(), b.U32()
		if script != "" {
			if keyOf(string(b.Bytes(uint64(len(script))))) != keyOf(script) || b.U8() != 0 {
				return nil, false
			}
		} else if name := b.CString(); string(name) != "\xff" && string(name) != file { // 0xff repeats the name before.
			file = string(name)
		}
		if b.Err != nil || offset > f.size || strings.ContainsFunc(file, func(r rune) bool { return r < ' ' || t.isV8 && r == '\uFFFD' }) {
			return nil, false
		}
		lines = append(lines, line{offset, number, file})
	}
	const mostPadding = 8
	if b.Err != nil || b.Left() > mostPadding {
		return nil, false
	}
	sort.SliceStable(lines, func(i, j int) bool { return lines[i].offset < lines[j].offset })
	return lines, true
}

// Node 20 often writes a script's path with other data in place of its first 16 bytes.
// The function's name has the path too. A scriptKey is the undamaged rest of a path, by which the two are matched.
type scriptKey struct {
	length int
	tail   string
}

func keyOf(path string) scriptKey { return scriptKey{len(path), path[min(len(path), 16):]} }

// scriptOf returns the path in a name such as "JS:*work /srv/app.js:12:5", or "".
func scriptOf(name string) string {
	for range 2 {
		name = name[:max(strings.LastIndexByte(name, ':'), 0)]
	}
	for _, start := range []string{" file://", " /"} {
		if at := strings.Index(name, start); at >= 0 {
			return name[at+1:]
		}
	}
	return ""
}

// isOnlyScriptLike reports whether no other script of the dump, whose code may have been inlined, has the same key.
func (t *table) isOnlyScriptLike(script string) bool {
	if t.scripts == nil {
		t.scripts = map[scriptKey]string{}
		for _, f := range t.functions {
			path := scriptOf(f.name)
			if first, seen := t.scripts[keyOf(path)]; seen && first != path {
				t.scripts[keyOf(path)] = ""
			} else {
				t.scripts[keyOf(path)] = path
			}
		}
	}
	return script != "" && t.scripts[keyOf(script)] == script
}
