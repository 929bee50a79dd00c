package gecko

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/tally"
)

const nanosecondsPerMillisecond = 1e6

var (
	timeMetric   = profile.Metric{Name: "time", Unit: "nanoseconds"}
	bytesMetric  = profile.Metric{Name: "bytes", Unit: "bytes"}
	cpuMetric    = profile.Metric{Name: "thread-cpu", Unit: "nanoseconds"}
	wallMetric   = profile.Metric{Name: "wall-samples", Unit: "count"}
	cyclesMetric = profile.Metric{Name: "thread-cycles", Unit: "count"}
)

// A weighing fills one metric from one column.
type weighing struct {
	metric profile.Metric
	values column
	scale  float64
	// absent is the weight of a row that has none.
	absent float64
	// clamp drops negative weights, so that one column can fill two metrics by its sign.
	clamp bool
}

// addSamples adds a thread's samples and allocations, and returns the time of its last sample.
func (im *importer) addSamples(t *thread, thread int32, stacks *stackImporter, shift float64, m *meta) float64 {
	weighings := []weighing{{metric: build.Count, values: t.samples.columns["weight"], scale: 1, absent: 1}}
	switch first := &weighings[0]; t.samples.weightType {
	case "tracing-ms":
		first.metric, first.scale = timeMetric, nanosecondsPerMillisecond
	case "bytes":
		first.metric = bytesMetric
	default:
		if taken, slept := splitSleep(&t.samples); slept != nil {
			first.values = taken
			weighings = append(weighings, weighing{metric: wallMetric, values: slept, scale: 1})
		}
	}
	if cpu := t.samples.columns["threadCPUDelta"]; slices.ContainsFunc(cpu, func(delta float64) bool { return delta > 0 }) {
		switch m.cpuUnit {
		case "ns":
			weighings = append(weighings, weighing{metric: cpuMetric, values: cpu, scale: 1})
		case "µs":
			weighings = append(weighings, weighing{metric: cpuMetric, values: cpu, scale: 1e3})
		case "variable CPU cycles":
			weighings = append(weighings, weighing{metric: cyclesMetric, values: cpu, scale: 1})
		}
	}
	last := im.addRows(&t.samples, thread, shift, stacks.sampled, weighings...)

	allocations := func(name string, from *table, sign float64) weighing {
		return weighing{metric: profile.Metric{Name: name, Unit: "bytes"}, values: from.columns["weight"], scale: sign, clamp: true}
	}
	im.addRows(&t.jsAllocations, thread, shift, stacks.captured, allocations("js-allocated", &t.jsAllocations, 1))
	im.addRows(&t.nativeAllocations, thread, shift, stacks.captured,
		allocations("allocated", &t.nativeAllocations, 1), allocations("freed", &t.nativeAllocations, -1))
	return last
}

// splitSleep parts the weights of a table in which samply gave a thread that used no CPU one sample,
// weighted by the number of intervals that it slept. Both columns are nil for any other table.
func splitSleep(samples *table) (taken, slept column) {
	weights, cpu := samples.columns["weight"], samples.columns["threadCPUDelta"]
	for row, weight := range weights {
		if weight > 1 && cpu.number(row) == 0 {
			if slept == nil {
				taken, slept = slices.Clone(weights), make(column, len(weights))
			}
			taken[row], slept[row] = 1, weight-1
		}
	}
	return taken, slept
}

// finishWallMetric adds the samples that were taken to those that were slept through.
func finishWallMetric(p *profile.Profile) {
	wall, taken := slices.Index(p.Metrics, wallMetric), slices.Index(p.Metrics, build.Count)
	if wall < 0 {
		return
	}
	for sample, weight := range p.Samples.Weights[taken] {
		if slept := &p.Samples.Weights[wall][sample]; *slept != build.TooHeavy {
			*slept += weight
		}
	}
}

// blockRows is how many rows one call takes. Browsers switch to optimised WebAssembly only between
// calls, so one loop over a million rows would run to its end unoptimised.
const blockRows = 4096

// addRows fills the model's columns directly, and returns the time of the last row.
func (im *importer) addRows(from *table, thread int32, shift float64, stack func(row int) profile.StackID, weighings ...weighing) float64 {
	samples := &im.P.Samples
	first, count := len(samples.Stack), from.length
	if count == 0 || !im.extend(count) {
		return shift
	}
	stacks, times, deltas := from.columns["stack"], from.columns["time"], from.columns["timeDeltas"]
	im.timed = im.timed || len(times) > 0 || len(deltas) > 0
	time := 0.0
	inBlocks(count, func(start, end int) {
		for row := start; row < end && im.Err == nil; row++ {
			time = orElse(times.number(row), time+orElse(deltas.number(row), 0))
			samples.Stack[first+row], samples.Thread[first+row], samples.Time[first+row] = stack(stacks.index(row)), thread, time+shift
		}
	})
	for _, w := range weighings {
		metric := slices.Index(im.P.Metrics, w.metric)
		if metric < 0 {
			metric = im.Metric(w.metric)
		}
		w.fill(samples.Weights[metric][first:])
	}
	return time + shift
}

//go:noinline
func inBlocks(count int, block func(start, end int)) {
	for start := 0; start < count; start += blockRows {
		block(start, min(start+blockRows, count))
	}
}

// extend adds that many empty samples, if the limit allows.
func (im *importer) extend(count int) bool {
	samples := &im.P.Samples
	if len(samples.Stack)+count > build.MaxSamples {
		im.Err = build.ErrSamples
		return false
	}
	samples.Stack, samples.Thread = extended(samples.Stack, count), extended(samples.Thread, count)
	samples.Time = extended(samples.Time, count)
	for metric, weights := range samples.Weights {
		samples.Weights[metric] = extended(weights, count)
	}
	return true
}

// extended adds count zeros to a column, whose spare room has never been written.
func extended[T any](values []T, count int) []T { return build.Grow(values, count)[:len(values)+count] }

func (w weighing) fill(weights []int64) {
	var rounder tally.Rounder
	inBlocks(len(weights), func(start, end int) {
		for row := start; row < end; row++ {
			if weight := orElse(w.values.number(row), w.absent) * w.scale; weight > 0 || !w.clamp {
				weights[row] = rounder.Round(weight)
			}
		}
	})
}
