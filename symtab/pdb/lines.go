package pdb

import (
	"cmp"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// The kinds of subsection in an object file's line information.
const (
	subsectionLines    = 0xf2
	subsectionFiles    = 0xf4
	subsectionInlinees = 0xf6
)

// A lineTable is the line information of one object file.
type lineTable struct {
	// rows ascend by start.
	rows []row
	// files is the table of checksums, in which a file is known by its entry's offset.
	files []byte
	// inlinees gives, by id index, where each inlined function is defined.
	inlinees map[uint32]place
	names    string
	err      error
}

type place struct{ file, line uint32 }

type row struct {
	start, end uint64
	place
}

func (t *lineTable) fileName(file uint32) string {
	const maxPath = 32 << 10 // The longest that Windows allows.
	b := decode.Buffer{Data: t.files}
	b.MoveTo(uint64(file))
	at := uint64(b.U32())
	if b.Err != nil || at >= uint64(len(t.names)) {
		return ""
	}
	name, _, _ := strings.Cut(t.names[at:min(at+maxPath, uint64(len(t.names)))], "\x00")
	return name
}

func (r *reader) lineTable(module int) (*lineTable, error) {
	const mostCached = 64 << 20
	if t := r.lineTables[module]; t != nil {
		return t, t.err
	}
	m := r.modules[module]
	if r.cachedSize += m.lines.size; r.cachedSize > mostCached {
		clear(r.lineTables)
		r.cachedSize = 0
	}
	t := &lineTable{inlinees: map[uint32]place{}}
	r.lineTables[module] = t
	t.names, t.err = r.fileNames()
	b := m.read(m.lines.offset, m.lines.size, "an object file's lines")
	seen := map[uint64]bool{}
	for b.Left() > 0 {
		kind, size := b.U32(), b.U32()
		subsection := decode.Buffer{Name: b.Name, Origin: b.Origin + uint64(b.Pos)}
		subsection.Data = b.Bytes(uint64(size))
		align(b)
		switch kind {
		case subsectionLines:
			// Functions that the linker folded into one each keep their lines. The first also gives the name.
			if start, isCode := r.readAddress(&subsection); isCode && !seen[start] {
				seen[start] = true
				t.addRows(&subsection, start)
			}
		case subsectionFiles:
			t.files = subsection.Data
		case subsectionInlinees:
			t.addInlinees(&subsection)
		}
		t.err = cmp.Or(t.err, b.Err, subsection.Err)
	}
	slices.SortStableFunc(t.rows, compareRows)
	t.err = cmp.Or(t.err, b.Err)
	return t, t.err
}

func compareRows(a, b row) int { return cmp.Compare(a.start, b.start) }

// addRows reads the lines of one range of code, which come in a block for each source file.
func (t *lineTable) addRows(b *decode.Buffer, start uint64) {
	const hasColumns, lineMask = 1, 1<<24 - 1
	flags, end := b.U16(), start+uint64(b.U32())
	first := len(t.rows)
	for b.Left() > 0 {
		file, count, _ := b.U32(), uint64(b.U32()), b.U32()
		for entries := (decode.Buffer{Data: b.Bytes(8 * count)}); entries.Left() > 0; {
			address, line := start+uint64(entries.U32()), entries.U32()&lineMask
			if line == 0xfeefee || line == 0xf00f00 { // Marks for code that debuggers step through or over.
				line = 0
			}
			t.rows = append(t.rows, row{start: address, end: end, place: place{file, line}})
		}
		if flags&hasColumns != 0 {
			b.Bytes(4 * count)
		}
	}
	rows := t.rows[first:]
	slices.SortStableFunc(rows, compareRows)
	for i := 1; i < len(rows); i++ {
		rows[i-1].end = min(rows[i].start, end)
	}
}

func (t *lineTable) addInlinees(b *decode.Buffer) {
	hasExtraFiles := b.U32() == 1
	for b.Left() > 0 {
		id := b.U32()
		t.inlinees[id] = place{file: b.U32(), line: b.U32()}
		if hasExtraFiles {
			b.Bytes(4 * uint64(b.U32()))
		}
	}
}
