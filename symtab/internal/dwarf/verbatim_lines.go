package dwarf

import (
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/verbatim"
)

// A lineTable is a unit's line program, decoded whole with the columns and discriminators that a batch skips.
type lineTable struct {
	lineProgram
	isSound bool
	paths   map[uint64]verbatim.Path
	// runs is nil until a row is asked for, since declarations need only the header.
	runs rangeMap[[]fullRow]
}

type fullRow struct {
	row
	column, discriminator uint32
}

func newLineTable(u *unit) *lineTable {
	t := &lineTable{paths: map[uint64]verbatim.Path{}}
	t.isSound = t.open(u)
	if t.spare == nil { // The program lies in a page, which the section may reuse.
		t.code.Data, t.operandCounts = slices.Clone(t.code.Data), slices.Clone(t.operandCounts)
	}
	return t
}

// placeIn returns the place of the instruction at an address.
func (k *keeper) placeIn(t *lineTable, addr uint64) (verbatim.Call, bool) {
	if t.runs == nil && t.isSound {
		k.decodeRows(t)
	}
	runs := t.runs.at(addr)
	if len(runs) == 0 {
		return verbatim.Call{}, false
	}
	rows := runs[len(runs)-1]
	r := rows[sort.Search(len(rows), func(i int) bool { return rows[i].address > addr })-1]
	return verbatim.Call{File: t.parts(uint64(r.file)), Line: r.line, Column: r.column, Discriminator: r.discriminator}, true
}

func (k *keeper) decodeRows(t *lineTable) {
	t.tabulateEffects()
	t.runs = rangeMap[[]fullRow]{}
	for t.code.Left() > 0 {
		rows := t.readFullSequence(&t.code, k.spareRows[:0])
		if k.spareRows = rows; len(rows) < 2 {
			continue
		}
		if r := (Range{rows[0].address, rows[len(rows)-1].address}); r.Start < r.End && k.code.isLive(r) {
			t.runs.add(r, slices.Clone(rows))
		}
	}
	t.unit.ok(t.code.Err)
	t.code.Data, t.operandCounts, t.spare = nil, nil, nil
	t.runs.sort()
}

// readFullSequence appends the rows of the next sequence, or none if it has no end.
func (t *lineTable) readFullSequence(b *decode.Buffer, rows []fullRow) []fullRow {
	const opSetColumn, opSetDiscriminator = 5, 4
	now := fullRow{row: row{file: 1, line: 1}}
	for ended := false; !ended; {
		if b.Left() == 0 {
			return nil
		}
		opcode := b.U8()
		effect := &t.effects[opcode]
		now.address += uint64(effect.address)
		now.line += uint32(effect.line)
		switch {
		case effect.kind == emitsRow:
		case effect.kind == emitsNothing:
			continue
		case opcode == opSetColumn:
			now.column = uint32(b.ULEB())
			continue
		case opcode == opExtended && b.Left() > 2 && b.Data[b.Pos] > 1 && b.Data[b.Pos] < 0x80 && b.Data[b.Pos+1] == opSetDiscriminator:
			b.Pos += 2
			now.discriminator = uint32(b.ULEB())
			continue
		default:
			if ended = t.runOther(b, opcode, &now.row); !ended {
				continue
			}
		}
		// Of several rows at one address, the last describes the instruction.
		if last := len(rows) - 1; last >= 0 && rows[last].address == now.address {
			rows = rows[:last]
		}
		rows, now.discriminator = append(rows, now), 0
	}
	return rows
}

// parts returns the path of the file with this number, as the header gives it.
func (t *lineTable) parts(number uint64) verbatim.Path {
	path, known := t.paths[number]
	if known || number >= uint64(len(t.files)) {
		return path
	}
	u, file := t.unit, t.files[number]
	if path.Name = u.textIn(secLine, file.name); path.Name != "" {
		path.CompilationDirectory, path.InFirstDirectory = u.text(u.root.get(atCompDir)), file.directory == 0
		if file.directory < uint64(len(t.directories)) {
			path.Directory = u.textIn(secLine, t.directories[file.directory].name)
		}
	}
	t.paths[number] = path
	return path
}
