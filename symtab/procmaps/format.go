// Package procmaps reads a copy of /proc/PID/maps or smaps, as the module list of a recording
// that has none.
package procmaps

import (
	"bytes"
	"sort"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/rows"
)

// Format is /proc/PID/maps.
var Format = symtab.Format{Name: "memory map", Sniff: sniff, Read: read}

// parseLine reads "START-END PERMS OFFSET DEVICE INODE path".
func parseLine(line []byte) (m symtab.Mapping, ok bool) {
	var fields [5][]byte
	for i := range fields {
		fields[i], line = rows.Field(line)
	}
	from, to, _ := bytes.Cut(fields[0], []byte("-"))
	start, startOK := input.Hex(from)
	end, endOK := input.Hex(to)
	offset, offsetOK := input.Hex(fields[2])
	perms := fields[1]
	if !startOK || !endOK || !offsetOK || start >= end || len(perms) != 4 || len(bytes.Trim(perms, "rwxsp-")) > 0 || len(fields[4]) == 0 {
		return m, false
	}
	return symtab.Mapping{Start: start, End: end, Offset: offset, Perms: string(perms), Path: filePath(string(line)), Listed: true}, true
}

// filePath returns "" for memory that no file on disk backs.
func filePath(name string) string {
	if strings.HasPrefix(name, "[") || strings.HasPrefix(name, "/memfd:") || strings.HasPrefix(name, "/dev/zero") {
		return ""
	}
	return strings.TrimSuffix(name, " (deleted)")
}

// isDetail tells the lines that smaps puts under each mapping, such as "Rss:  4 kB".
func isDetail(line []byte) bool {
	key, _ := rows.Field(line)
	return len(key) > 1 && key[len(key)-1] == ':' && 'A' <= key[0] && key[0] <= 'Z'
}

func sniff(head input.Head) bool {
	started := false
	return rows.Count(head, func(line []byte) bool {
		_, ok := parseLine(line)
		started = started || ok
		return ok || started && isDetail(line)
	}) > 0
}

// A memoryMap is sorted by address.
type memoryMap struct {
	mappings []symtab.Mapping
	notes    []string
}

func readMap(f input.File) (m memoryMap, err error) {
	m.notes, err = rows.Read(f, func(line []byte) ([]byte, bool) {
		mapping, ok := parseLine(line)
		if ok {
			m.mappings = append(m.mappings, mapping)
		}
		return nil, ok || isDetail(line)
	})
	sort.SliceStable(m.mappings, func(i, j int) bool { return m.mappings[i].Start < m.mappings[j].Start })
	return m, err
}

func read(f input.File) ([]*symtab.Object, error) {
	load := sync.OnceValues(func() (memoryMap, error) { return readMap(f) })
	return []*symtab.Object{{
		Attach: func(run symtab.Run) ([]symtab.Placement, error) {
			m, err := load()
			if err != nil {
				return nil, err
			}
			return m.attach(pidOf(f), run), nil
		},
		Describe: func() (symtab.Description, error) {
			m, err := load()
			return symtab.Description{Facts: []symtab.Fact{{Name: "process", Value: pidOf(f)}, {Name: "mappings", Value: len(m.mappings)}}}, err
		},
	}}, nil
}
