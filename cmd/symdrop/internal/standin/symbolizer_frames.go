package standin

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab/pdb"
	"github.com/symdrop/symdrop/symtab/pe"
	"github.com/symdrop/symdrop/symtab/verbatim"
)

// An llvmModule names addresses by the rules of llvm-symbolizer.
type llvmModule struct {
	*module
	// base is added to each address.
	base    uint64
	symbols func() []symbol
}

func (z *symbolizer) newModule(m *module) *llvmModule {
	l := &llvmModule{module: m, symbols: sync.OnceValue(func() []symbol { return z.sortSymbols(m) })}
	if z.relative && m.binary.Format == pe.Format.Name {
		l.base = m.binary.table.Layout().Base
	}
	return l
}

// sortSymbols lists the symbols of code and data, which outrank the names in DWARF but not those in a PDB file.
// An ELF binary's own are taken, even if it is stripped and its debug file has more.
func (z *symbolizer) sortSymbols(m *module) []symbol {
	if m.debug.Format == pdb.Format.Name {
		return nil
	}
	all := choose(m.binary.Symbols != nil, m.binary, m.debug).symbols()
	symbols, file := make([]symbol, 0, len(all)), ""
	for i := range all {
		switch s := &all[i]; {
		case s.Type == typeFile:
			file = s.Name
		case s.Section == 0 || s.Type > typeFunction && s.Type != typeIndirect || isMappingSymbol(s.Name, m.binary.Arch):
		default:
			if z.untag {
				s.Address = uint64(int64(s.Address<<8) >> 8) // A kernel's addresses keep their high bits.
			}
			symbols = append(symbols, symbol{s, choose(s.Local, file, ""), i})
		}
	}
	sortSymbols(symbols)
	return symbols
}

// symbolAt returns the symbol that holds an address. One with no size reaches to the next.
func (m *llvmModule) symbolAt(addr uint64) (symbol, bool) {
	s, ok := lastUpTo(m.symbols(), addr)
	return s, ok && (s.Size == 0 || addr-s.Address < s.Size)
}

func (z *symbolizer) data(m *llvmModule, addr uint64) verbatim.Symbol {
	if m != nil {
		if s, ok := m.symbolAt(addr + m.base); ok {
			return verbatim.Symbol{Name: z.spell(s.Name), Address: s.Address, Size: s.Size}
		}
	}
	return verbatim.Symbol{}
}

// frames returns at least one frame, unless the module could not be opened.
func (z *symbolizer) frames(m *llvmModule, addr uint64) (frames []frame) {
	if m == nil {
		return nil
	}
	addr += m.base
	for _, call := range m.calls(z.session, addr) {
		frames = append(frames, z.frameOf(call))
	}
	if len(frames) == 0 {
		frames = []frame{{}}
	}
	// Without inlined calls, the LLVM style gives the innermost line under the symbol's name.
	if !z.inlines && z.style != "GNU" {
		frames = frames[:1]
	}
	outer := &frames[len(frames)-1]
	if s, ok := m.symbolAt(addr); ok && z.functions != "none" && z.functions != "short" {
		outer.name, outer.startAddress, outer.file = s.Name, hex(s.Address), cmp.Or(outer.file, s.file)
	}
	if !z.inlines {
		frames = frames[:1]
	}
	for i := range frames {
		frames[i].name = z.spell(frames[i].name)
	}
	return frames
}

func (z *symbolizer) frameOf(call verbatim.Call) frame {
	f := frame{file: z.join(call.File), line: call.Line, column: call.Column, discriminator: call.Discriminator}
	function := call.Function
	if function == nil {
		return f
	}
	if z.functions != "none" {
		f.name = choose(z.functions == "short", function.Name, cmp.Or(function.LinkageName, function.Name))
	}
	if z.verbose || z.style == "JSON" {
		f.startFile, f.startLine, f.startAddress = z.join(function.File), function.Line, choose(function.HasLowPC, hex(function.Start), "")
	}
	return f
}

func (z *symbolizer) join(p verbatim.Path) string {
	switch {
	case z.paths == "base":
		return baseName(p.Name)
	case z.paths == "relative" && p.InFirstDirectory:
		return p.Name
	case z.paths == "relative":
		p.CompilationDirectory = ""
	}
	path := p.Name
	for _, directory := range []string{p.Directory, p.CompilationDirectory} {
		if path != "" && directory != "" && !isAbsolute(path) {
			path = strings.TrimSuffix(directory, "/") + "/" + path
		}
	}
	return path
}

func hex(n uint64) string { return "0x" + strconv.FormatUint(n, 16) }
