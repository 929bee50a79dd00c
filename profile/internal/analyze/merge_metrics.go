package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/lists"
)

// mergeMetrics gives the merged profile every metric of any recording, and a default that all of them have.
// It returns, for each recording, where its metrics are in the merged profile.
func (m *merger) mergeMetrics(parts []*profile.Profile) (columns [][]int, err error) {
	if err := checkSameMeasure(parts); err != nil {
		return nil, err
	}
	// holders has the recordings that have each metric.
	var holders [][]string
	for _, p := range parts {
		var own []int
		for _, metric := range metricsAmong(p, parts) {
			column := slices.IndexFunc(m.P.Metrics, func(other profile.Metric) bool { return other.Name == metric.Name })
			if column < 0 {
				column, holders = m.Metric(metric), append(holders, nil)
			} else if unit := m.P.Metrics[column].Unit; unit != metric.Unit {
				return nil, fmt.Errorf("%s and %s cannot be merged: one has %q in %s, and the other in %s", holders[column][0], p.Source.Name, metric.Name, unit, metric.Unit)
			}
			own, holders[column] = append(own, column), append(holders[column], p.Source.Name)
		}
		columns = append(columns, own)
	}
	common := lists.Keep(columns[0], func(column int) bool { return len(holders[column]) >= len(parts) })
	if len(common) == 0 {
		return nil, errNoCommonMetric(parts...)
	}
	if m.P.DefaultMetric = columns[0][parts[0].DefaultMetric]; !slices.Contains(common, m.P.DefaultMetric) {
		m.P.DefaultMetric = common[0]
	}
	for column, names := range holders {
		if !slices.Contains(common, column) {
			m.Warnf("the metric %q counts only %s, since the other recordings lack it", m.P.Metrics[column].Name, strings.Join(names, ", "))
		}
	}
	m.mergeIntervals(parts, common)
	return columns, nil
}

// mergeIntervals weighs by time where the sampling rates differ, since one sample then stands for more than another.
func (m *merger) mergeIntervals(parts []*profile.Profile, common []int) {
	timed := lists.Keep(parts, func(p *profile.Profile) bool { return p.Interval > 0 })
	if len(timed) == 0 {
		return
	}
	// An interval may be measured rather than set, so a tenth more or less is the same rate.
	first := timed[0]
	other := slices.IndexFunc(timed, func(p *profile.Profile) bool {
		return max(p.Interval, first.Interval) > 1.1*min(p.Interval, first.Interval)
	})
	if other < 0 {
		m.P.Interval = first.Interval
		return
	}
	outcome := "a count of samples favours the faster one"
	if time := slices.IndexFunc(common, func(column int) bool { return isTime(m.P.Metrics[column]) }); time >= 0 {
		if isSampleCount(m.P.Metrics[m.P.DefaultMetric]) {
			m.P.DefaultMetric = common[time]
		}
		outcome += fmt.Sprintf("; the default metric is %q", m.P.Metrics[m.P.DefaultMetric].Name)
	}
	m.Warnf("%s has a sample every %.3g ms and %s every %.3g ms, so %s", first.Source.Name, first.Interval, timed[other].Source.Name, timed[other].Interval, outcome)
}

// metricsAmong returns a recording's metrics under the names that the others use. A recording of one event calls
// its count "samples", where one of several events names the event too.
func metricsAmong(p *profile.Profile, parts []*profile.Profile) []profile.Metric {
	if len(p.Metrics) == 2 && p.Metrics[0] == build.Count {
		named := profile.Metric{Name: p.Metrics[1].Name + " samples", Unit: "count"}
		if slices.ContainsFunc(parts, func(other *profile.Profile) bool { return slices.Contains(other.Metrics, named) }) {
			return []profile.Metric{named, p.Metrics[1]}
		}
	}
	return p.Metrics
}

// checkSameMeasure refuses recordings that share only their count of samples, while one sampled cycles, say, and
// the other page faults. Clocks count as one, whatever their tools call them.
func checkSameMeasure(parts []*profile.Profile) error {
	var first *profile.Profile
	for _, p := range parts {
		events := lists.Keep(p.Metrics, func(metric profile.Metric) bool { return !isSampleCount(metric) })
		if len(events) == 0 {
			continue
		}
		if first == nil {
			first = p
		}
		shared := slices.ContainsFunc(events, func(event profile.Metric) bool {
			return slices.ContainsFunc(first.Metrics, func(other profile.Metric) bool {
				return event.Name == other.Name || isCPUTime(event) && isCPUTime(other)
			})
		})
		if !shared {
			return errNoCommonMetric(first, p)
		}
	}
	return nil
}

func errNoCommonMetric(parts ...*profile.Profile) error {
	var each []string
	for _, p := range parts {
		var names []string
		for _, metric := range p.Metrics {
			names = append(names, metric.Name)
		}
		each = append(each, fmt.Sprintf("%s has %s", p.Source.Name, strings.Join(names, ", ")))
	}
	return fmt.Errorf("the recordings measure different things, so they cannot be merged: %s. Merge only those of one kind", strings.Join(each, "; "))
}

func isTime(metric profile.Metric) bool { return profile.Nanoseconds(metric.Unit) != 0 }

// isCPUTime tells time spent running from time spent waiting, which perf calls offcpu-time and Go's pprof delay.
func isCPUTime(metric profile.Metric) bool {
	return isTime(metric) && !strings.HasPrefix(metric.Name, "off") && metric.Name != "delay"
}

func isSampleCount(metric profile.Metric) bool {
	return metric.Unit == "count" && strings.HasSuffix(metric.Name, "samples")
}
