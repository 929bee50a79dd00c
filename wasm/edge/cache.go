package edge

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// pageSize lets the first page of most indexes hold their header and table of contents too.
	pageSize   = 64 << 10
	cacheBytes = 12 << 20
	// freshFor is how long an index that was replaced elsewhere can still be answered from.
	freshFor = time.Minute
)

// A page is a part of a stored index. It is never changed.
type page struct {
	pageKey
	data []byte
	// The first page also tells the file's size and edition, and when the store last did.
	size    int64
	edition uint32
	read    time.Time
}

// A pageKey's edition keeps apart the pages of files that had one name. It is 0 for a first page.
type pageKey struct {
	name    string
	edition uint32
	number  int64
}

// A pageCache holds the pages used last. No lock is held while the store is asked, so that
// no request waits on another's I/O, which a Worker forbids.
type pageCache struct {
	mutex sync.Mutex
	pages map[pageKey]*list.Element
	// recent has the page used last at its front.
	recent list.List
	bytes  int
	// forgotten counts the calls of forget.
	forgotten atomic.Int64
}

func (c *pageCache) get(key pageKey) *page {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	element := c.pages[key]
	if element == nil {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(*page)
}

func (c *pageCache) put(p *page) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if old := c.pages[p.pageKey]; old != nil {
		c.remove(old)
	}
	c.pages[p.pageKey] = c.recent.PushFront(p)
	for c.bytes += p.cost(); c.bytes > cacheBytes; {
		c.remove(c.recent.Back())
	}
}

func (p *page) cost() int {
	const overhead = 512
	return len(p.data) + overhead
}

func (c *pageCache) remove(element *list.Element) {
	p := c.recent.Remove(element).(*page)
	delete(c.pages, p.pageKey)
	c.bytes -= p.cost()
}

func (c *pageCache) forget(name string) {
	c.forgotten.Add(1)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for key, element := range c.pages {
		if key.name == name {
			c.remove(element)
		}
	}
}
