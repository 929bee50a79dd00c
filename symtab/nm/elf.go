package nm

import (
	"bytes"
	"slices"

	"github.com/symdrop/symdrop/symtab"
)

// elfRules are for listings of ELF files, and of any other that is not Mach-O.
type elfRules struct{ *part }

func (p *part) elfTable(moduleNames []string) *table {
	if p.hasThumbBits() {
		for i, s := range p.symbols {
			if s.isCode() {
				p.symbols[i].address &^= 1
			}
		}
		p.symbols = sortByAddress(p.symbols)
	}
	if !p.sized && !slices.ContainsFunc(p.symbols, func(s symbol) bool { return s.letter == 't' }) {
		p.doubts = append(p.doubts, "it has neither sizes nor local functions, so any local function takes the name of "+
			"the exported one before it. List the unstripped file, or add -S.")
	}
	return &table{rules: elfRules{p}, layout: p.layout(moduleNames), symbols: p.symbols}
}

func (r elfRules) isFunction(s symbol) bool {
	return s.isCode() && (s.size > 0 || !isAssemblers(r.name(s)))
}

func (r elfRules) add(builder *symtab.IndexBuilder, symbols []symbol, limit uint64) {
	builder.End(limit)
	var sizedEnd uint64
	for len(symbols) > 0 {
		count, next := 1, limit
		for count < len(symbols) && symbols[count].address == symbols[0].address {
			count++
		}
		if count < len(symbols) {
			next = symbols[count].address
		}
		r.sizeStartUpCode(symbols[:count], next)
		sizedEnd = r.addAliases(builder, symbols[:count], sizedEnd)
		symbols = symbols[count:]
	}
}

// sizeStartUpCode keeps _init and _fini, which are a few instructions with no stated size, from
// giving their names to the PLT that follows one of them and has no symbols.
func (p *part) sizeStartUpCode(aliases []symbol, next uint64) {
	for i, s := range aliases {
		switch name := p.name(s); {
		case s.size > 0:
		case string(name) == "_init":
			aliases[i].size = uint32(min(next-s.address, 0x20))
		case string(name) == "_fini":
			aliases[i].size = uint32(min(next-s.address, 0x10))
		}
	}
}

// addAliases adds the symbols at one address. sizedEnd is the furthest end of a function
// with a stated size; it returns the new one.
func (p *part) addAliases(builder *symtab.IndexBuilder, aliases []symbol, sizedEnd uint64) uint64 {
	address := aliases[0].address
	inside, isData := address < sizedEnd, false
	for _, s := range aliases {
		isData = isData || !s.isCode()
	}
	if isData && !inside {
		builder.End(address)
	}
	if len(aliases) > 1 { // Of malloc and __libc_malloc, people know the first.
		slices.SortStableFunc(aliases, func(a, b symbol) int { return underscores(p.name(a)) - underscores(p.name(b)) })
	}
	for _, s := range aliases {
		name := p.name(s)
		switch {
		case !s.isCode():
		case s.size > 0:
			builder.Add(withoutVersion(name), address, uint64(s.size), s.kind())
			sizedEnd = max(sizedEnd, address+uint64(s.size))
		case isAssemblers(name):
		case isBoundary(name):
			builder.End(address)
		case isData && s.letter|0x20 == 'w': // W is any weak symbol of no stated type, such as data_start.
		case inside:
			builder.Add(name, address, symtab.Unsized, symtab.Label)
			builder.End(sizedEnd)
		default:
			builder.Add(withoutVersion(name), address, symtab.Unsized, s.kind())
		}
	}
	return sizedEnd
}

func underscores(name []byte) int { return len(name) - len(bytes.TrimLeft(name, "_")) }

// isAssemblers reports whether name is one that only the assembler needed.
func isAssemblers(name []byte) bool {
	return isMappingSymbol(name) || len(name) > 1 && name[0] == '.' && name[1] == 'L'
}

// isMappingSymbol reports whether name only tells disassemblers what follows: $a, $t.1, $d or $x.
func isMappingSymbol(name []byte) bool {
	return len(name) >= 2 && name[0] == '$' && bytes.IndexByte([]byte("atdx"), name[1]) >= 0 &&
		(len(name) == 2 || name[2] == '.' || bytes.HasPrefix(name, []byte("$xrv")))
}

// isBoundary reports whether name is a section's, or one that the linker puts at an end of the text.
func isBoundary(name []byte) bool {
	switch string(name) {
	case "etext", "_etext", "__etext", "runtime.text", "runtime.etext", ".init", ".fini", ".plt", ".plt.got", ".plt.sec":
		return true
	}
	return len(name) >= 5 && string(name[:5]) == ".text"
}

// withoutVersion drops the version from memcpy@@GLIBC_2.14, but leaves foo@plt and Windows' _foo@8 and ?foo@@YAXXZ.
func withoutVersion(name []byte) []byte {
	at := bytes.IndexByte(name, '@')
	if at <= 0 || at == len(name)-1 || name[0] == '?' || isDigit(name[at+1]) || string(name[at:]) == "@plt" ||
		bytes.ContainsAny(name[at:], " /()") {
		return name
	}
	return name[:at]
}

// hasThumbBits reports whether odd addresses mark Thumb functions. An nm that knows ARM clears
// that bit; one built for another machine prints it. ARM functions are aligned to 4 bytes.
func (p *part) hasThumbBits() bool {
	if p.wide {
		return false
	}
	odd, even := 0, 0
	for _, s := range p.symbols {
		switch {
		case !s.isCode():
		case s.address&1 == 1:
			odd++
		case s.address&2 != 0 && !p.arm:
			return false
		default:
			even++
		}
	}
	return odd > 0 && (p.arm || odd > even)
}
