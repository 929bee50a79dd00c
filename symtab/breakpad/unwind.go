package breakpad

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/postfix"
	"github.com/symdrop/symdrop/symtab/internal/rewind"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A table adds the STACK records, which are indexed when a stack first passes through the module.
type table struct {
	symtab.Table
	reader *reader
	arch   string

	indexed bool
	frames  postfix.FrameData
	// ranges are the STACK CFI INIT records, each with the records that follow it.
	ranges []function
	rules  map[uint64]postfix.Rules
}

// Caller implements machine.Unwinder.
func (t *table) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	if t.arch != regs.Arch.Name {
		return symtab.ErrNoUnwindInfo
	}
	if !t.indexed {
		t.index()
	}
	found := t.rulesAt(address)
	if len(found) == 0 {
		return t.frames.Caller(address, regs, memory)
	}
	if t.reader.windows {
		return found.Caller(regs, memory, rewind.PreservedOnWindows(regs.Arch))
	}
	return found.Caller(regs, memory, regs.Arch.CalleeSaved)
}

// UnwindRules implements rules.Holder.
func (t *table) UnwindRules() []rules.Set {
	if !t.indexed {
		t.index()
	}
	sets := []rules.Set{{Kind: rules.Breakpad, Arch: t.arch, Entries: t.entries}}
	if t.reader.windows {
		sets[0].Kind = rules.BreakpadWindows
	}
	if t.arch == machine.X86.Name {
		sets = append(sets, rules.Set{Kind: rules.FrameData, Arch: t.arch, Entries: t.frames.Entries})
	}
	return sets
}

// entries yields the STACK CFI records of each function. Neighbours are read together.
func (t *table) entries(yield func(rules.Entry) bool) {
	const readAhead = 32 << 10
	var window []byte
	var windowAt uint64
	for _, r := range t.ranges {
		if r.offset < windowAt || r.offset+r.length > windowAt+uint64(len(window)) {
			size := max(r.length, min(readAhead, uint64(t.reader.file.Size)-r.offset))
			windowAt = r.offset
			if window, _ = decode.RangeInto(window, t.reader.file, r.offset, size, "unwind rules"); window == nil {
				continue
			}
		}
		if !yield(rules.Entry{Start: r.start, Size: r.size, Data: window[r.offset-windowAt:][:r.length]}) {
			return
		}
	}
}

// CodeRanges implements rules.Holder.
func (t *table) CodeRanges() []symtab.Segment { return nil }

// index passes over damaged records, whose code then has no rules.
func (t *table) index() {
	t.indexed = true
	_, _ = t.Symbols() // The scan finds where the STACK records start. Lookup tells of damage.
	file, offset := t.reader.file, t.reader.stackOffset
	lines := bufio.NewReaderSize(io.NewSectionReader(file, int64(offset), file.Size), int(min(file.Size+1, 1<<20)))
	programs, inRange := map[string]string{}, false
	for offset > 0 {
		line, err := lines.ReadSlice('\n')
		if err != nil && err != bufio.ErrBufferFull { //nolint:errorlint // ReadSlice returns it bare.
			break // A last line with no end may be cut, and half a rule is a wrong one.
		}
		text := bytes.TrimSpace(line)
		if rest, ok := bytes.CutPrefix(text, []byte("STACK CFI INIT ")); ok {
			f := fields{rest: rest}
			start, size := f.hex(), f.hex()
			if inRange = !f.bad; inRange {
				t.ranges = append(t.ranges, function{start: start, size: size, offset: offset})
			}
		} else if rest, ok := bytes.CutPrefix(text, []byte("STACK WIN ")); ok {
			t.addFrame(&fields{rest: rest}, programs)
		}
		if offset += uint64(len(line)); inRange && bytes.HasPrefix(text, []byte("STACK CFI ")) {
			last := &t.ranges[len(t.ranges)-1]
			last.length = offset - last.offset
		}
	}
	t.frames.Sort()
	slices.SortStableFunc(t.ranges, func(a, b function) int { return cmp.Compare(a.start, b.start) })
}

// addFrame reads "TYPE ADDRESS SIZE PROLOGUE EPILOGUE PARAMETERS SAVED LOCALS MAX_STACK HAS_PROGRAM", and then the
// program or whether ebp is used. Few programs are distinct, so each is kept once.
func (t *table) addFrame(f *fields, programs map[string]string) {
	const fpo, standard, frameData = 0, 3, 4
	var numbers [10]uint32
	for i := range numbers {
		numbers[i] = uint32(f.hex())
	}
	kind, hasProgram := numbers[0], numbers[9] != 0
	frame := postfix.Frame{Start: numbers[1], Size: numbers[2], Parameters: numbers[5], SavedRegisters: numbers[6], Locals: numbers[7]}
	switch {
	case hasProgram:
		if frame.Program = programs[string(f.rest)]; frame.Program == "" {
			frame.Program = string(f.rest)
			programs[frame.Program] = frame.Program
		}
	case kind == standard:
		frame.Program = postfix.StandardProgram
	case f.hex() != 0:
		frame.Program = postfix.FPOWithEBPProgram
	default:
		frame.Program = postfix.FPOProgram
	}
	switch {
	case f.bad:
	case kind == frameData:
		t.frames.Frames = append(t.frames.Frames, frame)
	case kind == fpo, kind == standard:
		t.frames.FPO = append(t.frames.FPO, frame)
	}
}

func (t *table) rulesAt(address uint64) postfix.Rules {
	const maxCached = 1 << 14
	found, isCached := t.rules[address]
	after := sort.Search(len(t.ranges), func(i int) bool { return t.ranges[i].start > address })
	if isCached || after == 0 || address-t.ranges[after-1].start >= t.ranges[after-1].size {
		return found
	}
	text, _ := decode.Range(t.reader.file, t.ranges[after-1].offset, t.ranges[after-1].length, "unwind rules")
	found = postfix.RulesAt(text, address)
	if t.rules == nil || len(t.rules) == maxCached {
		t.rules = map[uint64]postfix.Rules{}
	}
	t.rules[address] = found
	return found
}
