// Package perfmap reads perf-PID.map, in which a JIT compiler lists the code that it generated.
// Each line is "START SIZE name", with hex numbers and process addresses.
package perfmap

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/rows"
)

// Format is perf-PID.map.
var Format = symtab.Format{Name: "JIT map", Sniff: sniff, Read: read}

// pidOf returns the process that a file's name tells, or 0.
func pidOf(f input.File) int {
	rest, hasPrefix := strings.CutPrefix(strings.ToLower(f.Base()), "perf-")
	digits, _, hasSuffix := strings.Cut(rest, ".map")
	if pid, err := strconv.Atoi(digits); hasPrefix && hasSuffix && err == nil {
		return pid
	}
	return 0
}

func sniff(head input.Head) bool {
	named := pidOf(head.File) != 0
	count := rows.Count(head, func(line []byte) bool {
		start, _, name, ok := parseLine(line)
		// Under any other name it must not be a hex dump or a table of numbers.
		word, _ := rows.Field(name)
		_, isNumber := input.Hex(word)
		return ok && (named || start > math.MaxUint16 && !isNumber && bytes.IndexByte(line, '\t') < 0)
	})
	return count > 0 && named || count >= 3
}

func parseLine(line []byte) (start, size uint64, name []byte, ok bool) {
	first, rest := rows.Field(line)
	second, name := rows.Field(rest)
	start, startOK := input.Hex(first)
	size, sizeOK := input.Hex(second)
	return start, min(size, math.MaxUint64-start), name, startOK && sizeOK && len(name) > 0
}

func read(f input.File) ([]*symtab.Object, error) {
	load := sync.OnceValues(func() (*codeMap, error) { return readMap(f) })
	pid := pidOf(f)
	return []*symtab.Object{{
		Names:  []string{f.Base()},
		Detail: symtab.Functions,
		PID:    pid,
		Open: func(companions symtab.Companions) (symtab.Table, error) {
			m, err := load()
			if err != nil {
				return nil, err
			}
			for _, note := range m.damage {
				companions.Note(note)
			}
			return m.index, nil
		},
		Attach: func(run symtab.Run) ([]symtab.Placement, error) { return attach(f, pid, load, run) },
		Describe: func() (symtab.Description, error) {
			m, err := load()
			if err != nil {
				return symtab.Description{}, err
			}
			return symtab.Description{Facts: []symtab.Fact{
				{Name: "process", Value: pid}, {Name: "functions", Value: m.lines}, {Name: "overwritten", Value: m.clashes},
			}}, nil
		},
	}}, nil
}

func attach(f input.File, pid int, load func() (*codeMap, error), run symtab.Run) ([]symtab.Placement, error) {
	isOwn := pid != 0 && pid == run.PID
	yields := pid == 0 && run.PID != 0 && slices.ContainsFunc(run.Peers, func(peer *symtab.Object) bool { return peer.PID == run.PID })
	if run.Space != "" || yields {
		return nil, nil
	}
	m, err := load()
	if err != nil {
		return nil, err
	}
	if !isOwn && !slices.ContainsFunc(run.Addresses, func(addr uint64) bool { _, ok := m.index.At(addr); return ok }) {
		return nil, nil
	}
	if !isOwn && pid != 0 && run.PID != 0 {
		run.Note(fmt.Sprintf("It is named for process %d, so it was not used for process %d. If they are the same, "+
			"as inside and outside a container, rename it to perf-%[2]d.map.", pid, run.PID))
		return nil, nil
	}
	for _, note := range m.damage {
		run.Note(note)
	}
	if m.clashes > 0 {
		run.Note(fmt.Sprintf("Lines whose addresses a later line uses again: %d. The map has no times, "+
			"so the later name was taken, and early samples there may be misnamed.", m.clashes))
	}
	return []symtab.Placement{{Mapping: symtab.Mapping{Start: m.start, End: m.end, Path: f.Base()}, Table: m.index, Certain: isOwn}}, nil
}
