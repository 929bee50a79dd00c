package perf

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// maxEventMetrics bounds the columns of weights, each of which is as long as the recording.
const maxEventMetrics = 32

// eventTotals follow the events that samples belong to. While a recording is read, metric 0 counts
// all samples and each later metric sums the periods of one event.
type eventTotals struct {
	// byMetric has, at position 0, the samples whose event is unknown or has no metric.
	byMetric [1 + maxEventMetrics]eventTotal
	// metricOf follows the samples.
	metricOf []uint8
	// several is set if more than one event was recorded, though some may have no samples.
	several bool
}

type eventTotal struct {
	samples     int
	firstPeriod uint64
	// weighted is set once a period is not 1, so that the sum of periods is no count of samples.
	weighted bool
	// rank is the event's position in the recording's list, where there is one.
	rank int32
}

// eventMetric adds the metric that sums an event's periods, and returns its position.
// It returns 0 when there is no room for another.
func (m *machine) eventMetric(event string, hasPeriod bool) int {
	if len(m.P.Metrics) > maxEventMetrics {
		m.Warnf("only the first %d events have a metric of their own; the others count together in %q", maxEventMetrics, otherSamples.Name)
		return 0
	}
	metric := profile.Metric{Name: event, Unit: "count"}
	if hasPeriod && (strings.HasPrefix(event, "cpu-clock") || strings.HasPrefix(event, "task-clock") || isOffCPU(event)) {
		metric.Unit = "nanoseconds"
	}
	// One event may be recorded twice, as with two filters.
	if slices.ContainsFunc(m.P.Metrics, func(other profile.Metric) bool { return other.Name == event }) {
		metric.Name += "#" + strconv.Itoa(len(m.P.Metrics))
	}
	return m.Metric(metric)
}

var otherSamples = profile.Metric{Name: "other samples", Unit: "count"}

// weigh gives the latest sample its event, and its period in that event's metric.
func (m *machine) weigh(metric int, period uint64) {
	if m.Err != nil {
		return
	}
	m.totals.metricOf = build.Append(m.totals.metricOf, uint8(metric))
	total := &m.totals.byMetric[metric]
	if total.samples++; metric == 0 {
		return
	}
	total.firstPeriod, total.weighted = cmp.Or(total.firstPeriod, period), total.weighted || period != 1
	weights := m.P.Samples.Weights[metric]
	weights[len(weights)-1] = build.Product(period, 1)
}

// separateEvents chooses the default event: the first recorded or, where that is unknown, the one with
// the most samples. Samples of different events measure different things, so with several events the
// count of all samples gives way to a count for each.
func (m *machine) separateEvents() {
	totals, metrics, columns := &m.totals.byMetric, m.P.Metrics, m.P.Samples.Weights
	var sampled []int
	for metric := 1; metric < len(metrics); metric++ {
		if totals[metric].samples > 0 {
			sampled = append(sampled, metric)
		}
	}
	if len(sampled) == 0 {
		return
	}
	sort.SliceStable(sampled, func(i, j int) bool {
		a, b := totals[sampled[i]], totals[sampled[j]]
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.samples, a.samples)) < 0
	})
	chosen := sampled[0]
	if metrics[chosen].Unit == "nanoseconds" && !isOffCPU(metrics[chosen].Name) {
		m.P.Interval = milliseconds(totals[chosen].firstPeriod)
	}
	if len(sampled) == 1 {
		if isOffCPU(metrics[chosen].Name) {
			m.P.DefaultMetric = chosen
		} else if m.totals.several {
			metrics[0].Name = metrics[chosen].Name + " samples"
		}
		return
	}
	m.P.Metrics, m.P.Samples.Weights = nil, nil
	var choices []string
	for _, metric := range sampled {
		first := len(m.P.Metrics)
		// An off-CPU sample stands for any length of time, so a count of them means nothing.
		if totals[metric].weighted && !isOffCPU(metrics[metric].Name) {
			m.addCount(profile.Metric{Name: metrics[metric].Name + " samples", Unit: "count"}, metric)
		}
		m.P.Metrics, m.P.Samples.Weights = append(m.P.Metrics, metrics[metric]), append(m.P.Samples.Weights, columns[metric])
		choices = append(choices, fmt.Sprintf("%q (%d)", m.P.Metrics[first].Name, totals[metric].samples))
	}
	if totals[0].samples > 0 {
		m.addCount(otherSamples, 0)
		choices = append(choices, fmt.Sprintf("%q (%d)", otherSamples.Name, totals[0].samples))
	}
	const listed = 6
	if len(choices) > listed {
		choices = append(choices[:listed], "and more")
	}
	m.Warnf("the samples are of several events, which are counted apart. The default metric is %s; others are %s",
		choices[0], strings.Join(choices[1:], ", "))
}

// addCount adds a metric that counts the samples of one event.
func (m *machine) addCount(count profile.Metric, event int) {
	position := m.Metric(count)
	weights := m.P.Samples.Weights[position]
	for sample, metric := range m.totals.metricOf {
		if int(metric) == event {
			weights[sample] = 1
		}
	}
}

func milliseconds(nanoseconds uint64) float64 { return float64(nanoseconds) / 1e6 }

func (m *machine) warnLost(records uint64) {
	if records > 0 {
		m.Fact("lost records", records)
		m.Warnf("perf lost %d records while recording, so samples are missing and mappings may be; record again with a lower -F or a larger -m", records)
	}
}
