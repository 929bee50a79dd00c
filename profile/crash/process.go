package crash

import (
	"cmp"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// This file places process addresses in their modules, as far as the text says where those were loaded.
// The resolver infers the rest from the symbols.

// A region is a range of a process that belongs to one file.
type region struct {
	symtab.Mapping
	id symtab.ID
	// kind is RelativeAddress if the region starts with the module, FileOffset if it maps the file from Offset,
	// and ProcessAddress if it is the module's code, at a distance from its start that only the file tells.
	kind profile.AddressKind
	// isRecorded is set once the profile has the region.
	isRecorded bool
}

// memoryMap is /proc/PID/maps or a list of modules, which a program may print with a backtrace of any form.
var memoryMap = form{facts: []fact{mapsLine("r--p"), mapsLine("r-xp"), mapsLine("rwxp"), on("%p - %p %s", listedModule)}}

// mapsLine reads the mappings with these permissions. Only the first of a module and those of its code matter.
func mapsLine(perms string) fact {
	return on("%x-%x "+perms+" %x %x:%x %d %s", func(s *scanner, m match) {
		s.report.addMapping(symtab.Mapping{Start: m.number[0], End: m.number[1], Offset: m.number[2], Perms: perms, Path: m.text[0]})
	})
}

// listedModule reads the range and the name of a whole module, which starts on a page.
func listedModule(s *scanner, m match) {
	module := region{kind: profile.RelativeAddress}
	module.Start, module.End, module.Path = m.number[0], m.number[1], m.text[0]
	if module.Start%smallestPage == 0 && (!strings.ContainsAny(module.Path, blanks) || strings.ContainsAny(module.Path, `/\`)) {
		s.report.addRegion(module)
	}
}

const smallestPage = 4 << 10

func (r *report) addMapping(m symtab.Mapping) {
	if m.Path = strings.TrimSuffix(m.Path, " (deleted)"); !strings.HasPrefix(m.Path, "[") {
		r.addRegion(region{Mapping: m, kind: profile.FileOffset})
	}
}

func (r *report) addRegion(added region) {
	if added.Path != "" && added.Start < added.End {
		r.regions = append(r.regions, added)
	}
}

func (r *report) sortRegions() {
	sort.SliceStable(r.regions, func(a, b int) bool { return r.regions[a].Start < r.regions[b].Start })
}

// regionAt returns the position of the region that holds an address.
func (r *report) regionAt(address uint64) (int, bool) {
	at := sort.Search(len(r.regions), func(i int) bool { return r.regions[i].Start > address }) - 1
	return at, at >= 0 && address < r.regions[at].End
}

// moduleStart returns where the module of a file mapping starts, if a mapping below it shows that.
// Counting from there needs no file offsets, which a debug-only file has lost.
func (r *report) moduleStart(at int) (uint64, bool) {
	const mostSegments = 8
	own := r.regions[at]
	for below := at - 1; below >= max(0, at-mostSegments) && own.Offset != 0; below-- {
		if other := &r.regions[below]; other.Path == own.Path && other.kind == profile.FileOffset && other.Offset == 0 {
			return other.Start, true
		}
	}
	return 0, false
}

// placeInProcess gives a frame with a process address the module and the address that the report tells.
func (r *report) placeInProcess(f *frame) {
	if hasLine(f.known) && f.known[0].flags&profile.GuessedName == 0 {
		// The producer had the symbols. Its addresses for inlined calls need not be real ones.
		f.kind, f.module = profile.NoAddress, profile.Module{}
		return
	}
	facts := r.factsOf(f.module.Path)
	if facts.kind != profile.NoAddress && f.pc >= facts.base {
		f.kind, f.address, f.module.ID = facts.kind, f.pc-facts.base, facts.id
		return
	}
	at, ok := r.regionAt(f.pc)
	if f.isGuessed = !ok; !ok {
		return
	}
	home := &r.regions[at]
	// A frame has the name by which a library was loaded, and a map has that of the file behind any link.
	f.module.Path, f.module.ID = cmp.Or(f.module.Path, home.Path), home.id
	start, hasStart := r.moduleStart(at)
	switch {
	case home.kind == profile.RelativeAddress:
		f.kind, f.address = profile.RelativeAddress, f.pc-home.Start
	case home.kind == profile.ProcessAddress:
		f.region, f.isGuessed = home, true
	case hasStart:
		f.kind, f.address = profile.RelativeAddress, f.pc-start
	default:
		f.kind, f.address, f.region = profile.FileOffset, f.pc-home.Start+home.Offset, home
	}
}

// The functions of the C library that _start calls, and those that call main.
var (
	libcStart  = []string{"__libc_start_main", "__libc_start_main_impl", "__libc_start_main_alias_1", "__libc_start_main_alias_2"}
	mainCaller = []string{"__libc_start_call_main", "(below main)"}
)

// noteStartUp says which function a nameless frame must lie in, where the C library's frames tell.
// That fixes the load address of a program none of whose frames has a name.
func (s *stack) noteStartUp() {
	for i := range s.frames {
		f := &s.frames[i]
		switch {
		case f.kind != profile.ProcessAddress || len(f.known) > 0:
		case i > 0 && s.frames[i-1].isNamed(libcStart...):
			f.within = "_start"
		case i+1 < len(s.frames) && s.frames[i+1].isNamed(mainCaller...):
			f.within = "main"
		}
	}
}
