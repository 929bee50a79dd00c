package symidx

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

const maxRuleSets = 64

// A composite is a table over several files of one build, such as a binary and its debug file.
type composite interface {
	// Files yields each file's own table in the order of asking, and what to add to its addresses.
	Files(yield func(table symtab.Table, shift uint64) bool)
}

// A partial is a table of which only some functions are wanted.
type partial interface {
	// Within yields, ascending, the wanted parts of the addresses from start up to end.
	Within(start, end uint64) iter.Seq2[uint64, uint64]
}

// packUnwinding packs the code, and then the unwind rules, of all the files behind a table.
func (p *packer) packUnwinding(table symtab.Table, c *contents) (err error) {
	files := func(yield func(symtab.Table, uint64) bool) { yield(table, 0) }
	if several, ok := table.(composite); ok {
		files = several.Files
	}
	within := func(start, end uint64) iter.Seq2[uint64, uint64] {
		return func(yield func(start, end uint64) bool) { yield(start, end) }
	}
	if some, ok := table.(partial); ok {
		within = some.Within
	}
	var sets []rules.Set
	for file, shift := range files {
		holder, ok := file.(rules.Holder)
		if !ok {
			continue
		}
		// All files of one build that hold its code hold the same bytes.
		if code, ok := file.(machine.Code); ok && len(c.codeBlocks) == 0 {
			if c.codeBlocks, err = p.packCode(code, executable(holder.CodeRanges()), shift, within); err != nil {
				return err
			}
		}
		for _, set := range holder.UnwindRules() {
			set.Shift += shift
			sets = append(sets, set)
		}
	}
	for _, set := range sets {
		if len(c.ruleSets) == maxRuleSets {
			break
		}
		if err := p.packRules(set, within, c); err != nil {
			return err
		}
	}
	return nil
}

// executable returns the ranges of code by address. It leaves out those that overlap another in the file
// or in memory, with which a small damaged file could state any amount of code.
func executable(ranges []symtab.Segment) []symtab.Segment {
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(s symtab.Segment) bool { return !s.Executable || s.Size == 0 })
	for _, start := range []func(symtab.Segment) uint64{
		func(s symtab.Segment) uint64 { return s.Offset }, func(s symtab.Segment) uint64 { return s.Address },
	} {
		sort.SliceStable(ranges, func(i, j int) bool { return start(ranges[i]) < start(ranges[j]) })
		apart, end := ranges[:0], uint64(0)
		for _, s := range ranges {
			if start(s) >= end && start(s)+s.Size > start(s) {
				apart, end = append(apart, s), start(s)+s.Size
			}
		}
		ranges = apart
	}
	return ranges
}

func (p *packer) packCode(code machine.Code, ranges []symtab.Segment, shift uint64, within func(start, end uint64) iter.Seq2[uint64, uint64]) ([]block, error) {
	var blocks []block
	data := make([]byte, blockSize)
	for _, r := range ranges {
		for start, end := range within(r.Address+shift, r.Address+shift+r.Size) {
			for start < end {
				size := code.ReadCode(start-shift, data[:min(end-start, blockSize)])
				if size == 0 { // The file is cut short, which its own notes tell.
					break
				}
				b, err := p.pack(start, data[:size])
				if err != nil {
					return nil, err
				}
				blocks, start = append(blocks, b), start+uint64(size)
			}
		}
	}
	return blocks, nil
}

// packRules adds a set to c, unless it has no entry or repeats one that is there, as a copy of the binary's does.
func (p *packer) packRules(set rules.Set, within func(start, end uint64) iter.Seq2[uint64, uint64], c *contents) error {
	// Entries may share their rules in a file, and not here. Real ones take some tens of bytes.
	const spare, perEntry = 16 << 20, 1 << 10
	stored, held, size, budget := ruleSet{kind: set.Kind, arch: set.Arch, shift: set.Shift}, len(p.packed), p.size, spare
	var data encoder
	var first, previous uint64
	flush := func() error {
		b, err := p.pack(first, data)
		stored.blocks, data = append(stored.blocks, b), data[:0]
		return err
	}
	hasEntries := false
	for e := range set.Entries {
		if hasEntries = true; e.Start < previous || !isWanted(e, set, within) { // Only damage puts entries out of order.
			continue
		}
		if budget += perEntry - len(e.Data); budget < 0 {
			return fmt.Errorf("the unwind rules are %w of 1 KiB for each function", input.ErrLimit)
		}
		if len(data) >= blockSize {
			if err := flush(); err != nil {
				return err
			}
		}
		if len(data) == 0 {
			first, previous = e.Start, e.Start
		}
		data.number(e.Start - previous)
		data.number(e.Size)
		data.count(len(e.Data))
		data, previous = append(data, e.Data...), e.Start
	}
	if len(data) > 0 {
		if err := flush(); err != nil {
			return err
		}
	}
	if hasEntries && !p.repeats(stored, held, c.ruleSets) {
		c.ruleSets = append(c.ruleSets, stored)
	} else {
		p.packed, p.size = p.packed[:held], size
	}
	return nil
}

func isWanted(e rules.Entry, set rules.Set, within func(start, end uint64) iter.Seq2[uint64, uint64]) bool {
	for range within(e.Start+set.Shift, e.Start+set.Shift+e.Size) {
		return true
	}
	return set.Kind == rules.CFI32 // Its addresses are not the table's.
}

// repeats reports whether a set, whose blocks are p.packed[from:], equals one of the sets just before it.
func (p *packer) repeats(set ruleSet, from int, earlier []ruleSet) bool {
	own := p.packed[from:]
	for _, other := range slices.Backward(earlier) {
		from -= len(other.blocks)
		if other.kind == set.kind && other.shift == set.shift && other.arch == set.arch &&
			slices.EqualFunc(other.blocks, set.blocks, func(a, b block) bool { return a.first == b.first }) &&
			slices.EqualFunc(p.packed[from:][:len(other.blocks)], own, bytes.Equal) {
			return true
		}
	}
	return false
}
