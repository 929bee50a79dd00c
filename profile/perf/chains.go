package perf

import (
	"math/bits"

	"github.com/symdrop/symdrop/profile/internal/salvage"
)

// A mode says whose an address is.
type mode uint8

const (
	userMode mode = iota
	kernelMode
	// guestMode is a virtual machine or a hypervisor, of which nothing more is known.
	guestMode
	// A rootMode link holds a process id, since an address means something only in its process.
	rootMode
	// A placeholderMode link stands for the callers that are still in a raw stack.
	placeholderMode
)

// modeOf reads the PERF_RECORD_MISC_CPUMODE bits of a record.
func modeOf(misc uint16) mode {
	switch misc & 7 {
	case 1:
		return kernelMode
	case 3, 4, 5:
		return guestMode
	}
	return userMode
}

// A link is one address of a call chain.
type link struct {
	address  uint64
	caller   chainID
	mode     mode
	isReturn bool
}

// A chainID is a position in chains.links. 0 is none.
type chainID int32

// chains stores call chains as a tree, so that a million samples of a few chains take little room.
type chains struct {
	links []link
	// slots is an open-addressed set of links. It is asked once for each frame of each sample,
	// which Go's maps do too slowly in WebAssembly.
	slots []chainID
	shift int
}

func (l link) hash() uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return (l.address*goldenRatio>>16 ^ l.address ^ uint64(l.caller)<<8) * goldenRatio
}

func (c *chains) root(pid int32) chainID { return c.add(link{address: uint64(pid), mode: rootMode}) }

// intern returns the chain in which caller calls links, which are innermost first.
func (c *chains) intern(caller chainID, links []link) chainID {
	if c.slots == nil {
		c.grow()
	}
	for i := len(links) - 1; i >= 0; i-- {
		l := links[i]
		l.caller = caller
		// Most links are known, and lie in the first slot tried.
		if caller = c.slots[l.hash()>>c.shift]; caller == 0 || c.links[caller] != l {
			caller = c.add(l)
		}
	}
	return caller
}

func (c *chains) add(l link) chainID {
	if 2*len(c.links) >= len(c.slots) {
		c.grow()
	}
	slot := c.slot(l)
	if *slot == 0 {
		*slot = chainID(len(c.links))
		c.links = append(c.links, l)
	}
	return *slot
}

func (c *chains) slot(l link) *chainID {
	i := int(l.hash() >> c.shift)
	for c.slots[i] != 0 && c.links[c.slots[i]] != l {
		i = (i + 1) & (len(c.slots) - 1)
	}
	return &c.slots[i]
}

func (c *chains) grow() {
	if c.links == nil {
		c.links = make([]link, 1)
	}
	width := max(10, bits.Len(uint(len(c.links)))+1)
	c.slots, c.shift = make([]chainID, 1<<width), 64-width
	for id := 1; id < len(c.links); id++ {
		*c.slot(c.links[id]) = chainID(id)
	}
}

// deferredChains are the user parts of chains that came in records of their own (--call-graph fp,defer).
type deferredChains struct {
	waiting  []waitingSample
	byCookie map[uint64]chainID
}

type waitingSample struct {
	position int
	cookie   uint64
}

func (r *dataReader) deferredChain(f *fields) {
	cookie := f.u64()
	r.links = r.links[:0]
	r.readChain(f.array(f.u64(), 8), userMode)
	if r.deferred.byCookie == nil {
		r.deferred.byCookie = map[uint64]chainID{}
	}
	r.deferred.byCookie[cookie] = r.chains.intern(0, r.links)
}

// joinDeferred puts each waiting sample's chain on top of its user part.
func (r *dataReader) joinDeferred() {
	joined := map[[2]chainID]chainID{}
	var unjoined salvage.Skipped
	for _, waiting := range r.deferred.waiting {
		s := &r.samples[waiting.position]
		parts := [2]chainID{s.chain, r.deferred.byCookie[waiting.cookie]}
		if _, ok := joined[parts]; !ok && parts[1] != 0 {
			r.links = r.chains.appendLinks(r.links[:0], parts[0])
			// A sample taken in user code has its instruction in both parts.
			r.links = r.chains.appendLinks(r.links[:r.userStart()], parts[1])
			joined[parts] = r.chains.intern(r.chains.root(s.pid), r.links)
		}
		if parts[1] != 0 {
			s.chain = joined[parts]
		} else if _, isEmpty := r.deferred.byCookie[waiting.cookie]; !isEmpty {
			unjoined.Record("in sample %d of the file", int64(waiting.position)+1)
		}
	}
	unjoined.Warn(r.Builder, "user call chain", "that the kernel deferred and the file does not hold")
}

// appendLinks appends the links of a chain, innermost first.
func (c *chains) appendLinks(links []link, id chainID) []link {
	for ; id != 0 && c.links[id].mode != rootMode; id = c.links[id].caller {
		links = append(links, c.links[id])
	}
	return links
}
