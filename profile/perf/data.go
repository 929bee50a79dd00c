package perf

import (
	"errors"
	"fmt"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A dataReader reads perf.data in two steps. Each CPU fills its own buffer, so a sample can lie in
// the file before the mapping that it ran in. The first step therefore only gathers samples, with
// chains of bare addresses, and changes to the machine. The second replays both in time order.
type dataReader struct {
	*machine
	events events
	// walker is nil on a first reading, which leaves raw stacks unwalked.
	walker *walker

	chains  chains
	samples []sample
	changes []change
	// links is the chain being read, innermost first.
	links    []link
	deferred deferredChains
	// counters has the last value read from each counter, by id.
	counters map[uint64]uint64
	// clock is the latest record's time. In a recording with no times it counts samples.
	clock uint64

	lost, lostSamples, strays                     uint64
	hasTimes, hasRawStacks, hasTrace, inDirectory bool
}

// A change is a record that alters the machine.
type change struct {
	time  uint64
	apply func()
}

func readData(f input.File, _ input.Settings) (*profile.Profile, error) {
	return readWalking(f, nil)
}

func readWalking(f input.File, w *walker) (*profile.Profile, error) {
	r := &dataReader{machine: newMachine(), events: events{byID: map[uint64]int32{}}, walker: w, counters: map[uint64]uint64{}}
	records, err := r.open(f)
	if err != nil {
		return nil, err
	}
	err = records.each(r.record)
	switch {
	case errors.Is(err, input.ErrLimit) || err != nil && len(r.samples) == 0:
		return nil, err
	case len(r.samples) == 0:
		return nil, r.whyEmpty()
	case err != nil:
		r.Warnf("%v; the %d samples before it were kept", err, len(r.samples))
	}
	r.joinDeferred()
	seen := r.replay()
	r.warnLost(max(r.lost, r.lostSamples)) // perf 6.1 and later tell of a loss in both ways.
	if r.strays > 0 {
		r.Warnf("%d samples belong to no event that the file describes, and could not be read", r.strays)
	}
	r.warnOfEarlyStops()
	if r.hasRawStacks && w == nil && r.canUnwind() {
		r.P.Unwind = unwinding(f, r.machine, seen)
	}
	return r.finish()
}

func (r *dataReader) whyEmpty() error {
	const printIt = "print it with `perf script --show-mmap-events` and bring the text"
	switch {
	case r.inDirectory:
		return errors.New("its samples are in other files, as perf record --threads leaves them; " + printIt)
	case r.hasTrace:
		return errors.New("it holds a hardware trace and no samples; " + printIt)
	}
	return errors.New("it holds no samples; record for longer, or check that the file was copied whole")
}

func (r *dataReader) record(record *records) error {
	f := &record.body
	switch record.kind {
	case recordSample:
		if err := r.sample(record.misc, f); err != nil {
			return err
		}
	case recordMmap, recordMmap2, recordComm, recordFork, recordKernelSymbol:
		r.change(record)
	case recordDeferredChain:
		r.deferredChain(f)
	case recordLost:
		f.u64()
		r.lost += f.u64()
	case recordLostSamples:
		const filteredOnPurpose = 1 << 15
		if record.misc&filteredOnPurpose == 0 {
			r.lostSamples += f.u64()
		}
	case recordEvent:
		sized := *f
		sized.u32()
		attr := f.part(uint64(sized.u32()))
		return r.events.add(attr, *f)
	case recordEventUpdate:
		const updatesName = 2
		if what, id := f.u64(), f.u64(); what == updatesName {
			r.events.rename(id, f.name())
		}
	case recordFeature:
		id := f.u64()
		r.feature(id, *f)
	case recordBuildID:
		r.buildID(record.misc, *f)
	case recordAuxTrace:
		r.hasTrace = true
	}
	if f.short {
		return errShortRecord
	}
	return nil
}

// miscVariant marks a mapping of data, a name given by exec, and a fork that perf made up for a
// process that was already running.
const miscVariant = 1 << 13

func (r *dataReader) change(record *records) {
	f, variant := &record.body, record.misc&miscVariant != 0
	time, ok := r.events.timeOf(*f)
	if !ok {
		time = r.clock + 1
	}
	var apply func()
	switch record.kind {
	case recordComm:
		pid, tid, name := f.i32(), f.i32(), f.name()
		apply = func() { r.comm(pid, tid, name, variant) }
	case recordFork:
		pid, parentPID, tid, parentTID := f.i32(), f.i32(), f.i32(), f.i32()
		if variant {
			parentPID = pid // Its own mappings follow, and it has none of its parent's.
		}
		apply = func() { r.fork(pid, tid, parentPID, parentTID) }
	case recordKernelSymbol:
		mapped := readKernelSymbol(f)
		apply = func() { r.mmap(mapped) }
	default:
		mapped := readMapping(record)
		apply = func() { r.mmap(mapped) }
	}
	if !f.short && modeOf(record.misc) != guestMode {
		r.changes = append(r.changes, change{time, apply})
	}
}

func readMapping(record *records) *mapping {
	const hasBuildID = 1 << 14
	f, executable := &record.body, record.misc&miscVariant == 0
	pid, _, start, size, offset := f.i32(), f.i32(), f.u64(), f.u64(), f.u64()
	if modeOf(record.misc) == kernelMode {
		pid = kernelPID
	}
	if record.kind == recordMmap {
		return newMapping(pid, start, size, offset, oldPerms(executable), f.name())
	}
	identity, protection, flags := f.bytes(24), f.u32(), f.u32()
	mapped := newMapping(pid, start, size, offset, perms(protection, flags, executable), f.name())
	if record.misc&hasBuildID != 0 && !f.short {
		mapped.id = symtab.BuildID(identity[4:][:min(identity[0], maxBuildID)], f.order())
	}
	return mapped
}

// perms spells mmap's protection and flags as /proc/PID/maps does.
func perms(protection, flags uint32, executable bool) string {
	const read, write, execute, shared = 1, 2, 4, 1
	letter := func(set bool, yes, no rune) rune {
		if set {
			return yes
		}
		return no
	}
	return fmt.Sprintf("%c%c%c%c", letter(protection&read != 0, 'r', '-'), letter(protection&write != 0, 'w', '-'),
		letter(executable || protection&execute != 0, 'x', '-'), letter(flags&shared != 0, 's', 'p'))
}

// readKernelSymbol reads the coming or going of code that the kernel generated.
func readKernelSymbol(f *fields) *mapping {
	const unregistered = 1
	start, size, _, flags := f.u64(), f.u32(), f.u16(), f.u16()
	if flags&unregistered != 0 {
		size = 0
	}
	mapped := newMapping(kernelPID, start, uint64(size), 0, "", "")
	mapped.function = f.name()
	return mapped
}
