package pdb

import (
	"cmp"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

func (r *reader) Load(symbol symtab.Symbol) error {
	r.name, r.spans = symbol.Name, r.spans[:0]
	i, found := slices.BinarySearchFunc(r.procedures, symbol.Start, func(p procedure, start uint64) int { return cmp.Compare(p.start, start) })
	if !found {
		return nil // A public symbol has no lines.
	}
	p := r.procedures[i]
	r.name += r.types.parametersOf(p.signature, p.hasID)
	t, err := r.lineTable(p.module)
	if err != nil {
		return err
	}
	first := sort.Search(len(t.rows), func(i int) bool { return t.rows[i].start > p.start })
	end := p.start + p.size
	if next := r.firstAfter(p.start); next < len(r.procedures) {
		end = min(end, r.procedures[next].start)
	}
	for _, row := range t.rows[max(first-1, 0):] {
		if row.start >= end {
			break
		}
		r.spans = append(r.spans, bodies.Span{Start: row.start, End: row.end, File: t.fileName(row.file), Line: row.line})
	}
	if p.end > p.first {
		err = r.addInlineSites(p, t)
	}
	r.spans.Sort()
	return cmp.Or(err, r.types.takeError())
}

func (r *reader) addInlineSites(p procedure, t *lineTable) error {
	b := r.modules[p.module].read(uint64(p.first), uint64(p.end-p.first), "a procedure's records")
	for depth := 0; b.Left() > 0; {
		switch kind, record := nextRecord(b); kind {
		case symInlineSite, symInlineSite2:
			if depth++; depth > bodies.MaxDepth {
				return bodies.ErrTooDeep
			}
			record.Bytes(8)
			id := record.U32()
			if kind == symInlineSite2 {
				record.U32() // How often it ran in training.
			}
			site := site{reader: r, lines: t, base: p.start, depth: depth, name: r.types.function(id)}
			site.place, site.placed = t.inlinees[id]
			if site.run(&record); record.Err != nil {
				return record.Err
			}
		case symInlineSiteEnd:
			depth = max(depth-1, 0)
		}
	}
	return b.Err
}

// AppendChain needs no call sites: each depth has its own line at every address.
func (r *reader) AppendChain(frames []symtab.Frame, addr uint64) ([]symtab.Frame, error) {
	return r.spans.AppendChain(frames, r.name, addr), nil
}

func (r *reader) AppendBoundaries(bounds []uint64) []uint64 { return r.spans.AppendBoundaries(bounds) }

// A site runs the annotations of one inlined call, a small program that yields its code's lines.
type site struct {
	*reader
	lines *lineTable
	depth int
	name  string
	place
	// placed is clear when the line that the annotations count from is unknown.
	placed       bool
	base, offset uint64
	// open is set while the last span waits for its end.
	open bool
}

// The annotations that matter here. The others have one operand, about columns.
const (
	opEnd             = 0
	opSetOffset       = 1
	opSetChunk        = 2
	opAdvance         = 3
	opLength          = 4
	opFile            = 5
	opLine            = 6
	opAdvanceWithLine = 11
	opLengthAdvance   = 12
)

func (s *site) run(b *decode.Buffer) {
	for b.Left() > 0 {
		op := compressed(b)
		if op == opEnd {
			return
		}
		switch operand := compressed(b); op {
		case opSetOffset:
			s.offset = uint64(operand)
		case opSetChunk:
			if operand != 0 {
				return // The rest lies in separated code.
			}
		case opAdvance:
			s.begin(operand)
		case opLength:
			s.offset += uint64(operand)
			s.end(s.offset)
		case opFile:
			s.file = operand
		case opLine:
			s.line += signed(operand)
		case opAdvanceWithLine:
			s.line += signed(operand >> 4)
			s.begin(operand & 0xf)
		case opLengthAdvance:
			s.begin(compressed(b))
			s.end(s.offset + uint64(operand))
		}
	}
}

func (s *site) begin(advance uint32) {
	s.offset += uint64(advance)
	s.end(s.offset)
	span := bodies.Span{Start: s.base + s.offset, Depth: s.depth, Name: s.name}
	if s.placed {
		span.File, span.Line = s.lines.fileName(s.file), s.line
	}
	s.spans, s.open = append(s.spans, span), true
}

func (s *site) end(offset uint64) {
	if s.open {
		s.spans[len(s.spans)-1].End, s.open = s.base+offset, false
	}
}

// compressed reads a big-endian number of 1, 2 or 4 bytes, as its top bits tell.
func compressed(b *decode.Buffer) uint32 {
	switch first := uint32(b.U8()); {
	case first < 0x80:
		return first
	case first < 0xc0:
		return first&0x3f<<8 | uint32(b.U8())
	default:
		return first&0x1f<<24 | uint32(b.U8())<<16 | uint32(b.U8())<<8 | uint32(b.U8())
	}
}

// signed decodes a number whose lowest bit is its sign, for adding modulo 2^32.
func signed(operand uint32) uint32 {
	if operand&1 != 0 {
		return -(operand >> 1)
	}
	return operand >> 1
}
