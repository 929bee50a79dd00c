package factor

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

const maxHeap = 1 << 30

// An image is a header and what walking its two heaps found. The data heap is kept, since
// pointers lead anywhere in it; the code heap is only streamed.
type image struct {
	header
	file input.File
	// specials is the number of special objects that end the header.
	specials uint64
	heap     *dataHeap
	blocks   []block
	// misfits counts, for each of gcLayouts, the maps that do not fit it.
	misfits [len(gcLayouts)]int
	// fileDamage, dataDamage and codeDamage each say why the rest of that part is lost.
	fileDamage, dataDamage, codeDamage error
}

// loadImage settles the header's length, which differs between releases and is not stored.
func loadImage(packed input.File, h header) *image {
	f, err := packed.Unpacked()
	recent := &image{header: h, file: f, specials: 85, fileDamage: err}
	old := &image{header: h, file: f, specials: 80, fileDamage: err}
	if old.end() == uint64(f.Size) {
		recent, old = old, recent
	}
	if recent.walk(); recent.damage() == nil {
		return recent
	}
	// A recent image that lost just five cells is as long as an old one, so its size does not decide.
	if old.walk(); old.damage() == nil || old.heap.objects+len(old.blocks) > recent.heap.objects+len(recent.blocks) {
		return old
	}
	return recent
}

func (m *image) dataOffset() uint64 { return m.origin + m.width.times(fixedCells+m.specials) }
func (m *image) codeOffset() uint64 { return m.dataOffset() + m.data.stored }
func (m *image) end() uint64        { return m.codeOffset() + m.code.stored }

func (m *image) damage() error { return errors.Join(m.fileDamage, m.dataDamage, m.codeDamage) }

func (m *image) walk() {
	data, readErr := m.readData()
	m.heap = &dataHeap{width: m.width, base: m.data.base, data: data}
	if offset, err := m.heap.walk(); err != nil || readErr != nil {
		m.dataDamage = damageAt("data", m.data, m.dataOffset(), offset, cmp.Or(readErr, err))
	}
	m.codeDamage = m.eachBlock(func(b block, code []byte) bool {
		m.blocks = append(m.blocks, b)
		for i, layout := range gcLayouts {
			if _, ok := parseGCMap(code, layout); !ok {
				m.misfits[i]++
			}
		}
		return true
	})
}

// damageAt places an error by its offset in a heap and, unless that is compressed, in the file.
func damageAt(heap string, e extent, fileOffset, offset uint64, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is cut short")
	}
	if e.stored != e.size {
		return fmt.Errorf("the compressed %s heap at offset %#x: %w", heap, offset, err)
	}
	return fmt.Errorf("the %s heap at offset %#x (%#x in the file): %w", heap, offset, fileOffset+offset, err)
}

// open returns a reader of the heap that is stored at offset.
func (m *image) open(e extent, offset uint64) (io.Reader, error) {
	const readAhead = 1 << 20
	stored := bufio.NewReaderSize(io.NewSectionReader(m.file, int64(offset), int64(e.stored)), int(min(readAhead, m.file.Size)))
	if e.stored == e.size {
		return stored, nil
	}
	if err := input.CheckExpansion(min(e.stored, uint64(m.file.Size)), e.size); err != nil {
		return nil, err
	}
	return input.Zstd(stored, math.MaxUint64)
}

// readData returns as much of the data heap as there is, and allocates no more than that.
func (m *image) readData() (data []byte, err error) {
	if size := uint64(m.file.Size); m.data.stored == m.data.size {
		start := min(m.dataOffset(), size)
		data, err = decode.Range(m.file, start, min(m.data.size, size-start), "the data heap")
	} else if r, openErr := m.open(m.data, m.dataOffset()); openErr != nil {
		return nil, openErr
	} else {
		data, err = io.ReadAll(io.LimitReader(r, int64(m.data.size)))
	}
	if err == nil && uint64(len(data)) < m.data.size {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

func (m *image) noteDamage(note func(string)) {
	for _, err := range []error{m.fileDamage, m.dataDamage, m.codeDamage} {
		if err != nil {
			note(fmt.Sprintf("%s: %v; what came before is kept. Copy or save the image again.", m.file.Base(), err))
		}
	}
}
