package perf

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// maxEventMetrics bounds the columns of weights, each of which is as long as the recording.
const maxEventMetrics = 32

// eventMetric adds the metric that sums an event's periods, and returns its position.
// It returns 0, the sample count, when there is no room for another.
func (m *machine) eventMetric(event string, hasPeriod bool) int {
	if len(m.P.Metrics) > maxEventMetrics {
		m.Warnf("only the first %d events have a metric of their own; the others count in %q alone", maxEventMetrics, m.P.Metrics[0].Name)
		return 0
	}
	metric := profile.Metric{Name: event, Unit: "count"}
	if hasPeriod && (strings.HasPrefix(event, "cpu-clock") || strings.HasPrefix(event, "task-clock")) {
		metric.Unit = "nanoseconds"
	}
	return m.Metric(metric)
}

// weigh gives the latest sample its period in an event's metric.
func (m *machine) weigh(metric int, period uint64) {
	if metric == 0 || m.Err != nil {
		return
	}
	weights := m.P.Samples.Weights[metric]
	weights[len(weights)-1] = build.Product(period, 1)
	if len(weights) == 1 && m.P.Metrics[metric].Unit == "nanoseconds" {
		m.P.Interval = milliseconds(period)
	}
}

func milliseconds(nanoseconds uint64) float64 { return float64(nanoseconds) / 1e6 }

func (m *machine) warnLost(records uint64) {
	if records > 0 {
		m.Fact("lost records", records)
		m.Warnf("perf lost %d records while recording, so samples are missing and mappings may be; record again with a lower -F or a larger -m", records)
	}
}
