package elf

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/cfi"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/symtab/internal/exidx"
	"github.com/symdrop/symdrop/symtab/internal/gopclntab"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A table adds what call frame information knows to a file's names and lines.
type table struct {
	symtab.Table
	file                *file
	ehFrame, debugFrame func() (*cfi.Table, error)
	armTables           func() *exidx.Table
	data                *staticData
	got                 gotSlots
}

func (f *file) table(others symtab.Companions) (symtab.Table, error) {
	d := f.dwarf()
	if f.linkerCanFold() {
		d.Folding = dwarf.FoldedAnywhere
	}
	if others != nil {
		c := &companions{Companions: others, owner: f, split: map[*symtab.Object]*dwarf.File{}}
		d.Supplement, d.Split = c.supplement, c.offerSplit
		// Asking for the dwz file now lets the host fetch it before any DWARF is decoded without it.
		if link := f.supplementLink(); link.path != "" && d.HasLines() {
			others.Find(link.path, symtab.BuildID(link.id, f.order()))
		}
	}
	ehFrame := sync.OnceValues(func() (*cfi.Table, error) { return f.frames(".eh_frame") })
	names := dwarf.NewTable(d, func() (*symtab.Index, error) { return f.symbols(ehFrame) }, f.layout())
	if f.isGo() && !d.HasLines() {
		names = gopclntab.Open(f.goBinary(names))
	}
	return &table{
		Table: names, file: f,
		ehFrame:    ehFrame,
		armTables:  sync.OnceValue(f.armTables),
		debugFrame: sync.OnceValues(func() (*cfi.Table, error) { return f.frames(".debug_frame") }),
	}, nil
}

// linkerCanFold reports whether gold, lld, mold or wild made the file. GNU ld leaves no mark, and has no ICF.
func (f *file) linkerCanFold() bool {
	comment := string(f.content(f.named(".comment")).Data)
	return f.named(".note.gnu.gold-version") != nil || strings.Contains(comment, "Linker: ") || strings.Contains(comment, "mold ")
}

// frames indexes .eh_frame or .debug_frame. The table is never nil.
func (f *file) frames(name string) (*cfi.Table, error) {
	frames := cfi.Section{Debug: name == ".debug_frame", BigEndian: f.bigEndian, AddressSize: f.word}
	var readErr error
	if s := f.named(name); s.hasContent() && f.kind != typeRelocatable {
		frames.Address = s.address
		frames.Data, readErr = f.debugSection(s).Bytes(name)
	}
	t, err := cfi.New(frames)
	return t, cmp.Or(readErr, err)
}

// Lookup gives the bounds of functions that have no name, so that their samples stay together.
func (t *table) Lookup(addrs []uint64) ([]symtab.Location, error) {
	locations, err := t.Table.Lookup(addrs)
	for i := range locations {
		if location := &locations[i]; location.Size == 0 {
			frames, framesErr := t.ehFrame()
			if start, size, ok := frames.At(addrs[i]); ok {
				location.Start, location.Size = start, size
			}
			err = cmp.Or(err, framesErr)
		}
	}
	return locations, err
}

func (t *table) Boundaries() ([]uint64, error) {
	bounds, err := t.Table.Boundaries()
	frames, framesErr := t.ehFrame()
	for start, size := range frames.Functions() {
		bounds = append(bounds, start, start+size)
	}
	slices.Sort(bounds)
	return slices.Compact(bounds), cmp.Or(err, framesErr)
}

// Caller implements machine.Unwinder.
func (t *table) Caller(addr uint64, regs *machine.Registers, memory machine.Memory) error {
	if t.file.arch() != regs.Arch.Name {
		return symtab.ErrNoUnwindInfo
	}
	frames, _ := t.ehFrame() // What is damaged has no unwind information.
	err := frames.Caller(addr, regs, memory)
	if errors.Is(err, symtab.ErrNoUnwindInfo) {
		frames, _ = t.debugFrame()
		err = frames.Caller(addr, regs, memory)
	}
	if errors.Is(err, symtab.ErrNoUnwindInfo) && regs.Arch == machine.ARM {
		return t.armTables().Caller(addr, regs, memory)
	}
	return err
}

// UnwindRules implements rules.Holder.
func (t *table) UnwindRules() []rules.Set {
	arch := t.file.arch()
	if machine.Named(arch) == nil || t.file.bigEndian {
		return nil
	}
	ehFrame, _ := t.ehFrame() // What is damaged has no unwind information.
	debugFrame, _ := t.debugFrame()
	return []rules.Set{
		{Kind: rules.CFI, Arch: arch, Entries: ehFrame.Entries},
		{Kind: rules.CFI, Arch: arch, Entries: debugFrame.Entries},
		{Kind: rules.ARM, Arch: arch, Entries: t.armTables().Entries},
	}
}

// CodeRanges implements rules.Holder.
func (t *table) CodeRanges() (ranges []symtab.Segment) {
	for _, s := range t.file.segments {
		if s.kind == segmentLoad && !t.file.isDebugOnly() {
			ranges = append(ranges, symtab.Segment{Address: s.address, Offset: s.offset, Size: s.fileSize, Executable: s.executable})
		}
	}
	return ranges
}

// armTables reads the exception tables of 32-bit ARM. What is damaged has no unwind information.
func (f *file) armTables() *exidx.Table {
	var t exidx.Table
	if s := f.named(".ARM.exidx"); s != nil {
		t.Index, t.IndexAddress = f.content(s).Data, uint32(s.address)
	}
	if s := f.named(".ARM.extab"); s != nil {
		t.Extra, t.ExtraAddress = f.content(s).Data, uint32(s.address)
	}
	return &t
}

// ReadCode implements machine.Code.
func (t *table) ReadCode(address uint64, p []byte) int {
	if t.file.isDebugOnly() {
		return 0
	}
	for _, s := range t.file.segments {
		if within := address - s.address; s.kind == segmentLoad && s.executable && within < s.fileSize {
			n, _ := t.file.ReadAt(p[:min(uint64(len(p)), s.fileSize-within)], int64(s.offset+within)) // A cut file has less code.
			return n
		}
	}
	return 0
}

func (f *file) goTable() *section {
	return cmp.Or(f.named(".gopclntab"), f.named(".data.rel.ro.gopclntab"))
}

// isGo reports whether f holds the Go runtime's table, which an external linker may merge into another section.
func (f *file) isGo() bool {
	return cmp.Or(f.goTable(), f.named(".go.buildinfo")).hasContent() && !f.isDebugOnly() && f.kind != typeRelocatable
}

func (f *file) goBinary(rest symtab.Table) gopclntab.Binary {
	b := gopclntab.Binary{File: f.File, Layout: rest.Layout(), Rest: rest}
	own := f.goTable()
	for i := range f.sections {
		if s := &f.sections[i]; s.flags&flagAlloc != 0 && s.hasContent() {
			loaded := symtab.Segment{Address: s.address, Offset: s.offset, Size: s.size, Executable: s.isCode()}
			if b.Sections = append(b.Sections, loaded); s == own {
				b.Table = loaded
			}
		}
	}
	return b
}
