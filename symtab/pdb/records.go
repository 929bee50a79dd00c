package pdb

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A recordTable is the type stream or the id stream. These can be most of a PDB,
// so only the records' offsets are kept.
type recordTable struct {
	stream
	name    string
	first   uint32
	offsets func() ([]uint32, error)
}

func newRecordTable(s stream, name string) *recordTable {
	t := &recordTable{stream: s, name: name}
	t.offsets = sync.OnceValues(t.scan)
	return t
}

// scan returns the offset of each record, and that of the last one's end.
func (t *recordTable) scan() ([]uint32, error) {
	if t.size == 0 {
		return nil, nil
	}
	b := t.read(0, 20, t.name)
	b.U32()
	offset := int64(b.U32())
	t.first, _ = b.U32(), b.U32()
	end := offset + int64(b.U32())
	if b.Err != nil {
		return nil, b.Err
	}
	records := bufio.NewReaderSize(io.NewSectionReader(t, offset, end-offset), int(min(t.size, 1<<20)))
	offsets := []uint32{uint32(offset)}
	for offset < end {
		length, err := records.Peek(2)
		if err == nil {
			var skipped int
			skipped, err = records.Discard(2 + int(binary.LittleEndian.Uint16(length)))
			offset += int64(skipped)
		}
		if err != nil {
			return offsets, fmt.Errorf("%s at offset %#x: %w", t.name, offset, err)
		}
		offsets = append(offsets, uint32(offset))
	}
	return offsets, nil
}

// record returns kind 0 for an index that the table lacks.
func (t *recordTable) record(index uint32) (kind uint16, content decode.Buffer) {
	offsets, err := t.offsets()
	i := uint64(index - t.first)
	if i+1 >= uint64(len(offsets)) {
		return 0, decode.Buffer{Err: err}
	}
	return nextRecord(t.read(uint64(offsets[i]), uint64(offsets[i+1]-offsets[i]), t.name))
}
