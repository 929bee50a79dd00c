package perf_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// The counts are those of perf report.
func TestEventsAreRankedApart(t *testing.T) {
	result := drop.Corpus(t, "traps/events/perf.data", "traps/events/tiler.debug")
	for metric, want := range map[string]string{"": "cpu-clock samples 298", "samples": "cpu-clock samples 298", "page-faults samples": "page-faults samples 151"} {
		ranking := drop.Top(t, result, symbolicate.TopOptions{Metric: metric})
		expect(t, "metric "+metric, fmt.Sprint(ranking.Metric, " ", ranking.Total), want)
	}
	// A base that was recorded with that event alone is asked for the same metric.
	alone := drop.Corpus(t, "traps/stamped/clean.txt")
	expect(t, "alone", drop.Top(t, alone, symbolicate.TopOptions{Metric: "cpu-clock samples"}).Total, "341")
}

func TestTheOnlyEventWithSamplesIsNamed(t *testing.T) {
	r := newRecording()
	r.events = 3
	r.add(9, inUser, 3, 0x10, int32(1), int32(1), 1, 100, 0)
	expect(t, "metrics", readData(t, r.file()).Metrics, "[{page-faults samples count} {page-faults count}]")
}

const (
	withRaw = 1024
	// summedTime is perf's OFF_CPU_TIMESTAMP.
	summedTime uint64 = 1<<64 - 1<<32
)

// offCPURecording has one process, 5, with a second thread, 6.
func offCPURecording(order binary.ByteOrder, fields uint64) *recording {
	r := newRecording()
	r.order, r.fields = order, fields
	r.add(78, 0, 2, 1, "offcpu-time")
	r.mmap(1, 5, 0x1000, 0x1000, 0, "/bin/a")
	r.fork(2, 5, 6, 5)
	return r
}

func TestOffCPUSamples(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		r := offCPURecording(order, usualFields&^withChain|withRaw)
		wait := func(time, ids uint64, period int) {
			r.add(9, inUser, 1, 0, int32(0), int32(0), time, 1, uint32(7*8+4), ids, period, 3, userContext, 0x1010, 0x1020, 0, []byte{0, 0, 0, 0, 0, 0, 0, 0})
		}
		wait(3e9, 5<<32|6, 2e9) // As the BPF program packs the ids,
		wait(5e9, 6<<32|5, 2e9) // and as perf does.
		wait(summedTime, 6<<32|5, 7e6)
		p := readData(t, r.pipe())
		expectStacks(t, p, "a+10 a+20^", "a+10 a+20^", "a+10 a+20^")
		expect(t, "total", []any{p.Metrics[p.DefaultMetric], p.Total(p.DefaultMetric)}, "[{offcpu-time nanoseconds} 4007000000]")
		expect(t, "threads and times", []any{len(p.Threads), p.Threads[0].PID, p.Threads[0].TID, p.Samples.Time, p.Interval}, "[1 5 6 [0 2000 2000] 0]")
		expectWarning(t, p, "1 off-CPU samples")
	}
}

// Before perf 6.16 all waits are summed, into samples with the usual fields.
func TestOlderOffCPUSamples(t *testing.T) {
	r := offCPURecording(binary.LittleEndian, usualFields)
	r.add(9, inUser, 1, 0x1010, int32(5), int32(6), summedTime, int(2e9), 2, userContext, 0x1010)
	p := readData(t, r.pipe())
	expect(t, "data", []any{stacks(p), p.Samples.Time, p.Total(p.DefaultMetric)}, "[[a+10] [0] 2000000000]")

	sample := func(header string) string { return "a 6 " + header + "\n" + chain("10 f (/bin/a)") }
	p = readScript(t, sample("1.000000: 9 cycles:")+sample("1.500000: 9 cycles:")+sample("18446744069.414584: 2000000000 offcpu-time:"))
	expect(t, "text", []any{p.Metrics, p.Samples.Time}, "[[{cycles samples count} {cycles count} {offcpu-time nanoseconds}] [0 500 500]]")
}
