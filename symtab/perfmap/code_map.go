package perfmap

import (
	"bytes"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/rows"
)

// A codeMap is a map in which no two functions overlap.
type codeMap struct {
	index      *symtab.Index
	start, end uint64
	// clashes counts the lines that lost addresses to a later line with another name.
	lines, clashes int
	damage         []string
}

// An entry is one line. Its name is names[nameAt:nameEnd].
type entry struct {
	start, end      uint64
	nameAt, nameEnd int
}

func readMap(f input.File) (*codeMap, error) {
	var entries []entry
	var names []byte
	damage, err := rows.Read(f, func(line []byte) ([]byte, bool) {
		start, size, name, ok := parseLine(line)
		if ok && size > 0 {
			entries = append(entries, entry{start, start + size, len(names), len(names) + len(name)})
			names = append(names, name...)
		}
		return name, ok
	})
	if err != nil {
		return nil, err
	}
	m := &codeMap{lines: len(entries), damage: damage}
	m.fill(entries, func(i int) []byte { return names[entries[i].nameAt:entries[i].nameEnd] })
	return m, nil
}

// fill gives each address to the last entry that covers it: a JIT reuses the memory of dead code.
func (m *codeMap) fill(entries []entry, name func(int) []byte) {
	bounds := make([]uint64, 0, 2*len(entries))
	for _, e := range entries {
		bounds = append(bounds, e.start, e.end)
	}
	slices.Sort(bounds)
	if bounds = slices.Compact(bounds); len(bounds) > 0 {
		m.start, m.end = bounds[0], bounds[len(bounds)-1]
	}
	// Span i runs from bounds[i] to bounds[i+1].
	owners, free := make([]int, len(bounds)), newFreeSpans(len(bounds))
	var builder symtab.IndexBuilder
	for i, e := range slices.Backward(entries) {
		span, _ := slices.BinarySearch(bounds, e.start)
		clash, first := false, true
		for bounds[span] < e.end {
			if free[span] != span {
				clash = clash || !bytes.Equal(name(i), name(owners[span]))
				span = free.from(span)
				continue
			}
			start := bounds[span]
			for ; bounds[span] < e.end && free[span] == span; span++ {
				owners[span], free[span] = i, span+1
			}
			// A name is copied for each piece, so a line that was cut to shreds keeps only its first.
			if first || len(name(i)) < longName {
				builder.Add(name(i), start, bounds[span]-start, symtab.Public)
			}
			first = false
		}
		if clash {
			m.clashes++
		}
	}
	m.index = builder.Build(symtab.Layout{})
}

const longName = 1 << 10

// freeSpans leads from each span to a later one, or to itself while no entry has taken it.
type freeSpans []int

func newFreeSpans(count int) freeSpans {
	free := make(freeSpans, count)
	for i := range free {
		free[i] = i
	}
	return free
}

// from returns the first free span from this one on, and shortens the way for the next search.
func (f freeSpans) from(span int) int {
	for f[span] != span {
		f[span] = f[f[span]]
		span = f[span]
	}
	return span
}
