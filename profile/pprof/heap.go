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

const heapHeader = "heap profile:"

// A heapRecord is "objects: bytes [objects: bytes] @ rest": what is in use, then all that was allocated.
type heapRecord struct {
	counts [4]int64
	rest   []byte
}

func parseHeapRecord(line []byte) (record heapRecord, ok bool) {
	for i, separator := range []string{":", "[", ":", "]"} {
		var number []byte
		number, line, ok = bytes.Cut(line, []byte(separator))
		count, isNumber := build.ParseWeight(bytes.TrimSpace(number))
		if record.counts[i] = count; !ok || !isNumber {
			return record, false
		}
	}
	record.rest, ok = bytes.CutPrefix(bytes.TrimSpace(line), []byte("@"))
	return record, ok
}

func parseHeapHeader(line []byte) (heapRecord, bool) {
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte(heapHeader))
	if !ok {
		return heapRecord{}, false
	}
	return parseHeapRecord(rest)
}

func isHeap(head input.Head) bool {
	const promptLines = 2
	above := 0
	for line := range head.Lines() {
		if _, ok := parseHeapHeader(line); ok {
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
}

func readHeap(file input.File) (*profile.Profile, error) {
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
			header, ok := parseHeapHeader(line)
			begun, r.rate = ok, samplingRate(string(header.rest))
		case inMap && bytes.HasPrefix(line, []byte(heapHeader)):
			// A second profile was joined to the first, and its records are no mappings.
			joined = true
			fallthrough
		case joined:
			skipped.Line(lines.Number(), line)
		case inMap:
			r.space.addLine(line)
		case string(line) == "MAPPED_LIBRARIES:" || string(line) == "--- Memory map: ---":
			inMap = true
		case !r.addRecord(line):
			skipped.Line(lines.Number(), line)
		}
	}
	const noRecord = "that should be a record of allocations or part of the one memory map"
	if skipped.Warn(r.Builder, "line", noRecord); len(r.P.Samples.Stack) == 0 {
		damage = cmp.Or(damage, skipped.Err("line", noRecord))
	}
	if damage == nil && !begun {
		damage = lines.Errorf("the file ends before a line that starts %q", heapHeader)
	}
	return r.finish(cmp.Or(lines.Err(), damage))
}

func (r *heapReader) addRecord(line []byte) bool {
	record, ok := parseHeapRecord(line)
	if !ok {
		return false
	}
	r.frames = r.frames[:0]
	for word := range bytes.FieldsSeq(record.rest) {
		address, ok := input.Hex(word)
		if !ok {
			return false
		}
		// A call to the allocator took the stack, so its top is a return address too.
		r.frames = append(r.frames, r.frame(address, true))
	}
	objects, size := unsample(record.counts[0], record.counts[1], r.rate)
	allObjects, allSize := unsample(record.counts[2], record.counts[3], r.rate)
	r.Sample(r.LeafFirst(r.frames), r.thread, allObjects, allSize, objects, size)
	return true
}
