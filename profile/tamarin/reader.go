package tamarin

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// Positions of the metrics.
const (
	samplesMetric = iota
	allocatedMetric
	freedMetric
	liveMetric
)

// A reader turns records into samples.
type reader struct {
	*build.Builder
	decoder               *decoder
	methods, files, types profile.SpaceID
	module                profile.ModuleID
	frames                map[frameKey]profile.FrameID

	// lastFrames are those of the last record, and lastStacks its stack at each depth from the root.
	// Successive records share most of their callers.
	lastFrames []byte
	lastStacks []profile.StackID

	// ids ascend. Beside each is the sample that counts it as live, or notLive.
	ids     []uint64
	holders []int32
	// latest is the last sample of each allocation stack.
	latest map[profile.StackID]int32

	firstTime, lastTime                          uint64
	records, allocations, deallocations, orphans int
}

const notLive = -1

type frameKey struct {
	pointer, file uint64
	space         profile.SpaceID
	line          int32
}

func newReader(d *decoder) *reader {
	count := func(name string) profile.Metric { return profile.Metric{Name: name, Unit: "count"} }
	b := build.New(build.Count, count("allocated"), count("freed"), count("live"))
	b.Thread(profile.Thread{Name: "ActionScript"})
	// A names file attaches to the spaces and the module by these names.
	space := func(kind string) profile.SpaceID { return b.Space(profile.Space{Name: "Tamarin " + kind}) }
	return &reader{
		Builder: b, decoder: d, methods: space("method"), files: space("file"), types: space("type"),
		module: b.Module(profile.Module{Path: "ActionScript", NoFile: "Add the names file (*.names.tsv) that was written with this buffer."}),
		frames: map[frameKey]profile.FrameID{}, latest: map[profile.StackID]int32{},
	}
}

func (r *reader) add(rec record) {
	if r.records++; r.records == 1 {
		r.firstTime = rec.microseconds
	}
	r.lastTime = rec.microseconds
	time := float64(int64(rec.microseconds-r.firstTime)) / 1000
	switch rec.kind {
	case timeSample:
		r.TimedSample(r.stack(rec.frames), 0, time, 1)
	case allocation:
		r.allocate(rec, time)
	case deallocation:
		r.free(rec.id)
	}
}

func (r *reader) stack(frames []byte) profile.StackID {
	if len(frames) == 0 {
		return r.Stack(0, r.frame(frameKey{}))
	}
	size, shared := r.decoder.frameSize(), 0
	rest, last := frames, r.lastFrames
	for ; len(rest) > 0 && bytes.HasSuffix(last, rest[len(rest)-size:]); shared++ {
		rest, last = rest[:len(rest)-size], last[:len(last)-size]
	}
	r.lastFrames, r.lastStacks = append(r.lastFrames[:0], frames...), r.lastStacks[:shared]
	var stack profile.StackID
	if shared > 0 {
		stack = r.lastStacks[shared-1]
	}
	for d := r.decoder; len(rest) > 0; rest = rest[:len(rest)-size] {
		f := rest[len(rest)-size:]
		line := int32(binary.LittleEndian.Uint32(f[2*d.pointerSize:]))
		stack = r.Stack(stack, r.frame(frameKey{space: r.methods, pointer: d.pointer(f), file: d.pointer(f[d.pointerSize:]), line: line}))
		r.lastStacks = append(r.lastStacks, stack)
	}
	return stack
}

// frame returns the frame of a pointer. The zero key stands for no script code at all.
func (r *reader) frame(key frameKey) profile.FrameID {
	id, ok := r.frames[key]
	if ok {
		return id
	}
	f := profile.Frame{Kind: profile.Key, Module: r.module, Space: key.space, Address: key.pointer}
	if key.file != 0 {
		f.FileFrom = r.frame(frameKey{space: r.files, pointer: key.file})
	}
	if key.line > 0 {
		f.Site = r.Site(profile.Site{Line: uint32(key.line)})
	}
	if key.space == 0 {
		id = r.NamedFrame("(no stack)", profile.Pseudo)
	} else {
		id = r.Frame(f)
	}
	r.frames[key] = id
	return id
}

// allocate counts an object. Those of one stack and type within a millisecond share a sample,
// since a sample is larger than the smallest record.
func (r *reader) allocate(rec record, time float64) {
	r.allocations++
	samples := &r.P.Samples
	stack := r.Stack(r.stack(rec.frames), r.frame(frameKey{space: r.types, pointer: rec.typeOf}))
	sample, ok := r.latest[stack]
	if !ok || int64(samples.Time[sample]) != int64(time) {
		sample = int32(len(samples.Stack))
		if r.TimedSample(stack, 0, time); r.Err != nil {
			return
		}
		r.latest[stack] = sample
	}
	samples.Weights[allocatedMetric][sample]++
	if rec.weakReference == 0 {
		samples.Weights[freedMetric][sample]++
		sample = notLive
	} else {
		samples.Weights[liveMetric][sample]++
	}
	if len(r.ids) > 0 && rec.id <= r.ids[len(r.ids)-1] {
		r.Warnf("object ids start again, as if two buffers were joined; objects from before that which were not freed by then count as live")
		r.ids, r.holders = r.ids[:0], r.holders[:0]
	}
	r.ids, r.holders = append(r.ids, rec.id), append(r.holders, sample)
}

func (r *reader) free(id uint64) {
	r.deallocations++
	i, found := slices.BinarySearch(r.ids, id)
	if !found {
		r.orphans++
	} else if sample := r.holders[i]; sample != notLive {
		r.P.Samples.Weights[liveMetric][sample]--
		r.P.Samples.Weights[freedMetric][sample]++
		r.holders[i] = notLive
	}
}

func (r *reader) addFacts() {
	r.Fact("pointer size", r.decoder.pointerSize)
	r.Fact("records", r.records)
	r.Fact("time samples", r.P.Total(samplesMetric))
	r.Fact("allocations", r.allocations)
	r.Fact("deallocations", r.deallocations)
	r.Fact("deallocations with no allocation", r.orphans)
	r.Fact("first time in microseconds", r.firstTime)
	r.Fact("last time in microseconds", r.lastTime)
}
