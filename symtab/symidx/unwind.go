package symidx

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/cfi"
	"github.com/symdrop/symdrop/symtab/internal/compact"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/exidx"
	"github.com/symdrop/symdrop/symtab/internal/pdata"
	"github.com/symdrop/symdrop/symtab/internal/postfix"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

// maxKept bounds the unpacked blocks of rules and code that a table keeps. A stack is unwound
// one frame at a time, so without them each step would cost a read.
const maxKept = 8 << 20

type stepper func(address uint64, regs *machine.Registers, memory machine.Memory) error

// unwinding is the part of a table that is made as stacks pass through it.
type unwinding struct {
	// steppers has one for each set of rules.
	steppers []stepper
	// kept has blocks by their offset in the file.
	kept     map[uint64]*keptBlock
	keptSize int
	// unread is the first block that could not be read during the present step.
	unread error
}

// A keptBlock has entries if it is a block of rules.
type keptBlock struct {
	data    []byte
	entries []rules.Entry
}

// blockAt returns the position of the last block that starts at or below an address, or -1.
func blockAt(blocks []block, address uint64) int {
	return sort.Search(len(blocks), func(n int) bool { return blocks[n].first > address }) - 1
}

// load returns a block, which is empty if it cannot be read. A failure is not kept, since a read from a remote store may succeed next time.
func (t *table) load(b block, hasRules bool) *keptBlock {
	if found := t.kept[b.offset]; found != nil {
		return found
	}
	loaded := &keptBlock{}
	err := t.unpack([]block{b}, func(_ int, content *decode.Buffer) {
		content.Data = bytes.Clone(content.Data)
		loaded.data = content.Data
		for start := b.first; hasRules && content.Left() > 0; {
			start += atMost(content, math.MaxUint64-start, "the distance between two unwind rules")
			loaded.entries = append(loaded.entries, rules.Entry{Start: start, Size: content.ULEB(), Data: text(content)})
		}
	})
	if err != nil {
		if t.unread = err; t.note != nil {
			t.note(fmt.Sprintf("Stacks may stop early, since a part of %s cannot be read: %v.", t.file.Base(), err))
		}
		return &keptBlock{}
	}
	if t.kept == nil || t.keptSize > maxKept {
		t.kept, t.keptSize = map[uint64]*keptBlock{}, 0
	}
	const entrySize = 40
	t.kept[b.offset], t.keptSize = loaded, t.keptSize+len(loaded.data)+entrySize*len(loaded.entries)
	return loaded
}

// ReadCode implements machine.Code.
func (t *table) ReadCode(address uint64, p []byte) (done int) {
	for n := blockAt(t.codeBlocks, address); n >= 0 && n < len(t.codeBlocks) && done < len(p); n++ {
		within := address + uint64(done) - t.codeBlocks[n].first
		if within >= uint64(t.codeBlocks[n].unpacked) {
			break
		}
		data := t.load(t.codeBlocks[n], false).data
		if len(data) == 0 {
			break
		}
		done += copy(p[done:], data[within:])
	}
	return done
}

// Caller implements machine.Unwinder.
func (t *table) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	for n := len(t.steppers); n < len(t.ruleSets); n++ {
		t.steppers = append(t.steppers, t.stepperOf(n))
	}
	// A block that cannot be read must not pass for code without rules, which a walker would take for a leaf.
	callee := *regs
	t.unread = nil
	err := t.callerFrom(0, address, regs, memory)
	if t.unread != nil {
		*regs, err = callee, t.unread
	}
	return err
}

// callerFrom tries the sets of rules in turn, starting with the one at first.
func (t *table) callerFrom(first int, address uint64, regs *machine.Registers, memory machine.Memory) error {
	for n := first; n < len(t.ruleSets); n++ {
		set := &t.ruleSets[n]
		if set.arch != regs.Arch.Name {
			continue
		}
		// A compact set has already asked those that follow it.
		if err := t.steppers[n](address-set.shift, regs, memory); !errors.Is(err, symtab.ErrNoUnwindInfo) || set.kind == rules.Compact {
			return err
		}
	}
	return symtab.ErrNoUnwindInfo
}

// shiftedCode reads code by the addresses of one set of rules.
type shiftedCode struct {
	*table
	shift uint64
}

func (c shiftedCode) ReadCode(address uint64, p []byte) int {
	return c.table.ReadCode(address+c.shift, p)
}

func (t *table) finder(blocks []block) rules.Finder {
	return func(address uint64) (rules.Entry, bool) {
		n := blockAt(blocks, address)
		if n < 0 {
			return rules.Entry{}, false
		}
		entries := t.load(blocks[n], true).entries
		after := sort.Search(len(entries), func(i int) bool { return entries[i].Start > address })
		if after == 0 {
			return rules.Entry{}, false
		}
		return entries[after-1], address-entries[after-1].Start < entries[after-1].Size
	}
}

func (t *table) stepperOf(n int) stepper {
	set := t.ruleSets[n]
	find, code := t.finder(set.blocks), shiftedCode{t, set.shift}
	switch set.kind {
	case rules.CFI:
		return (&cfi.Stored{Find: find}).Caller
	case rules.CFI32:
		stored := &cfi.Stored{Find: find}
		return func(address uint64, regs *machine.Registers, memory machine.Memory) error {
			return stored.Caller(address&math.MaxUint32, regs, memory)
		}
	case rules.Windows:
		return (&pdata.Unwinder{Find: find, Code: code}).Caller
	case rules.Compact:
		return compact.Unwinder{Find: find, Code: code, ByDWARF: func(address uint64, regs *machine.Registers, memory machine.Memory) error {
			return t.callerFrom(n+1, address+set.shift, regs, memory)
		}}.Caller
	}
	return func(address uint64, regs *machine.Registers, memory machine.Memory) error {
		switch e, ok := find(address); {
		case !ok:
			return symtab.ErrNoUnwindInfo
		case set.kind == rules.ARM:
			return exidx.Run(e.Data, regs, memory)
		case set.kind == rules.FrameData:
			return postfix.CallerByFrame(e, address, regs, memory)
		case set.kind == rules.BreakpadWindows:
			return postfix.RulesAt(e.Data, address).Caller(regs, memory, rewind.PreservedOnWindows(regs.Arch))
		default:
			return postfix.RulesAt(e.Data, address).Caller(regs, memory, regs.Arch.CalleeSaved)
		}
	}
}

// UnwindRules implements rules.Holder, so that an index can be made of an earlier one and more files.
func (t *table) UnwindRules() (sets []rules.Set) {
	for _, set := range t.ruleSets {
		sets = append(sets, rules.Set{Kind: set.kind, Arch: set.arch, Shift: set.shift, Entries: func(yield func(rules.Entry) bool) {
			for _, b := range set.blocks {
				for _, e := range t.load(b, true).entries {
					if !yield(e) {
						return
					}
				}
			}
		}})
	}
	return sets
}

// CodeRanges implements rules.Holder. No two blocks share bytes, so their addresses serve as offsets.
func (t *table) CodeRanges() (ranges []symtab.Segment) {
	for _, b := range t.codeBlocks {
		ranges = append(ranges, symtab.Segment{Address: b.first, Offset: b.first, Size: uint64(b.unpacked), Executable: true})
	}
	return ranges
}
