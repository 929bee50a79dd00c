package symbolicate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// A binding turns the frames of one module into the addresses that its table takes.
type binding struct {
	files *combined
	table symtab.Table
	// placed is set when the module's reader made the table, which then takes process addresses.
	placed bool
	base   uint64
	thumb  bool
	// segments turn file offsets into addresses. With relativeAreOffsets they do so for
	// relative addresses too.
	segments           []symtab.Segment
	relativeAreOffsets bool
	// slide is how far above link-time addresses the process's lie, if hasSlide.
	slide    uint64
	hasSlide bool
	// loadings serve in its place where the slide had to be inferred.
	loadings loadings
	symbols  map[profile.StringID]uint64
	// learned has the kinds of address that the above were worked out for.
	learned [profile.Key + 1]bool
	notes   []string
}

// bind gives a binding with no table to a module that has none.
func (r *resolver) bind(id profile.ModuleID, m match, frames []profile.FrameID) *binding {
	module, files := r.P.Modules[id], r.session.combine(m.used)
	b := &binding{files: files, base: files.layout.Base, thumb: cmp.Or(files.arch(), module.Arch) == "arm"}
	if module.Place != nil {
		b.place(module)
	} else if len(m.used) > 0 {
		b.table = files
		b.learn(r.P, id, frames)
	}
	if b.table != nil {
		r.bindings[id] = b
	}
	return b
}

// bindingOf serves queries, which may reach a module that had no frames. It returns nil for one with no table.
func (r *resolver) bindingOf(id profile.ModuleID) *binding {
	if r.bindings[id] == nil {
		r.bind(id, r.session.match(r.P.Modules[id], true), nil)
	}
	return r.bindings[id]
}

func (b *binding) allNotes() []string { return append(b.files.notes(), b.notes...) }

func (b *binding) notef(format string, args ...any) {
	b.notes = addNote(b.notes, fmt.Sprintf(format, args...))
}

func (b *binding) place(module profile.Module) {
	var tables []symtab.Table
	for _, part := range b.files.parts {
		tables = append(tables, part)
	}
	var err error
	b.placed, b.base, b.hasSlide = true, 0, true
	b.table, err = guard(func() (symtab.Table, error) {
		return module.Place(tables, func(message string) { b.notef("%s", message) }), nil
	})
	if err != nil {
		b.notef("The symbols could not be placed: %v.", err)
	}
}

// learn works out whatever the kinds of address among frames need.
func (b *binding) learn(p *profile.Profile, id profile.ModuleID, frames []profile.FrameID) {
	var addresses [profile.Key + 1][]uint64
	wanted := map[string]profile.StringID{}
	for _, frameID := range frames {
		frame := p.Frames[frameID]
		b.learned[frame.Kind] = true
		addresses[frame.Kind] = append(addresses[frame.Kind], stepBack(frame, frame.Address))
		if frame.Kind == profile.SymbolOffset {
			wanted[p.Strings[frame.Symbol]] = frame.Symbol
		}
	}
	mappings := mappingsOf(p, id)
	b.segments = b.files.layout.Segments
	if offsets := addresses[profile.FileOffset]; len(offsets) > 0 {
		b.layOut(offsets, mappings)
	}
	if relative := addresses[profile.RelativeAddress]; len(relative) > 0 && p.Modules[id].MaybeOffsets {
		b.checkForOffsets(relative)
	}
	if len(wanted) > 0 {
		b.findSymbols(wanted)
	}
	if process := addresses[profile.ProcessAddress]; len(process) > 0 {
		b.findSlide(p, frames, process, mappings)
	}
}

func mappingsOf(p *profile.Profile, id profile.ModuleID) []profile.Mapping {
	var mappings []profile.Mapping
	for _, space := range p.Spaces {
		for _, mapping := range space.Mappings {
			if mapping.Module == id {
				mappings = append(mappings, mapping)
			}
		}
	}
	return mappings
}

