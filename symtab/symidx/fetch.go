package symidx

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/symdrop/symdrop/symtab/input"
)

// In an object store a read costs a round trip, and bytes cost little. So blocks that lie near each
// other are read together with what is between them, and a few reads are made at once.
const (
	// targetReads is the number of reads above which wider gaps are read too.
	targetReads = 24
	// smallGap is always cheaper to read than to skip.
	smallGap = 16 << 10
	// maxRead bounds memory. Only a single block can be larger.
	maxRead = 1 << 20
	// parallelReads is as many connections as Cloudflare lets one request hold open.
	parallelReads = 6
)

// A run is the blocks [from, to) of a list, read at once.
type run struct {
	from, to int
	data     []byte
	err      error
}

// planRuns groups blocks, which ascend, by reading across the narrowest gaps between them.
func planRuns(blocks []block) []run {
	var gaps []uint64
	for i := 1; i < len(blocks); i++ {
		gaps = append(gaps, blocks[i].offset-blocks[i-1].end())
	}
	widest := uint64(smallGap)
	if len(blocks) > targetReads {
		widest = max(widest, slices.Sorted(slices.Values(gaps))[len(blocks)-targetReads-1])
	}
	var runs []run
	for i, b := range blocks {
		if last := len(runs) - 1; i > 0 && gaps[i-1] <= widest && b.end()-blocks[runs[last].from].offset <= maxRead {
			runs[last].to++
		} else {
			runs = append(runs, run{from: i, to: i + 1})
		}
	}
	return runs
}

func (r *run) read(f input.File, blocks []block, buffer *[]byte) {
	start := blocks[r.from].offset
	size := int(blocks[r.to-1].end() - start)
	*buffer = slices.Grow((*buffer)[:0], size)
	r.data = (*buffer)[:size]
	if n, err := f.ReadAt(r.data, int64(start)); n < size {
		r.err = fmt.Errorf("reading blocks at offset %#x: %w", start, err)
	}
}

// visit passes on each block that has its checksum, and returns the first error.
func (r *run) visit(blocks []block, use func(i int, packed []byte) error) error {
	if r.err != nil {
		return r.err
	}
	var first error
	for i := r.from; i < r.to; i++ {
		packed := r.data[blocks[i].offset-blocks[r.from].offset:][:blocks[i].size]
		err := blocks[i].check(packed, "the block")
		if err == nil {
			err = use(i, packed)
		}
		first = cmp.Or(first, err)
	}
	return first
}

// readBuffers spares a server the collection of some megabytes after each request.
var readBuffers = sync.Pool{New: func() any { return new([parallelReads][]byte) }}

// fetch calls use for each of blocks in order, with bytes that are valid during the call.
// It goes on past damage, and returns the first error.
func fetch(f input.File, blocks []block, use func(i int, packed []byte) error) error {
	buffers := readBuffers.Get().(*[parallelReads][]byte)
	defer readBuffers.Put(buffers)
	var first error
	for runs := range slices.Chunk(planRuns(blocks), parallelReads) {
		var reading sync.WaitGroup
		for i := 1; i < len(runs); i++ {
			reading.Go(func() { runs[i].read(f, blocks, &buffers[i]) })
		}
		runs[0].read(f, blocks, &buffers[0])
		reading.Wait()
		for i := range runs {
			first = cmp.Or(first, runs[i].visit(blocks, use))
		}
	}
	return first
}
