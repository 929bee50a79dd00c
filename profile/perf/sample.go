package perf

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A sample waits to be replayed.
type sample struct {
	time, period uint64
	pid, tid     int32
	chain        chainID
	// event is a position in events.list.
	event int32
}

// The PERF_FORMAT bits, which lay out the counter values in a sample.
const (
	readTimeEnabled = 1 << iota
	readTimeRunning
	readID
	readGroup
	readLost
)

// The PERF_SAMPLE_BRANCH bits that matter here.
const (
	branchCallStack = 1 << 11
	branchHasIndex  = 1 << 17
	branchCounters  = 1 << 19
)

// sample reads a sample's fields as far as its raw stack. Those after it say nothing of code.
func (r *dataReader) sample(record *records) error {
	f := &record.body
	position, ok := r.events.ofSample(*f)
	if !ok {
		r.strays.Record(record.place(), int64(record.offset))
		return nil
	}
	e := r.events.list[position]
	s, has := sample{event: position, pid: unknownPID, tid: unknownPID, period: max(e.period, 1)}, e.sampleType
	f.u64If(has & sampleIdentifier)
	ip := link{address: f.u64If(has & sampleIP), mode: modeOf(record.misc)}
	if has&sampleTID != 0 {
		s.pid, s.tid = f.i32(), f.i32()
	}
	if r.clock++; has&sampleTime != 0 {
		s.time, r.hasTimes = f.u64(), true
	} else {
		s.time = r.clock
	}
	if s.time < firstFalseTime {
		r.clock = s.time
	}
	f.bytes(wordsOf(has & (sampleAddress | sampleID | sampleStreamID | sampleCPU)))
	if has&samplePeriod != 0 {
		s.period = f.u64()
	}
	var counters fields
	if has&sampleRead != 0 {
		counters = readCounters(f, e.readFormat)
	}
	r.links = r.links[:0]
	cookie, isDeferred := r.readChain(f.array(f.u64If(has&sampleCallchain), 8), ip.mode)
	if !r.readOffCPU(e, &s, f) {
		if has&sampleIP != 0 {
			r.startAt(ip)
		}
		if has&(sampleBranches|sampleUserRegisters) != 0 {
			r.readUserCallers(e, f)
		}
	}
	if f.short {
		return errShortRecord
	}
	s.chain = r.chains.intern(r.chains.root(s.pid), r.links)
	first := len(r.samples)
	r.addSample(s, counters, e.readFormat, record)
	if r.captures.latest != nil {
		r.captures.assign(first, len(r.samples))
	}
	for i := first; isDeferred && i < len(r.samples); i++ {
		r.deferred.waiting = append(r.deferred.waiting, waitingSample{i, cookie})
	}
	return nil
}

// readCounters returns a value and an id, and perhaps a count of losses, for each counter of a
// group. It returns nothing for a counter that stands alone.
func readCounters(f *fields, format uint64) fields {
	times, each := wordsOf(format&(readTimeEnabled|readTimeRunning)), 8+wordsOf(format&(readID|readLost))
	if format&readGroup == 0 {
		f.bytes(times + each)
		return fields{}
	}
	count := f.u64()
	f.bytes(times)
	return f.array(count, each)
}

// addSample adds s or, where one event samples for a group (-e '{a,b}:S'), a sample for each
// counter that has moved, as perf does.
func (r *dataReader) addSample(s sample, counters fields, format uint64, record *records) {
	if len(r.samples) == cap(r.samples) {
		r.samples = slices.Grow(r.samples, len(r.samples)+1) // append's own steps would copy five times as much.
	}
	if len(counters.data) == 0 || format&readID == 0 {
		r.samples = append(r.samples, s)
		return
	}
	for len(counters.data) > 0 {
		value, id, _ := counters.u64(), counters.u64(), counters.u64If(format&readLost)
		position, known := r.events.byID[id]
		if last := r.counters[id]; !known {
			r.strays.Record(record.place(), int64(record.offset))
		} else if value != last {
			s.event, s.period, r.counters[id] = position, value, value
			if value > last {
				s.period -= last
			}
			r.samples = append(r.samples, s)
		}
	}
}

// The PERF_CONTEXT markers, which say whose the following addresses of a chain are.
const (
	contextKernel   = 1<<64 - 128
	contextUser     = 1<<64 - 512
	contextDeferred = 1<<64 - 640
)

// readChain appends a call chain to links. The kernel may put off the user part until the thread
// leaves it; cookie then names the record that has it.
func (r *dataReader) readChain(chain fields, m mode) (cookie uint64, isDeferred bool) {
	// The first address of each context is where that context stopped, and no return address.
	for data, isReturn := chain.data, false; len(data) >= 8; data = data[8:] {
		// This runs for every frame of every sample, where a call of u64 costs as much as the rest.
		address := binary.LittleEndian.Uint64(data)
		if chain.bigEndian {
			address = bits.ReverseBytes64(address)
		}
		switch {
		case address < firstContext:
			r.links = append(r.links, link{address: address, mode: m, isReturn: isReturn})
		case address == contextDeferred:
			chain.data = data[8:]
			return chain.u64(), true
		case address == contextKernel:
			m = kernelMode
		case address == contextUser:
			m = userMode
		default:
			m = guestMode
		}
		isReturn = address < firstContext
	}
	return 0, false
}

// startAt makes the sampled instruction the first link. With a precise event, the chain starts
// a little further on, where the interrupt came.
func (r *dataReader) startAt(ip link) {
	if len(r.links) == 0 || r.links[0].mode != ip.mode {
		r.links = append(r.links, link{})
		copy(r.links[1:], r.links)
	}
	r.links[0] = ip
}

// readUserCallers serves --call-graph lbr and dwarf, whose chains hold no user callers, and -g on arm64, whose chains may lack one.
func (r *dataReader) readUserCallers(e *event, f *fields) {
	if e.sampleType&sampleRaw != 0 {
		f.bytes(uint64(f.u32()))
	}
	if e.sampleType&sampleBranches != 0 {
		count := f.u64()
		f.u64If(e.branchType & branchHasIndex)
		branches := f.array(count, 24)
		if e.branchType&branchCounters != 0 {
			f.array(count, 8)
		}
		if e.branchType&branchCallStack != 0 && count > 0 {
			r.readBranchCallers(branches)
		}
	}
	if e.sampleType&sampleUserRegisters != 0 && e.sampleType&sampleUserStack != 0 {
		r.readRawStack(e, f)
	} else if e.sampleType&sampleUserRegisters != 0 {
		r.readLinkRegister(e, f)
	}
}

// readBranchCallers takes the calls that the processor kept. Each starts at the call instruction itself.
func (r *dataReader) readBranchCallers(branches fields) {
	r.links = r.links[:min(r.userStart()+1, len(r.links))]
	for len(branches.data) > 0 {
		r.links = append(r.links, link{address: branches.u64(), mode: userMode})
		branches.bytes(16)
	}
}

// userStart returns the position of the first user link, or the number of links.
func (r *dataReader) userStart() int {
	for i, l := range r.links {
		if l.mode == userMode {
			return i
		}
	}
	return len(r.links)
}
