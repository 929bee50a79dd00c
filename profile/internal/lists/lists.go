// Package lists holds the few operations on short slices that every stage uses.
package lists

import "slices"

// Keep returns the items that pass the test, in a new slice.
func Keep[T any](items []T, test func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// AppendNew appends those of more that items lacks.
func AppendNew[T comparable](items []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// AppendNotes is AppendNew for messages, of which a user reads only so many.
func AppendNotes(notes []string, more ...string) []string {
	const most = 20
	for _, note := range more {
		if len(notes) < most {
			notes = AppendNew(notes, note)
		}
	}
	return notes
}
