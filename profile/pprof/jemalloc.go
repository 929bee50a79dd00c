package pprof

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// jemallocHeap is a header with the sampling interval, and then for each stack a line "@ addresses",
// a line "t*: counts" for all threads, and a line "tN: counts" for each thread.
var jemallocHeap = heapDialect{header: "heap_v2/", parseHeader: parseJemallocHeader, addLine: (*heapReader).addJemallocLine}

func parseJemallocHeader(line []byte) (rate float64, ok bool) {
	digits, isHeader := bytes.CutPrefix(bytes.TrimSpace(line), []byte("heap_v2/"))
	if !isHeader {
		return 0, false
	}
	interval, err := strconv.ParseUint(string(digits), 10, 64)
	return float64(interval), err == nil
}

func readJemalloc(file input.File, _ input.Settings) (*profile.Profile, error) {
	p, err := readHeap(file, jemallocHeap)
	if err == nil {
		dropAllocatorFrames(p)
	}
	return p, err
}

// addJemallocLine takes only the totals of each stack, as jeprof does: scaled one by one, the threads' counts
// would not add up to them.
func (r *heapReader) addJemallocLine(line []byte) bool {
	if addresses, isStack := bytes.CutPrefix(line, []byte("@")); isStack {
		lacksCounts := r.awaitsCounts
		r.awaitsCounts = r.parseStack(addresses)
		return r.awaitsCounts && !lacksCounts
	}
	thread, rest, _ := bytes.Cut(line, []byte(":"))
	counts, _, ok := parseCounts(rest)
	if ok = ok && bytes.HasPrefix(thread, []byte("t")); ok && r.awaitsCounts && string(thread) == "t*" {
		r.addSample(counts)
		r.awaitsCounts = false
	}
	return ok
}

// dropAllocatorFrames gives each allocation to the caller of malloc. Every stack ends inside jemalloc's profiler.
func dropAllocatorFrames(p *profile.Profile) {
	inAllocator := func(stack profile.StackID) bool {
		return strings.HasPrefix(p.Modules[p.Frames[p.Stacks[stack].Frame].Module].Name, "libjemalloc")
	}
	for i, whole := range p.Samples.Stack {
		stack := whole
		for inAllocator(stack) {
			stack = p.Stacks[stack].Parent
		}
		p.Samples.Stack[i] = cmp.Or(stack, whole)
	}
}
