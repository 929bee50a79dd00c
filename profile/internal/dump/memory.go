// Package dump holds what the readers of core dumps and minidumps share.
package dump

import (
	"encoding/binary"
	"slices"
	"sort"
	"sync"

	"github.com/symdrop/symdrop/symtab/input"
)

// A Range is Size bytes of a process's memory at Address, which the dump holds at Offset.
type Range struct{ Address, Size, Offset uint64 }

const (
	blockSize  = 16 << 10
	blockCount = 128
)

// Memory is the memory that a dump holds. It reads the file as it is asked, through a cache of 2 MiB,
// and is safe for concurrent use.
type Memory struct {
	file input.File
	// ranges ascend and do not overlap.
	ranges []Range

	mutex sync.Mutex
	// blocks has the file's block number n at n modulo blockCount.
	blocks [blockCount]block
}

type block struct {
	number uint64
	data   []byte
}

// NewMemory takes ranges in any order, and leaves out what lies past the file's end.
// Where ranges overlap, the one that starts first wins.
func NewMemory(file input.File, ranges []Range) *Memory {
	ranges = slices.Clone(ranges)
	sort.SliceStable(ranges, func(i, j int) bool { return ranges[i].Address < ranges[j].Address })
	m := &Memory{file: file, ranges: ranges[:0]}
	var end uint64
	for _, r := range ranges {
		size := min(r.Size, ^r.Address, uint64(file.Size)-min(r.Offset, uint64(file.Size)))
		if overlap := end - min(end, r.Address); overlap < size {
			m.ranges = append(m.ranges, Range{r.Address + overlap, size - overlap, r.Offset + overlap})
			end = r.Address + size
		}
	}
	return m
}

// Read fills p from an address, and returns how many bytes the dump held before the first gap.
func (m *Memory) Read(address uint64, p []byte) (n int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for n < len(p) {
		held := m.at(address + uint64(n))
		if len(held) == 0 {
			break
		}
		n += copy(p[n:], held)
	}
	return n
}

// at returns the bytes from an address to the end of its range or its block.
func (m *Memory) at(address uint64) []byte {
	i := sort.Search(len(m.ranges), func(i int) bool { return m.ranges[i].Address > address }) - 1
	if i < 0 || address-m.ranges[i].Address >= m.ranges[i].Size {
		return nil
	}
	within := address - m.ranges[i].Address
	offset := m.ranges[i].Offset + within
	number := offset / blockSize
	b := &m.blocks[number%blockCount]
	if len(b.data) == 0 || b.number != number {
		data := slices.Grow(b.data[:0], blockSize)[:min(blockSize, uint64(m.file.Size)-number*blockSize)]
		n, _ := m.file.ReadAt(data, int64(number*blockSize)) // What cannot be read is not in the dump.
		b.number, b.data = number, data[:n]
	}
	rest := b.data[min(offset%blockSize, uint64(len(b.data))):]
	return rest[:min(uint64(len(rest)), m.ranges[i].Size-within)]
}

// Word implements machine.Memory.
func (m *Memory) Word(address uint64, size int) (uint64, bool) {
	var word [8]byte
	if m.Read(address, word[:size]) < size {
		return 0, false
	}
	return binary.LittleEndian.Uint64(word[:]), true
}
