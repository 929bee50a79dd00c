package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/symdrop/symdrop/profile"
)

// weight spells a time or a size in a unit that suits it, as the viewer does, and a count as it is.
func weight[N int64 | float64](value N, unit string) string {
	switch {
	case value != 0 && profile.Nanoseconds(unit) != 0:
		return scaled(float64(value)*profile.Nanoseconds(unit), 1000, "ns", "µs", "ms", "s")
	case value != 0 && unit == "bytes":
		return scaled(float64(value), 1024, "B", "KiB", "MiB", "GiB", "TiB")
	case float64(value) != math.Trunc(float64(value)):
		return fmt.Sprintf("%.1f", float64(value))
	}
	if whole, ok := any(value).(int64); ok {
		return fmt.Sprint(whole)
	}
	return fmt.Sprintf("%.0f", float64(value))
}

func scaled(amount, step float64, units ...string) string {
	unit := 0
	for ; math.Abs(amount) >= step-0.5 && unit < len(units)-1; unit++ {
		amount /= step
	}
	digits := 2
	if size := math.Abs(amount); size >= 100 || unit == 0 && amount == math.Trunc(amount) {
		digits = 0
	} else if size >= 10 {
		digits = 1
	}
	return fmt.Sprintf("%.*f %s", digits, amount, units[unit])
}

// quantity spells a weight with what it measures, as in "574 samples" or "1.12 s (cpu)".
func quantity(value int64, metric, unit string) string {
	switch {
	case unit == "count":
		return printable(fmt.Sprintf("%d %s", value, metric))
	case value != 0 && (unit == "bytes" || profile.Nanoseconds(unit) != 0):
		return printable(fmt.Sprintf("%s (%s)", weight(value, unit), metric))
	}
	return printable(fmt.Sprintf("%d %s (%s)", value, unit, metric))
}

func share(part, whole int64) float64 { return 100 * float64(part) / float64(cmp.Or(whole, 1)) }

func percent(part, whole int64) string { return fmt.Sprintf("%.1f%%", share(part, whole)) }
