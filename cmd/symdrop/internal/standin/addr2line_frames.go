package standin

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab/verbatim"
)

// hostArch chooses in a universal binary when nothing else does.
const hostArch = runtime.GOARCH

// A frame is what a tool prints of one function.
type frame struct {
	name, file                  string
	line, column, discriminator uint32
	// hasEmptyFile is set where the symbol table gives a file whose name is empty.
	hasEmptyFile bool

	// Only llvm-symbolizer tells where the function starts.
	startFile, startAddress string
	startLine               uint32
}

// A gnuModule names addresses by the rules of GNU addr2line.
type gnuModule struct {
	*module
	session *session
	is32Bit bool
	// bySection holds the sorted symbols of each section, by its name.
	bySection func() map[string][]symbol
	byName    map[string]uint64
	// names holds the name that was settled on for each function with no linkage name.
	names map[*verbatim.Function]string
}

func newGNUModule(s *session, m *module) *gnuModule {
	g := &gnuModule{module: m, session: s, names: map[*verbatim.Function]string{}}
	g.is32Bit = !strings.Contains(m.binary.Arch, "64") && m.binary.Arch != "s390x" && m.binary.Arch != ""
	g.bySection = sync.OnceValue(g.sortSymbols)
	return g
}

// noFile marks a symbol that follows no file symbol, as a file symbol's name may be empty.
const noFile = "\x00"

func (g *gnuModule) sortSymbols() map[string][]symbol {
	all, sections := g.debug.symbols(), map[string][]symbol{}
	// A global symbol is given a file only in an object of one file, since globals come after all files.
	file, hasSeveralFiles, sawSymbol := noFile, false, false
	for i := range all {
		s := &all[i]
		if s.Type == typeFile {
			file, hasSeveralFiles = s.Name, sawSymbol
			continue
		}
		sawSymbol = true
		if g.mayBeFunction(s) {
			name := ""
			if g.debug.Sections != nil {
				name, s.Size = g.debug.Sections[s.Section].Name, max(s.Size, 1)
			}
			sections[name] = append(sections[name], symbol{s, choose(s.Local || !hasSeveralFiles, file, noFile), -i})
		}
	}
	for _, symbols := range sections {
		sortSymbols(symbols)
	}
	return sections
}

func (g *gnuModule) mayBeFunction(s *verbatim.Symbol) bool {
	isMark := s.Type == typeNone && s.Size == 0 && s.Local && s.Hidden || isMappingSymbol(s.Name, g.binary.Arch)
	return s.Section != 0 && s.Type != typeSection && s.Type != typeObject && s.Type != typeTLS && !isMark
}

// addressOf finds a symbol by its name, mangled or not.
func (g *gnuModule) addressOf(name string) (uint64, bool) {
	if name == "," {
		return 0, false // perf sends this after every address, and it is not worth demangling every symbol for.
	}
	if g.byName == nil {
		g.byName = map[string]uint64{}
		symbols := g.binary.symbols()
		for _, spell := range []func(string) string{demangleAsGNU, strings.Clone} {
			for _, s := range slices.Backward(symbols) {
				g.byName[spell(s.Name)] = s.Address
			}
		}
	}
	addr, ok := g.byName[name]
	return addr, ok && name != ""
}

// symbolAt returns the nearest symbol before an address in its section, however far that is.
func (g *gnuModule) symbolAt(addr uint64) (symbol, bool) {
	if g.binary.Sections == nil {
		s, ok := lastUpTo(g.bySection()[""], addr)
		return s, ok && addr-s.Address < s.Size
	}
	for _, section := range g.binary.Sections {
		if section.Allocated && addr-section.Address < section.Size {
			if s, ok := lastUpTo(g.bySection()[section.Name], addr); ok && s.Address >= section.Address {
				return s, true
			}
		}
	}
	return symbol{}, false
}

// framesIn is frames for an offset in a section. In an object file all sections are at 0, where only .text has DWARF.
func (g *gnuModule) framesIn(section *verbatim.Section, offset uint64) []frame {
	switch {
	case !section.Allocated || offset >= section.Size:
		return nil
	case section.Address != 0 || section.Name == ".text":
		return g.frames(section.Address + offset)
	}
	if s, ok := lastUpTo(g.bySection()[section.Name], offset); ok {
		return []frame{{name: s.Name}}
	}
	return nil
}

// frames returns the inline chain at an address, or nothing if the address is unknown.
func (g *gnuModule) frames(addr uint64) (frames []frame) {
	calls := g.calls(g.session, addr)
	for _, call := range calls {
		frames = append(frames, frame{name: g.nameOf(call.Function), file: joinAsGNU(call.File), line: call.Line, discriminator: call.Discriminator})
	}
	var function *verbatim.Function
	if len(calls) > 0 {
		function = calls[0].Function
	}
	if function != nil && (function.LinkageName != "" || function.Name != "" && hasPlainNames(function.Language) || g.names[function] != "") {
		return frames
	}
	s, ok := g.symbolAt(addr)
	if !ok {
		return frames
	}
	if len(frames) == 0 {
		frames = []frame{{}}
	}
	if frames[0].name = s.Name; frames[0].file == "" && s.file != noFile {
		frames[0].file, frames[0].hasEmptyFile = s.file, s.file == ""
	}
	if function != nil {
		// addr2line asks the symbols only once for a function, and keeps the answer only if it starts there.
		g.names[function] = choose(s.Address == function.Start, s.Name, function.Name)
	}
	return frames
}

func (g *gnuModule) nameOf(function *verbatim.Function) string {
	if function == nil {
		return ""
	}
	return cmp.Or(g.names[function], function.LinkageName, function.Name)
}

// hasPlainNames tells the languages whose names are not mangled, such as C, by their DW_LANG numbers.
func hasPlainNames(language uint64) bool {
	return slices.Contains([]uint64{0x01, 0x02, 0x05, 0x06, 0x07, 0x09, 0x0c, 0x0f, 0x12, 0x1d, 0x8001}, language)
}

func joinAsGNU(p verbatim.Path) string {
	path := p.Name
	for _, directory := range []string{p.Directory, p.CompilationDirectory} {
		if path != "" && directory != "" && !isAbsolute(path) {
			path = directory + "/" + path
		}
	}
	return path
}
