package pack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
)

// A Cut says what an excerpt is to keep besides the answers that were asked for.
type Cut struct {
	// Checksum is the CRC-32 of the whole file, or 0 if it is not needed.
	Checksum uint32
	// KeepsName picks further symbols to name. The rest keep only their bounds, by which addresses are
	// placed as they would be with the whole file.
	KeepsName func(name string) bool
}

// Excerpt returns the excerpt of a file with these objects.
func (r *Recorder) Excerpt(objects []*symtab.Object, cut Cut) (data []byte, err error) {
	var record encoder
	var indexes bytes.Buffer
	record.count(len(objects))
	for _, o := range objects {
		// An object that was never opened is known by its header alone.
		t, source := r.tables[o], symidx.Source{Module: o, Table: new(symtab.Index)}
		var x extras
		if t != nil && t.Table == nil {
			return nil, errors.New("its content cannot be read")
		} else if t != nil {
			part := t.cut(cut)
			source.Table, x = part, t.extras
			x.held = part.held
		}
		before := indexes.Len()
		if _, err := symidx.Write(&indexes, source); err != nil {
			return nil, err
		}
		record.count(indexes.Len() - before)
		x.encode(&record)
	}
	if len(record) > maxRecord {
		return nil, fmt.Errorf("its variables are %w of 64 MiB", input.ErrLimit)
	}
	data = []byte(magic)
	for _, field := range []uint32{version, cut.Checksum, uint32(len(record))} {
		data = binary.LittleEndian.AppendUint32(data, field)
	}
	data = binary.LittleEndian.AppendUint32(data, crc32.Update(crc32.ChecksumIEEE(data), crc32.IEEETable, record))
	return slices.Concat(data, record, indexes.Bytes()), nil
}

func sortedKeys(set map[uint64]bool) []uint64 { return slices.Sorted(maps.Keys(set)) }

// A part is a table that knows only the addresses that an excerpt keeps. It reports no damage, which the excerpt stores separately.
type part struct {
	Cut
	whole           *recorded
	held, functions spans
}

func (t *recorded) cut(cut Cut) *part {
	p := &part{Cut: cut, whole: t, functions: t.functions.merged()}
	held := slices.Clone(p.functions)
	for address := range t.asked {
		held = append(held, span{address, address + 1})
	}
	p.held = held.merged()
	return p
}

func (p *part) Layout() symtab.Layout { return p.whole.Layout() }

// Files and Within tell the index's writer where to take code and unwind rules from, and which.
func (p *part) Files(yield func(table symtab.Table, shift uint64) bool) {
	if len(p.functions) > 0 {
		yield(p.whole.Table, 0)
	}
}

func (p *part) Within(start, end uint64) iter.Seq2[uint64, uint64] {
	return p.functions.Within(start, end)
}

// Boundaries lists every held byte if they are few. The whole table's boundaries cost a decoding of all of it.
func (p *part) Boundaries() (bounds []uint64, _ error) {
	const fewBytes = 4 << 20
	size := uint64(0)
	for _, s := range p.held {
		size += s.end - s.start
		bounds = append(bounds, s.start, s.end)
	}
	if size <= fewBytes {
		for _, s := range p.held {
			for address := s.start + 1; address < s.end; address++ {
				bounds = append(bounds, address)
			}
		}
	} else {
		all, _ := p.whole.Boundaries()
		bounds = append(bounds, slices.DeleteFunc(slices.Clone(all), func(address uint64) bool { return !p.held.hold(address) })...)
	}
	slices.Sort(bounds)
	return slices.Compact(bounds), nil
}

func (p *part) Lookup(addrs []uint64) ([]symtab.Location, error) {
	locations := make([]symtab.Location, len(addrs))
	held := slices.DeleteFunc(slices.Clone(addrs), func(address uint64) bool { return !p.held.hold(address) })
	if len(held) == 0 {
		return locations, nil
	}
	found, _ := p.whole.Table.Lookup(held)
	for i, address := range addrs {
		if len(found) > 0 && address == held[0] {
			locations[i], found, held = found[0], found[1:], held[1:]
		}
	}
	return locations, nil
}

func (p *part) Symbols() (*symtab.Index, error) {
	var b symtab.IndexBuilder
	if len(p.held) == 0 && !p.whole.listsSymbols {
		return b.Build(p.Layout()), nil
	}
	all, _ := p.whole.Table.Symbols()
	for s := range all.All() {
		// A scan of a stack tells calls of other modules by their stubs' names.
		isStub := p.whole.unwinds && strings.HasSuffix(s.Name, "@plt")
		if isStub || p.held.overlap(s.Start, s.Start+s.Size) || p.KeepsName(s.Name) {
			b.Add([]byte(s.Name), s.Start, s.Size, s.Kind)
		} else if s.Kind != symtab.Label {
			b.Add(nil, s.Start, s.Size, s.Kind)
		}
	}
	return b.Build(p.Layout()), nil
}
