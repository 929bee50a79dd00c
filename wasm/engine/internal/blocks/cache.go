// Package blocks keeps recently read blocks of files. In a browser a read at a new place costs
// about a millisecond however small it is, so small reads are rounded up and remembered.
package blocks

import (
	"container/list"
	"errors"
	"io"
	"slices"
	"sync"
)

const (
	blockSize = 64 << 10
	maxBlocks = 256
)

// A Cache holds the blocks of any number of files, 16 MiB at most. Its zero value is ready.
type Cache struct {
	mutex  sync.Mutex
	byKey  map[key]*list.Element
	recent list.List // of *block, the most recently used first
}

type key struct {
	file  *file
	start int64
}

type block struct {
	key
	data []byte
}

type file struct {
	cache  *Cache
	source io.ReaderAt
	size   int64
}

// Open returns a reader of the first size bytes of source that goes through the cache.
func (c *Cache) Open(source io.ReaderAt, size int64) io.ReaderAt {
	return &file{cache: c, source: source, size: size}
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("read at a negative offset")
	}
	available := p[:min(int64(len(p)), max(f.size-offset, 0))]
	read := f.readCached
	if offset+int64(len(available)) > blockSize && len(available) >= blockSize {
		// Whoever asks for this much keeps it. Only a file's head is asked for again and again.
		read = f.source.ReadAt
	}
	n, err := read(available, offset)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *file) readCached(p []byte, offset int64) (n int, err error) {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		data, err := f.cache.load(key{f, at - at%blockSize})
		if err != nil {
			return n, err
		}
		n += copy(p[n:], data[at%blockSize:])
	}
	return n, nil
}

func (c *Cache) load(k key) ([]byte, error) {
	if element := c.byKey[k]; element != nil {
		c.recent.MoveToFront(element)
		return element.Value.(*block).data, nil
	}
	b, size := c.spareBlock(), int(min(blockSize, k.file.size-k.start))
	b.key, b.data = k, slices.Grow(b.data[:0], size)[:size]
	if n, err := k.file.source.ReadAt(b.data, k.start); n < size {
		return nil, err
	}
	if c.byKey == nil {
		c.byKey = map[key]*list.Element{}
	}
	c.byKey[k] = c.recent.PushFront(b)
	return b.data, nil
}

// spareBlock returns a new block, or when the cache is full the one that has lain unused the longest.
func (c *Cache) spareBlock() *block {
	if c.recent.Len() < maxBlocks {
		return new(block)
	}
	oldest := c.recent.Remove(c.recent.Back()).(*block)
	delete(c.byKey, oldest.key)
	return oldest
}
