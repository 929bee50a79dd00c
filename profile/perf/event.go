package perf

import (
	"fmt"
	"math/bits"
	"strings"
)

// The PERF_SAMPLE bits, which say what fields an event's samples have.
const (
	sampleIP = 1 << iota
	sampleTID
	sampleTime
	sampleAddress
	sampleRead
	sampleCallchain
	sampleID
	sampleCPU
	samplePeriod
	sampleStreamID
	sampleRaw
	sampleBranches
	sampleUserRegisters
	sampleUserStack
	sampleIdentifier = 1 << 16
)

// An event is one thing that was counted, and the layout of its records: a perf_event_attr.
type event struct {
	name string
	// period is 0 for an event that is sampled at a frequency.
	period                             uint64
	sampleType, readFormat, branchType uint64
	userRegisters                      uint64
	// idAll is set when records other than samples end with their thread, time and id.
	idAll bool
	// isMonotonic is set when times are those of CLOCK_MONOTONIC, as with perf record -k mono.
	isMonotonic bool
	// isOffCPU is set once a sample was read from its raw data.
	isOffCPU bool
	// metric is valid once hasMetric is set, at the event's first sample.
	metric    int
	hasMetric bool
}

// maxEvents is far more than a kernel has tracepoints.
const maxEvents = 1 << 16

// events are those of one recording.
type events struct {
	list []*event
	// byID gives positions in list. An event has an id for each CPU or thread that it was opened on.
	byID map[uint64]int32
}

func (e *events) add(attr, ids fields) error {
	const frequencyFlag, idAllFlag, firstVersionSize = 1 << 10, 1 << 18, 64
	if len(attr.data) < firstVersionSize || ids.short || len(e.list) == maxEvents {
		return fmt.Errorf("the description of event %d is damaged", len(e.list)+1)
	}
	kind := attr.u32()
	attr.u32()
	added := &event{name: eventName(kind, attr.u64()), period: attr.u64(), sampleType: attr.u64(), readFormat: attr.u64()}
	flags := attr.u64()
	if attr.bigEndian {
		flags = bits.Reverse64(flags) // Such a compiler fills bit fields from the top.
	}
	if flags&frequencyFlag != 0 {
		added.period = 0
	}
	attr.bytes(24)
	// The fields that an older perf lacks read as 0.
	added.idAll, added.branchType, added.userRegisters = flags&idAllFlag != 0, attr.u64(), attr.u64()
	const useClockFlag, monotonicClock = 1 << 25, 1
	attr.u32()
	added.isMonotonic = flags&useClockFlag != 0 && attr.u32() == monotonicClock
	for len(ids.data) >= 8 {
		e.byID[ids.u64()] = int32(len(e.list))
	}
	e.list = append(e.list, added)
	return nil
}

// eventName serves a recording that was cut before perf's own names, which are at its end.
func eventName(kind uint32, config uint64) string {
	known := [][]string{
		{"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses"},
		{"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults", "major-faults",
			"alignment-faults", "emulation-faults", "dummy", bpfOutputEvent},
	}
	if uint64(kind) < uint64(len(known)) && config < uint64(len(known[kind])) {
		return known[kind][config]
	}
	return fmt.Sprintf("event %d:%#x", kind, config)
}

// sampling counts the events that can take samples. perf adds a dummy one to learn of mappings.
func (e *events) sampling() (count int) {
	for _, listed := range e.list {
		if !strings.HasPrefix(listed.name, "dummy") {
			count++
		}
	}
	return count
}

func (e *events) rename(id uint64, name string) {
	if position, ok := e.byID[id]; ok && name != "" {
		e.list[position].name = name
	}
}

// ofSample returns the position of a sample's event. perf puts the id at one place in the samples
// of all events, and gives id 0 to the records that it makes up itself.
func (e *events) ofSample(sample fields) (int32, bool) {
	if len(e.list) < 2 {
		return 0, len(e.list) == 1
	}
	layout := e.list[0].sampleType
	if layout&sampleIdentifier == 0 {
		sample.bytes(wordsOf(layout & (sampleIP | sampleTID | sampleTime | sampleAddress)))
	}
	id := sample.u64If(layout & (sampleIdentifier | sampleID))
	position, ok := e.byID[id]
	return position, ok || id == 0
}

// timeOf returns the time at the end of a record that is not a sample.
func (e *events) timeOf(record fields) (uint64, bool) {
	if len(e.list) == 0 || !e.list[0].idAll {
		return 0, false
	}
	fromEnd := func(size uint64) uint64 {
		tail := record
		tail.bytes(uint64(len(tail.data)) - size)
		return tail.u64()
	}
	layout := e.list[0].sampleType
	if layout&sampleIdentifier != 0 {
		layout = e.list[e.byID[fromEnd(8)]].sampleType
	}
	return fromEnd(wordsOf(layout & (sampleTime | sampleID | sampleStreamID | sampleCPU | sampleIdentifier))), layout&sampleTime != 0
}

// wordsOf returns the size of the 64-bit fields that mask selects.
func wordsOf(mask uint64) uint64 { return 8 * uint64(bits.OnesCount64(mask)) }
