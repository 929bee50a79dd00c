package perf

import (
	"errors"
	"fmt"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/symtab/input"
)

// A dataReader reads perf.data in two steps. Each CPU fills its own buffer, so a sample can lie in
// the file before the mapping that it ran in. The first step therefore only gathers samples, with
// chains of bare addresses, and changes to the machine. The second replays both in time order.
type dataReader struct {
	*machine
	events events

	chains   chains
	samples  []sample
	captures captures
	changes  []change
	// kept counts the records, other than samples, of which something is kept.
	kept int
	// links is the chain being read, innermost first.
	links    []link
	deferred deferredChains
	// counters has the last value read from each counter, by id.
	counters map[uint64]uint64
	// clock is the latest record's time. In a recording with no times it counts samples.
	clock      uint64
	storedSize int64

	lost, lostSamples     uint64
	hasTimes, inDirectory bool
	// strays are samples of no known event, and traces are pieces of a hardware trace.
	strays, traces salvage.Skipped
}

const noEvent = "of no event that the file describes"

func readData(f input.File, _ input.Settings) (*profile.Profile, error) {
	r := &dataReader{machine: newMachine(), events: events{byID: map[uint64]int32{}}, counters: map[uint64]uint64{}}
	r.storedSize = f.Size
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
	r.totals.several = r.events.sampling() > 1
	r.joinDeferred()
	r.replay()
	r.warnLost(max(r.lost, r.lostSamples)) // perf 6.1 and later tell of a loss in both ways.
	r.strays.Warn(r.Builder, "sample", noEvent)
	r.traces.Warn(r.Builder, "piece", "of a hardware trace, which perf script can print as samples")
	r.warnOfCaptures()
	setDeprecatedFields(r.P)
	return r.finish()
}

func (r *dataReader) whyEmpty() error {
	const printIt = "print it with `perf script --show-mmap-events` and bring the text"
	switch {
	case r.inDirectory:
		return errors.New("its samples are in other files, as perf record --threads leaves them; " + printIt)
	case r.strays.Any():
		return r.strays.Err("sample", noEvent)
	case r.traces.Any():
		return errors.New("it holds a hardware trace and no samples; " + printIt)
	}
	return errors.New("it holds no samples; record for longer, or check that the file was copied whole")
}

// checkLimits bounds what is kept for the replay, however small compression made the file.
func (r *dataReader) checkLimits(kind uint32) error {
	const maxKept, maxLinks = 5_000_000, 50_000_000
	// The stack copies of perf record -z can expand more than input.CheckExpansion allows, so samples are counted instead.
	const maxFromAnySize = 2_000_000
	switch kind {
	case recordMmap, recordMmap2, recordComm, recordFork, recordKernelSymbol, recordFeature, recordBuildID, recordEvent:
		r.kept++
	}
	switch {
	case r.kept > maxKept:
		return fmt.Errorf("the recording is %w of 5 million mappings, threads and other descriptions", input.ErrLimit)
	case len(r.samples) > build.MaxSamples:
		return fmt.Errorf("the recording is %w of 50 million samples", input.ErrLimit)
	case int64(len(r.samples)) > max(maxFromAnySize, r.storedSize):
		return fmt.Errorf("the recording is %w of 2 million samples and one for each of its bytes", input.ErrLimit)
	case len(r.chains.links) > maxLinks:
		return fmt.Errorf("the recording is %w of 50 million distinct stacks", input.ErrLimit)
	}
	return nil
}

func (r *dataReader) record(record *records) error {
	if err := r.checkLimits(record.kind); err != nil {
		return err
	}
	f := &record.body
	switch record.kind {
	case recordSample:
		if err := r.sample(record); err != nil {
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
		r.traces.Record(record.place(), int64(record.offset))
	}
	if f.short {
		return errShortRecord
	}
	return nil
}
