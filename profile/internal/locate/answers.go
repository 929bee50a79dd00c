package locate

import (
	"slices"

	"github.com/symdrop/symdrop/symtab"
)

// A batch of longBatch addresses or more is long, and no more than mostRemembered answers of either kind are kept.
const longBatch, mostRemembered = 1 << 12, 1 << 18

// An answerCache remembers what a table said, so that resolving again decodes nothing again.
// The zero value is empty.
type answerCache struct {
	// small collects the answers to short batches, as a server gets them.
	small map[uint64]symtab.Location
	// addrs and locations are the last long batch, kept as it came. A map would take three times the memory.
	addrs     []uint64
	locations []symtab.Location
}

func (c *answerCache) get(addr uint64) (symtab.Location, bool) {
	if at, found := slices.BinarySearch(c.addrs, addr); found {
		return c.locations[at], true
	}
	location, found := c.small[addr]
	return location, found
}

// unknown returns those of addrs that have no answer here.
func (c *answerCache) unknown(addrs []uint64) []uint64 {
	isKnown := func(addr uint64) bool { _, known := c.get(addr); return known }
	if !slices.ContainsFunc(addrs, isKnown) {
		return addrs
	}
	return slices.DeleteFunc(slices.Clone(addrs), isKnown)
}

// put keeps locations itself if the batch is long.
func (c *answerCache) put(addrs []uint64, locations []symtab.Location) {
	switch {
	case len(addrs) > mostRemembered:
	case len(addrs) >= longBatch:
		c.addrs, c.locations = slices.Clone(addrs), locations
	default:
		if c.small == nil || len(c.small) > mostRemembered {
			c.small = map[uint64]symtab.Location{}
		}
		for i, addr := range addrs {
			c.small[addr] = locations[i]
		}
	}
}
