package symidx

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// maxSymbolBytes limits the unpacked list of symbols, which is the one part that is read whole.
const maxSymbolBytes = 1 << 30

// A table keeps no block between lookups, and only a few for unwinding, so its memory does not grow with use.
type table struct {
	file    input.File
	version uint32
	contents

	symbols    *symtab.Index
	symbolsErr error

	unwinding
	// note is told of the damage that unwinding meets. It may be nil.
	note func(message string)
}

// An unpacker is the memory that inflating takes. A server would otherwise allocate it for each request.
type unpacker struct {
	source   bytes.Reader
	inflater io.Reader
	data     []byte
}

var unpackers = sync.Pool{New: func() any { return &unpacker{inflater: flate.NewReader(new(bytes.Reader))} }}

// unpack inflates each of blocks in turn and has use decode it.
func (t *table) unpack(blocks []block, use func(i int, b *decode.Buffer)) error {
	u := unpackers.Get().(*unpacker)
	defer unpackers.Put(u)
	return fetch(t.file, blocks, func(i int, packed []byte) error {
		u.source.Reset(packed)
		u.data = slices.Grow(u.data[:0], int(blocks[i].unpacked))[:blocks[i].unpacked]
		b := decode.Buffer{Name: "its content", Data: u.data}
		if b.Err = u.inflater.(flate.Resetter).Reset(&u.source, nil); b.Err == nil {
			_, b.Err = io.ReadFull(u.inflater, u.data)
		}
		if b.Err == nil {
			use(i, &b)
		}
		if b.Err != nil {
			return fmt.Errorf("the block at offset %#x is damaged: %w: %s", blocks[i].offset, b.Err, writeAgain)
		}
		return nil
	})
}

func (t *table) Lookup(addrs []uint64) ([]symtab.Location, error) {
	// hit[i] answers addrs[starts[i]:starts[i+1]].
	var hit []block
	var starts []int
	previous := -1
	for i, addr := range addrs {
		n := blockAt(t.addressBlocks, addr)
		if n > previous {
			hit, starts, previous = append(hit, t.addressBlocks[n]), append(starts, i), n
		}
	}
	starts = append(starts, len(addrs))

	locations := make([]symtab.Location, len(addrs))
	rows := rowReader{version: t.version}
	err := t.unpack(hit, func(n int, b *decode.Buffer) {
		rows.reset(b, hit[n].first)
		for i := starts[n]; i < starts[n+1]; i++ {
			locations[i] = rows.at(addrs[i])
		}
	})
	return locations, err
}

func (t *table) Boundaries() ([]uint64, error) {
	var bounds []uint64
	rows := rowReader{version: t.version}
	err := t.unpack(t.addressBlocks, func(n int, b *decode.Buffer) {
		for rows.reset(b, t.addressBlocks[n].first); rows.more; rows.advance() {
			if len(bounds) > 0 && rows.next <= bounds[len(bounds)-1] {
				b.Failf("the rows are out of order")
				return
			}
			bounds = append(bounds, rows.next)
		}
	})
	return bounds, err
}

func (t *table) Symbols() (*symtab.Index, error) {
	if t.symbols == nil {
		var builder symtab.IndexBuilder
		t.symbolsErr = t.eachSymbol(builder.Add)
		t.symbols = builder.Build(t.layout)
	}
	return t.symbols, t.symbolsErr
}

func (t *table) eachSymbol(use func(name []byte, start, size uint64, kind symtab.Kind)) error {
	total := uint64(0)
	for _, b := range t.symbolBlocks {
		total += uint64(b.unpacked)
	}
	if total > maxSymbolBytes {
		return fmt.Errorf("the list of symbols is %w of %d GiB", input.ErrLimit, maxSymbolBytes>>30)
	}
	return t.unpack(t.symbolBlocks, func(n int, b *decode.Buffer) {
		for start := t.symbolBlocks[n].first; b.Left() > 0; {
			start += atMost(b, math.MaxUint64-start, "the distance between two symbols")
			size, kind, name := b.ULEB(), atMost(b, uint64(symtab.Label), "a symbol's kind"), text(b)
			if b.Err == nil {
				use(name, start, size, symtab.Kind(kind))
			}
		}
	})
}

func (t *table) Layout() symtab.Layout { return t.layout }