// findSymbols looks up the functions that frames count from. It leaves out a name that two
// functions have with equal right.
func (b *binding) findSymbols(wanted map[string]profile.StringID) {
	type finding struct {
		symtab.Symbol
		clash bool
	}
	// Several linkage names can read alike, as a constructor's variants do.
	spellings := map[string][]profile.StringID{}
	for name, id := range wanted {
		for _, spelling := range []string{name, symtab.Demangle(name)} {
			spellings[spelling] = appendNew(spellings[spelling], id)
		}
	}
	findings := map[profile.StringID]finding{}
	index, _ := b.table.Symbols() // Damage is among the table's notes.
	for symbol := range index.All() {
		name, _, _ := strings.Cut(symbol.Name, "@")
		if strings.HasSuffix(symbol.Name, "@plt") {
			continue
		}
		for _, id := range spellings[name] {
			if earlier, seen := findings[id]; !seen || symbol.Kind < earlier.Kind {
				findings[id] = finding{Symbol: symbol}
			} else if symbol.Kind == earlier.Kind && symbol.Start != earlier.Start {
				findings[id] = finding{Symbol: earlier.Symbol, clash: true}
			}
		}
	}
	b.symbols = map[profile.StringID]uint64{}
	for id, found := range findings {
		if !found.clash {
			b.symbols[id] = found.Start
		}
	}
}

// findSlide serves frames that are process addresses in a known module.
func (b *binding) findSlide(p *profile.Profile, frames []profile.FrameID, addresses []uint64, mappings []profile.Mapping) {
	for _, mapping := range mappings {
		// The kernel moves at each boot. Its mapping names a symbol and gives its address as the offset.
		if _, anchor, _ := strings.Cut(mapping.Path, "]"); anchor != "" && mapping.Kind == profile.ProcessAddress {
			b.findSymbols(map[string]profile.StringID{anchor: 0})
			start, ok := b.symbols[0]
			if b.slide, b.hasSlide = cmp.Or(mapping.Offset, mapping.Start)-start, ok; !ok {
				b.notef("The file has no symbol %s, by which to find where the kernel was loaded.", anchor)
			}
			return
		}
	}
	// A program that is not position-independent runs where it was linked.
	const lowestKernelAddress = 1 << 63
	b.hasSlide = b.base != 0 && b.base < lowestKernelAddress && b.outsideCode(addresses, 0) == 0
	if b.hasSlide {
		return
	}
	var all bool
	if b.loadings, all = b.inferLoadings(p, frames); all {
		b.notef("The recording does not say where this module was loaded. It was put at the only place that fits its addresses and names.")
	} else {
		b.notef("The recording does not say where this module was loaded. Add a copy of /proc/PID/maps, " +
			"or print the recording with `perf script --show-mmap-events`.")
	}
}

// address returns the address at which the table is asked about a frame.
func (b *binding) address(frame profile.Frame) (uint64, bool) {
	addr := frame.Address
	if frame.Kind == profile.SymbolOffset {
		start, ok := b.symbols[frame.Symbol]
		if !ok {
			return 0, false
		}
		addr += start
	}
	if b.thumb {
		addr &^= 1
	}
	addr = stepBack(frame, addr)
	switch entries := b.files.layout.Entries; {
	case b.placed:
		return addr, true
	case frame.Kind == profile.ProcessAddress && b.hasSlide:
		return addr - b.slide, true
	case frame.Kind == profile.ProcessAddress:
		return b.loadings.linkAddress(addr)
	case frame.Kind == profile.FileOffset, frame.Kind == profile.RelativeAddress && b.relativeAreOffsets:
		return addressOfOffset(b.segments, addr)
	case frame.Kind == profile.RelativeAddress:
		return addr + b.base, true
	case frame.Kind == profile.WasmFunction && addr < uint64(len(entries)):
		return entries[addr], entries[addr] != symtab.NoEntry
	}
	return addr, frame.Kind == profile.LinkAddress || frame.Kind == profile.SymbolOffset
}
