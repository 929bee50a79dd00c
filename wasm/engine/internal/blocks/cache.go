// Package blocks keeps recently read blocks of files. In a browser a read costs about a
// millisecond however small it is, so small reads are rounded up and remembered.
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
	// maxRun is the most blocks that are read at once.
	maxRun = 32
)

// A Cache holds the blocks of any number of files, 16 MiB at most. Its zero value is ready.
type Cache struct {
	mutex  sync.Mutex
	byKey  map[key]*list.Element
	recent list.List // of *block, the most recently used first
	run    []byte    // scratch space for one read of the source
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
	if len(available) >= maxRun/2*blockSize {
		// Whoever asks for this much keeps it, and caching it would only push out the headers.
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
	if c.byKey[k] == nil {
		if err := c.readRun(k); err != nil {
			return nil, err
		}
	}
	element := c.byKey[k]
	c.recent.MoveToFront(element)
	return element.Value.(*block).data, nil
}

// readRun reads a block, and as many after it as are held just before it. So reading onwards
// doubles the size of each read, in any number of places at once, and reading at random does not.
func (c *Cache) readRun(first key) error {
	held := func(blocks int64) bool { return c.byKey[key{first.file, first.start + blocks*blockSize}] != nil }
	count := int64(1)
	for count < maxRun && held(-count) && !held(count) {
		count++
	}
	size := int(min(count*blockSize, first.file.size-first.start))
	c.run = slices.Grow(c.run[:0], size)[:size]
	if n, err := first.file.source.ReadAt(c.run, first.start); n < size {
		return err
	}
	if c.byKey == nil {
		c.byKey = map[key]*list.Element{}
	}
	for at := 0; at < size; at += blockSize {
		b := c.spareBlock()
		b.key, b.data = key{first.file, first.start + int64(at)}, append(b.data[:0], c.run[at:min(at+blockSize, size)]...)
		c.byKey[b.key] = c.recent.PushFront(b)
	}
	return nil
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
