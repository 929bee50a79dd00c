package dwarf

import (
	"runtime"
	"sync"

	"github.com/symdrop/symdrop/symtab"
)

// A batch is cut into at most mostParts parts of at least leastPart addresses, and only if .debug_info has leastInfo bytes.
const leastPart, leastInfo, mostParts = 1000, 1 << 20, 4

// partsFor says into how many parts a batch is cut. Compressed entries can only be read from their start,
// so there the spare cores inflate sections instead.
func (t *table) partsFor(addresses int) int {
	if info := t.file.sections[secInfo]; info.Compression != 0 || info.Size < leastInfo {
		return 1
	}
	return min(runtime.GOMAXPROCS(0), addresses/leastPart, mostParts)
}

// lookUpInParts cuts a batch into runs of addresses, which lie mostly in different units, and gives each
// run but the first to a table of its own. No address's answer depends on the others in its batch.
func (t *table) lookUpInParts(addrs []uint64, parts int) ([]symtab.Location, error) {
	bounds := func(part int) (from, to int) { return part * len(addrs) / parts, (part + 1) * len(addrs) / parts }
	locations, done := make([]symtab.Location, len(addrs)), make([]bool, parts)
	var others sync.WaitGroup
	defer others.Wait()
	for part := 1; part < parts; part++ {
		from, to := bounds(part)
		others.Go(func() { done[part] = t.lookUpApart(addrs[from:to], locations[from:to]) })
	}
	var first error
	for part := range parts {
		if part == 1 {
			others.Wait()
		}
		if from, to := bounds(part); !done[part] {
			found, err := t.lookUp(addrs[from:to])
			if copy(locations[from:], found); first == nil {
				first = err
			}
		}
	}
	return locations, first
}

// lookUpApart answers from a new table, and reports whether it could. It leaves damage and companion files to t,
// so that what the user is told of them does not depend on timing.
func (t *table) lookUpApart(addrs []uint64, locations []symtab.Location) bool {
	defer func() { _ = recover() }() // t meets the same fault, on a goroutine whose caller expects it.
	file, needsCompanion := *t.file, false
	file.Supplement = func() *File { needsCompanion = true; return nil }
	file.Split = func(string, func(*File) bool) { needsCompanion = true }
	found, err := (&table{file: &file, symbols: t.symbols, layout: t.layout}).lookUp(addrs)
	copy(locations, found)
	return err == nil && !needsCompanion
}
