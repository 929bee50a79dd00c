package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
)

// A Pattern is a regular expression that the host has compiled, since the engine links no regexp package.
type Pattern struct {
	// Text is the pattern as the user wrote it, for messages.
	Text    string
	Matches func(text string) bool
}

// A Filter chooses samples. The zero value keeps all.
type Filter struct {
	// Thread and Process are tried on names and on ids in decimal. Nil keeps all.
	Thread, Process *Pattern
	// Time is FROM-TO in seconds since the first sample, as on the viewer's timeline. TO is left out, and either may be empty.
	Time string
}

// Narrow returns a profile with only the samples that pass, and says in words which those are.
// A filter that keeps nothing is an error, which lists what the profile has.
func Narrow(p *profile.Profile, filter Filter) (_ *profile.Profile, narrowed string, err error) {
	if filter == (Filter{}) {
		return p, "", nil
	}
	chosen, parts, err := chooseThreads(p, filter)
	if err != nil {
		return nil, "", err
	}
	from, to, err := timeRange(p, filter.Time)
	if err != nil {
		return nil, "", err
	}
	var kept []int32
	first, last := math.Inf(1), math.Inf(-1)
	for sample, thread := range p.Samples.Thread {
		if !chosen[thread] {
			continue
		}
		if filter.Time != "" {
			time := p.Samples.Time[sample]
			if first, last = min(first, time), max(last, time); time < from || time >= to {
				continue
			}
		}
		kept = append(kept, int32(sample))
	}
	if filter.Time != "" {
		if parts = append(parts, "time "+filter.Time+" s"); len(kept) == 0 {
			origin := slices.Min(p.Samples.Time)
			return nil, "", fmt.Errorf("no sample lies in %s. The samples run from %.3f to %.3f, in seconds since the recording's first",
				strings.Join(parts, ", "), (first-origin)/1e3, (last-origin)/1e3)
		}
	}
	copied := *p
	copied.Samples = profile.Samples{Stack: picked(p.Samples.Stack, kept), Thread: picked(p.Samples.Thread, kept), Time: picked(p.Samples.Time, kept)}
	for _, weights := range p.Samples.Weights {
		copied.Samples.Weights = append(copied.Samples.Weights, picked(weights, kept))
	}
	return &copied, strings.Join(parts, ", "), nil
}

func picked[T any](column []T, rows []int32) []T {
	if column == nil {
		return nil
	}
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = column[row]
	}
	return values
}

// chooseThreads marks the threads that have samples and pass the filter, and describes them.
func chooseThreads(p *profile.Profile, filter Filter) (chosen []bool, parts []string, err error) {
	chosen = make([]bool, len(p.Threads))
	for _, thread := range p.Samples.Thread {
		chosen[thread] = true
	}
	for _, level := range []struct {
		noun    string
		pattern *Pattern
		of      func(profile.Thread) (string, int64)
	}{
		{"process", filter.Process, func(t profile.Thread) (string, int64) { return t.Process, t.PID }},
		{"thread", filter.Thread, func(t profile.Thread) (string, int64) { return t.Name, t.TID }},
	} {
		if level.pattern == nil {
			continue
		}
		var all, matching []string
		for i, thread := range p.Threads {
			name, id := level.of(thread)
			if !chosen[i] {
				continue
			}
			label, number := name, strconv.FormatInt(id, 10)
			if id != 0 {
				label = strings.TrimSpace(name + " (" + number + ")")
			}
			if all = append(all, label); name != "" && level.pattern.Matches(name) || id != 0 && level.pattern.Matches(number) {
				matching = append(matching, label)
			} else {
				chosen[i] = false
			}
		}
		if len(matching) == 0 {
			among := strings.Join(append([]string{""}, parts...), " of ")
			return nil, nil, fmt.Errorf("no %s%s matches %s. There are: %s", level.noun, among, level.pattern.Text, cmp.Or(someOf(all, 20), "none with a name or an id"))
		}
		parts = append(parts, level.noun+" "+someOf(matching, 4))
	}
	return chosen, parts, nil
}

// someOf lists the first few distinct texts, and counts the rest.
func someOf(texts []string, most int) string {
	seen := map[string]bool{"": true}
	texts = lists.Keep(texts, func(text string) (isNew bool) {
		isNew, seen[text] = !seen[text], true
		return isNew
	})
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
	}
	return strings.Join(texts, ", ")
}

// timeRange reads Filter.Time, and returns its ends on the profile's own clock.
func timeRange(p *profile.Profile, text string) (from, to float64, err error) {
	if text == "" {
		return 0, 0, nil
	}
	start, end, dashed := strings.Cut(text, "-")
	seconds := func(text, absent string) (float64, error) {
		return strconv.ParseFloat(cmp.Or(strings.TrimSuffix(strings.TrimSpace(text), "s"), absent), 64)
	}
	from, fromErr := seconds(start, "0")
	to, toErr := seconds(end, "inf")
	if ordered := from < to; !dashed || fromErr != nil || toErr != nil || !ordered {
		return 0, 0, fmt.Errorf("%q is no range of time: give FROM-TO in seconds, as in 0.5-2, 10- or -3", text)
	}
	if !hasTimes(p) {
		return 0, 0, fmt.Errorf("the profile has no times to choose from: it holds only stacks and their weights (%s)", p.Format)
	}
	// The conversions stop a fused multiply and add, whose rounding would differ between machines.
	origin := slices.Min(p.Samples.Time)
	return origin + float64(from*1e3), origin + float64(to*1e3), nil
}
