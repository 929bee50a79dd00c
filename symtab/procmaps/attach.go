package procmaps

import (
	"fmt"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// pidOf returns the process in a name such as proc/1234/maps, 1234.maps or maps-1234.txt, or 0.
func pidOf(f input.File) int {
	words := strings.FieldsFunc(f.Base(), func(r rune) bool { return strings.ContainsRune(".-_", r) })
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains([]string{"maps", "smaps", "proc", "pid", "txt"}, word) })
	if len(words) == 0 && path.Base(path.Dir(path.Dir(f.Name))) == "proc" {
		words = []string{path.Base(path.Dir(f.Name))}
	}
	if len(words) != 1 {
		return 0
	}
	pid, _ := strconv.Atoi(words[0]) // A word that is no number gives 0.
	return pid
}

func (m memoryMap) at(addr uint64) (symtab.Mapping, bool) {
	after := sort.Search(len(m.mappings), func(i int) bool { return m.mappings[i].Start > addr })
	if after == 0 || addr >= m.mappings[after-1].End {
		return symtab.Mapping{}, false
	}
	return m.mappings[after-1], true
}

// attach places the map in a process that it can be of. Load addresses are random, so the
// recording's own mappings, where it has any, tell the process better than an id does.
func (m memoryMap) attach(pid int, run symtab.Run) []symtab.Placement {
	if run.Space != "" || len(m.mappings) == 0 || slices.Contains(run.Mappings, m.mappings[0]) {
		return nil
	}
	recorded, agreeing := m.compare(run.Mappings)
	inCode := m.countInCode(run.Addresses)
	certain := 2*agreeing > recorded || recorded == 0 && pid != 0 && pid == run.PID
	switch {
	case certain:
	case recorded > 0 || pid != 0 && run.PID != 0 || inCode == 0:
		return nil
	default:
		run.Note(fmt.Sprintf("It was taken to be from this run, since %d of %d addresses lie in its code.", inCode, len(run.Addresses)))
	}
	for _, note := range m.notes {
		run.Note(note)
	}
	placements := make([]symtab.Placement, len(m.mappings))
	for i, mapping := range m.mappings {
		placements[i] = symtab.Placement{Mapping: mapping, Certain: certain}
	}
	return placements
}

// compare counts the files that a recording saw mapped, and those that m has at the same place.
func (m memoryMap) compare(mappings []symtab.Mapping) (recorded, agreeing int) {
	for _, theirs := range mappings {
		if theirs.Listed || filePath(theirs.Path) == "" {
			continue
		}
		recorded++
		if ours, ok := m.at(theirs.Start); ok && path.Base(ours.Path) == path.Base(theirs.Path) && ours.Start-ours.Offset == theirs.Start-theirs.Offset {
			agreeing++
		}
	}
	return recorded, agreeing
}

func (m memoryMap) countInCode(addresses []uint64) (count int) {
	for _, addr := range addresses {
		if mapping, ok := m.at(addr); ok && mapping.Perms[2] == 'x' {
			count++
		}
	}
	return count
}
