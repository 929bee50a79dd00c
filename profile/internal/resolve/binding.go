package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/live"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A binding turns the recorded addresses of one module into those that its table takes.
type binding struct {
	files *locate.Table
	// table is nil when nothing names the module's code.
	table symtab.Table
	// live is set when table was made from the module's LiveSymbols, and so takes process addresses.
	live bool
	// base is the table's address for the start of the module.
	base uint64
	// arch is nil when the architecture is unknown.
	arch *machine.Arch

	// segments turn file offsets into link-time addresses. With relativeAreOffsets they do so for
	// relative addresses too.
	segments           []symtab.Segment
	relativeAreOffsets bool
	// slide is the load bias, if hasSlide: a process address less its link-time address.
	slide    uint64
	hasSlide bool
	// inferredSlides holds one load bias per process, for a module whose load address was not recorded.
	inferredSlides inferredSlides
	// crashBiases holds the same for each process of a crash text.
	crashBiases map[profile.SpaceID]inferredSlides
	// symbols has the start of each function that a SymbolOffset frame counts from.
	symbols map[profile.StringID]uint64
	// numbered has the functions that frames name by index, for a table that knows nothing of offsets.
	numbered map[profile.StringID]uint64
	// prepared records the address kinds for which the fields above are already computed.
	prepared [profile.ScriptPlace + 1]bool
	notes    []string
}

// bind returns the binding of a module to its files, prepared for the kinds of address among frames.
func bind(p *profile.Profile, id profile.ModuleID, frames []profile.FrameID, files *locate.Table) *binding {
	module := p.Modules[id]
	b := &binding{files: files, base: files.Layout().Base, arch: machine.Named(cmp.Or(files.Arch(), module.Arch))}
	if module.Live != nil {
		b.bindLive(module)
	} else if !files.IsEmpty() {
		b.table = files
		b.prepare(p, id, frames)
	}
	return b
}

func (b *binding) allNotes() []string { return append(b.files.Notes(), b.notes...) }

func (b *binding) notef(format string, args ...any) {
	b.notes = lists.AppendNotes(b.notes, fmt.Sprintf(format, args...))
}

func (b *binding) bindLive(module profile.Module) {
	var err error
	b.live, b.base, b.hasSlide = true, 0, true
	b.table, err = guard.Call(func() (symtab.Table, error) {
		return live.Table(module, b.files.Split(), func(message string) { b.notef("%s", message) }), nil
	})
	if err != nil {
		b.notef("The symbols could not be placed: %v.", err)
	}
}

// prepare computes the segments, symbols or load bias that the kinds of address among frames need.
func (b *binding) prepare(p *profile.Profile, id profile.ModuleID, frames []profile.FrameID) {
	var addresses [profile.ScriptPlace + 1][]uint64
	wanted := map[string]profile.StringID{}
	for _, frameID := range frames {
		frame := p.Frames[frameID]
		b.prepared[frame.Kind] = true
		addresses[frame.Kind] = append(addresses[frame.Kind], stepBack(frame))
		if frame.Kind == profile.SymbolOffset {
			wanted[p.Strings[frame.Symbol]] = frame.Symbol
		}
	}
	mappings := MappingsOf(p, id)
	b.segments = b.files.Layout().Segments
	if len(b.segments) == 0 && len(b.files.Layout().Entries) > 0 {
		b.findNumbered(p, frames)
	} else if offsets := addresses[profile.FileOffset]; len(offsets) > 0 {
		b.layOut(offsets, mappings)
	}
	if relative := addresses[profile.RelativeAddress]; len(relative) > 0 && p.Modules[id].MaybeOffsets {
		b.checkForOffsets(relative)
	}
	if len(wanted) > 0 {
		b.findSymbols(wanted)
	}
	if slices.ContainsFunc(frames, func(id profile.FrameID) bool { return needsBias(p.Frames[id]) }) {
		b.inferCrashBiases(p, frames)
	} else if process := addresses[profile.ProcessAddress]; len(process) > 0 {
		b.findSlide(p, frames, process, mappings)
	}
}

// MappingsOf returns the mappings of a module in all address spaces.
func MappingsOf(p *profile.Profile, id profile.ModuleID) []profile.Mapping {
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
// functions of the same binding (both global, or both local) share.
func (b *binding) findSymbols(wanted map[string]profile.StringID) {
	type finding struct {
		symtab.Symbol
		clash bool
	}
	// Several linkage names can read alike, as a constructor's variants do.
	spellings := map[string][]profile.StringID{}
	for name, id := range wanted {
		for _, spelling := range []string{name, symtab.Demangle(name)} {
			spellings[spelling] = lists.AppendNew(spellings[spelling], id)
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

// findNumbered looks up the WebAssembly functions whose indices frames have besides their offsets.
func (b *binding) findNumbered(p *profile.Profile, frames []profile.FrameID) {
	entries := b.files.Layout().Entries
	b.numbered = map[profile.StringID]uint64{}
	for _, id := range frames {
		symbol := p.Frames[id].Symbol
		if index, err := strconv.Atoi(p.Strings[symbol]); err == nil && index >= 0 && index < len(entries) {
			b.numbered[symbol] = entries[index]
		}
	}
}

// findSlide finds the load bias, for frames that are process addresses in a known module.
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
	if b.inferredSlides, all = b.inferSlides(p, frames); all {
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
	addr = b.arch.Instruction(addr, frame.Return)
	switch entries := b.files.Layout().Entries; {
	case b.live:
		return addr, true
	case frame.Kind == profile.ProcessAddress && b.crashBiases != nil:
		return b.crashBiases[frame.Space].linkAddress(addr)
	case frame.Kind == profile.FileOffset && frame.Symbol != 0 && b.numbered != nil:
		addr, ok := b.numbered[frame.Symbol]
		return addr, ok
	case frame.Kind == profile.ProcessAddress && b.hasSlide:
		return addr - b.slide, true
	case frame.Kind == profile.ProcessAddress:
		return b.inferredSlides.linkAddress(addr)
	case frame.Kind == profile.FileOffset, frame.Kind == profile.RelativeAddress && b.relativeAreOffsets:
		return symtab.Layout{Segments: b.segments}.Address(addr)
	case frame.Kind == profile.RelativeAddress:
		return addr + b.base, true
	case frame.Kind == profile.WasmFunction && addr < uint64(len(entries)):
		return entries[addr], entries[addr] != symtab.NoEntry
	}
	return addr, frame.Kind == profile.LinkAddress || frame.Kind == profile.SymbolOffset
}
