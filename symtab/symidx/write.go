package symidx

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
)

const (
	// blockSize is the unpacked size at which a block ends. Every block repeats the names that it
	// uses, so smaller blocks make a larger file, and larger ones a slower lookup.
	blockSize = 32 << 10
	// batchSize is how many answers are held at once.
	batchSize = 16 << 10
)

// A Source is what an index is written from.
type Source struct {
	// Module gives the index its Names, Arch, IDs, Link and Detail.
	Module *symtab.Object
	// Table gives its unwind rules and code too, if it is one that a symtab.Format opened.
	Table symtab.Table
	// Notes says what lessens the table's answers, such as an absent companion file.
	// It is called after the last lookup, and may be nil.
	Notes func() []string
}

// Write writes the index of a source. The same source gives the same bytes.
//
// Damage in the source costs only the answers that it touches. The index records it, and the source's
// notes, for whoever opens it, and Write returns both as warnings.
func Write(w io.Writer, source Source) (warnings []string, err error) {
	var p packer
	c := contents{layout: source.Table.Layout()}
	if c.addressBlocks, err = p.packAnswers(source.Table); err != nil {
		return nil, err
	}
	if c.symbolBlocks, err = p.packSymbols(source.Table); err != nil {
		return nil, err
	}
	if err = p.packUnwinding(source.Table, &c); err != nil {
		return nil, err
	}
	if source.Notes != nil {
		c.notes = slices.Clone(source.Notes())
	}
	// Joined errors have a line each.
	for damage := range strings.SplitSeq(strings.Join(p.damage, "\n"), "\n") {
		if damage != "" && !slices.ContainsFunc(c.notes, func(note string) bool { return strings.Contains(note, damage) }) {
			c.notes = append(c.notes, damage)
		}
	}

	module, toc := encodeModule(source.Module), c.encode()
	if max(len(module), len(toc)) > maxPart {
		return nil, errTooLarge("the table of contents")
	}
	h := header{module: spanOf(module), contents: spanOf(toc)}
	fileSize := uint64(headerSize + len(module) + len(toc) + p.size)
	for _, part := range append([][]byte{h.encode(fileSize), module, toc}, p.packed...) {
		if _, err := w.Write(part); err != nil {
			return nil, err
		}
	}
	return c.notes, nil
}

// A packer holds the packed blocks until the table of contents, which goes before them, is known.
type packer struct {
	deflater *flate.Writer
	scratch  bytes.Buffer
	packed   [][]byte
	size     int
	damage   []string
}

func (p *packer) noteDamage(err error) {
	const most = 16
	if err != nil && len(p.damage) < most && !slices.Contains(p.damage, err.Error()) {
		p.damage = append(p.damage, err.Error())
	}
}

func (p *packer) pack(first uint64, data []byte) (b block, err error) {
	if p.deflater == nil {
		if p.deflater, err = flate.NewWriter(nil, flate.DefaultCompression); err != nil {
			return block{}, err
		}
	}
	p.scratch.Reset()
	p.deflater.Reset(&p.scratch)
	_, err = p.deflater.Write(data)
	if err = errors.Join(err, p.deflater.Close()); err != nil {
		return block{}, err
	}
	if max(len(data), p.scratch.Len()) > maxPart {
		return block{}, errTooLarge(fmt.Sprintf("the answer at address %#x", first))
	}
	p.packed = append(p.packed, bytes.Clone(p.scratch.Bytes()))
	p.size += p.scratch.Len()
	return block{span: spanOf(p.scratch.Bytes()), first: first, unpacked: uint32(len(data))}, nil
}

// changes yields the table's answer at each address where it differs from the one before.
func (p *packer) changes(table symtab.Table) iter.Seq2[uint64, symtab.Location] {
	return func(yield func(uint64, symtab.Location) bool) {
		bounds, err := table.Boundaries()
		p.noteDamage(err)
		if len(bounds) == 0 || bounds[0] != 0 {
			// No byte comes before address 0, so a table need not count it as a boundary.
			bounds = slices.Concat([]uint64{0}, bounds)
		}
		var last symtab.Location
		for batch := range slices.Chunk(bounds, batchSize) {
			answers, err := table.Lookup(batch)
			p.noteDamage(err)
			for i, at := range answers {
				if !sameAnswer(at, last) && !yield(batch[i], at) {
					return
				}
				last = at
			}
		}
	}
}

func sameAnswer(a, b symtab.Location) bool {
	return a.Start == b.Start && a.Size == b.Size && a.Label == b.Label && slices.Equal(a.Also, b.Also) && slices.Equal(a.Frames, b.Frames)
}

func (p *packer) packAnswers(table symtab.Table) ([]block, error) {
	var blocks []block
	var data encoder
	rows := rowWriter{numbers: map[string]uint64{}}
	flush := func() error {
		first := rows.first
		data = rows.finish(data[:0])
		b, err := p.pack(first, data)
		blocks = append(blocks, b)
		return err
	}
	for addr, at := range p.changes(table) {
		if len(at.Frames) > maxFrames {
			return nil, fmt.Errorf("at address %#x: %w", addr, bodies.ErrTooDeep)
		}
		if rows.size() >= blockSize {
			if err := flush(); err != nil {
				return nil, err
			}
		}
		rows.add(addr, at)
	}
	if rows.size() == 0 {
		return nil, nil
	}
	err := flush()
	return blocks, err
}

func (p *packer) packSymbols(table symtab.Table) ([]block, error) {
	symbols, err := table.Symbols()
	p.noteDamage(err)
	var blocks []block
	var data encoder
	var first, previous uint64
	left := symbols.Len()
	for symbol := range symbols.All() {
		if len(data) == 0 {
			first, previous = symbol.Start, symbol.Start
		}
		data.number(symbol.Start - previous)
		data.number(symbol.Size)
		data.number(uint64(symbol.Kind))
		data.text(symbol.Name)
		previous = symbol.Start
		if left--; left == 0 || len(data) >= blockSize {
			b, err := p.pack(first, data)
			if err != nil {
				return nil, err
			}
			blocks, data = append(blocks, b), data[:0]
		}
	}
	return blocks, nil
}
