package pprof

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/symtab/input"
)

// A heapDialect is one allocator's way to list its stacks. All end with the process's memory map.
type heapDialect struct {
	// header starts the first line, from which parseHeader reads the mean bytes between samples.
	header      string
	parseHeader func(line []byte) (rate float64, ok bool)
	addLine     func(r *heapReader, line []byte) bool
}

// gperftoolsHeap has a line "counts @ addresses" for each stack.
var gperftoolsHeap = heapDialect{header: "heap profile:", parseHeader: parseHeapHeader, addLine: (*heapReader).addRecord}

// heapCounts are "objects: bytes [objects: bytes]": what is in use, then all that was allocated.
type heapCounts [4]int64

func parseCounts(line []byte) (counts heapCounts, rest []byte, ok bool) {
	for i, separator := range []string{":", "[", ":", "]"} {
		var number []byte
		number, line, ok = bytes.Cut(line, []byte(separator))
		count, isNumber := build.ParseWeight(bytes.TrimSpace(number))
		if counts[i] = count; !ok || !isNumber {
			return counts, nil, false
		}
	}
	return counts, bytes.TrimSpace(line), true
}

func parseHeapRecord(line []byte) (counts heapCounts, rest []byte, ok bool) {
	counts, rest, _ = parseCounts(line)
	rest, ok = bytes.CutPrefix(rest, []byte("@"))
	return counts, rest, ok
}

func parseHeapHeader(line []byte) (rate float64, ok bool) {
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("heap profile:"))
	if !ok {
		return 0, false
	}
	_, kind, ok := parseHeapRecord(rest)
	return samplingRate(string(kind)), ok
}

func (d heapDialect) sniff(head input.Head) bool {
	const promptLines = 2
	above := 0
	for line := range head.Lines() {
		line, _, _ = bytes.Cut(line, []byte("\r")) // The reader explains a file whose lines end in bare CRs.
		if _, ok := d.parseHeader(line); ok {
			return true
		}
		if above++; above > promptLines {
			break
		}
	}
	return false
}

// samplingRate returns the mean bytes between samples, from "heap_v2/524288" or the like, or 0 if
// every allocation was recorded.
func samplingRate(kind string) float64 {
	name, digits, _ := strings.Cut(strings.TrimSpace(kind), "/")
	rate, _ := strconv.ParseUint(digits, 10, 64) // No number is no sampling.
	switch name {
	case "heap_v2", "heapz_v2":
		return float64(rate)
	case "heap":
		return float64(rate / 2)
	}
	return 0
}

// unsample scales objects and bytes by the chance that an object of their mean size was sampled.
func unsample(objects, size int64, rate float64) (int64, int64) {
	if rate <= 1 || objects <= 0 || size <= 0 {
		return objects, size
	}
	scale := 1 / (1 - math.Exp(-float64(size)/float64(objects)/rate))
	return build.Weight(float64(objects) * scale), build.Weight(float64(size) * scale)
}

type heapReader struct {
	*legacy
	rate   float64
	frames []profile.FrameID
	// awaitsCounts is set while frames is a stack whose counts are on a later line.
	awaitsCounts bool
}

func readHeap(file input.File, dialect heapDialect) (*profile.Profile, error) {
	r := &heapReader{legacy: newLegacy(
		profile.Metric{Name: "alloc_objects", Unit: "count"}, profile.Metric{Name: "alloc_space", Unit: "bytes"},
		profile.Metric{Name: "inuse_objects", Unit: "count"}, profile.Metric{Name: "inuse_space", Unit: "bytes"},
	)}
	var damage error
	var skipped salvage.Skipped
	var begun, inMap, joined bool
	lines := file.Lines()
	for r.Err == nil && lines.Next() {
		switch line := bytes.TrimSpace(lines.Bytes()); {
		case lines.Cut() && (len(line) == 0 || line[0] != '#'):
			damage = cmp.Or(damage, lines.Errorf("it has no line end, so the file may be cut short"))
		case len(line) == 0 || line[0] == '#':
		case !begun:
			r.rate, begun = dialect.parseHeader(line)
		case inMap && bytes.HasPrefix(line, []byte(dialect.header)):
			// A second profile was joined to the first, and its records are no mappings.
			joined = true
			fallthrough
		case joined:
			skipped.Line(lines.Number(), line)
		case inMap:
			r.space.addLine(line)
		case string(line) == "MAPPED_LIBRARIES:" || string(line) == "--- Memory map: ---":
			inMap = true
		case !dialect.addLine(r, line):
			skipped.Line(lines.Number(), line)
		}
	}
	const noRecord = "that should be a record of allocations or part of the one memory map"
	if skipped.Warn(r.Builder, "line", noRecord); len(r.P.Samples.Stack) == 0 {
		damage = cmp.Or(damage, skipped.Err("line", noRecord))
	}
	if damage == nil && !begun {
		damage = lines.Errorf("the file ends before a line that starts %q", dialect.header)
	}
	return r.finish(cmp.Or(lines.Err(), damage))
}

func (r *heapReader) addRecord(line []byte) bool {
	counts, addresses, ok := parseHeapRecord(line)
	if ok = ok && r.parseStack(addresses); ok {
		r.addSample(counts)
	}
	return ok
}

func (r *heapReader) parseStack(addresses []byte) bool {
	r.frames = r.frames[:0]
	for word := range bytes.FieldsSeq(addresses) {
		address, ok := input.Hex(word)
		if !ok {
			return false
		}
		// A call to the allocator took the stack, so its top is a return address too.
		r.frames = append(r.frames, r.frame(address, true))
	}
	return true
}

func (r *heapReader) addSample(counts heapCounts) {
	objects, size := unsample(counts[0], counts[1], r.rate)
	allObjects, allSize := unsample(counts[2], counts[3], r.rate)
	r.Sample(r.LeafFirst(r.frames), r.thread, allObjects, allSize, objects, size)
}
