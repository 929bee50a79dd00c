package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// MetricNamed returns the position of the metric that has this name, or else of the only one whose name holds it.
// The empty name is the profile's default.
func MetricNamed(p *profile.Profile, name string) (int, error) {
	if name == "" {
		return p.DefaultMetric, nil
	}
	var names []string
	var partial []int
	for position, metric := range p.Metrics {
		if metric.Name == name {
			return position, nil
		} else if strings.Contains(strings.ToLower(metric.Name), strings.ToLower(name)) {
			partial = append(partial, position)
		}
		names = append(names, metric.Name)
	}
	switch {
	case name == "samples" && strings.HasSuffix(p.Metrics[p.DefaultMetric].Name, " samples"):
		// A recording of several events has a count for each, and "samples" means the default event's.
		return p.DefaultMetric, nil
	case slices.Equal(names, []string{"samples", strings.TrimSuffix(name, " samples")}):
		// A recording of one event calls that event's count "samples".
		return 0, nil
	case len(partial) == 1:
		return partial[0], nil
	case len(partial) > 1:
		names = nil
		for _, position := range partial {
			names = append(names, p.Metrics[position].Name)
		}
		return 0, fmt.Errorf("%q is part of several metrics' names: choose from %s", name, strings.Join(names, ", "))
	}
	return 0, fmt.Errorf("the profile has no metric %q: choose from %s", name, strings.Join(names, ", "))
}
