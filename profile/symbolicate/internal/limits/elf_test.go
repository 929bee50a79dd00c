package limits

import (
	"debug/elf"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

type section struct {
	name    string
	kind    elf.SectionType
	flags   elf.SectionFlag
	content string
}

const textAt, textSize = 0x1000, 16

// elfOf returns a synthetic library with these sections after its .text. Each links to the next.
func elfOf(sections ...section) input.File {
	const headerSize = 64
	text := section{".text", elf.SHT_PROGBITS, elf.SHF_ALLOC | elf.SHF_EXECINSTR, strings.Repeat("\x90", textSize)}
	sections = append(append([]section{{}, text}, sections...), section{kind: elf.SHT_STRTAB})
	var headers, contents, names string
	for i, s := range sections {
		nameAt := len(names)
		if names += s.name + "\x00"; i == len(sections)-1 {
			s.content = names
		}
		headers += little(elf.Section64{
			Name: uint32(nameAt), Type: uint32(s.kind), Flags: uint64(s.flags), Addr: textAt,
			Off: uint64(headerSize + len(contents)), Size: uint64(len(s.content)), Link: uint32(i + 1),
		})
		contents += s.content
	}
	return input.Bytes("demo.so", []byte(elfHeader(headerSize+len(contents), len(sections))+contents+headers))
}

func elfHeader(sectionsAt, sections int) string {
	return little(elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: 1,
		Shoff: uint64(sectionsAt), Ehsize: 64, Shentsize: 64, Shnum: uint16(sections), Shstrndx: uint16(sections - 1),
	})
}

// withDWARF adds the abbreviations that nestedCalls uses, each with a low and a high address, and a line table.
func withDWARF(info section) input.File {
	const bounds = "\x01\x11\x01\x12\x0b\x00\x00"
	const unit, function, inlined = "\x01\x11" + bounds, "\x02\x2e" + bounds, "\x03\x1d" + bounds
	return elfOf(info, section{".debug_abbrev", elf.SHT_PROGBITS, 0, unit + function + inlined + "\x00"}, section{".debug_line", elf.SHT_PROGBITS, 0, "\x00"})
}

// nestedCalls returns a DWARF 4 unit whose one function has calls inlined this deep.
func nestedCalls(depth int) input.File {
	entry := func(abbreviation uint8) string { return little(abbreviation, textAt, uint8(textSize)) }
	body := little(uint16(4), uint32(0), uint8(8)) + entry(1) + entry(2) + strings.Repeat(entry(3), depth) + strings.Repeat("\x00", 2+depth)
	return withDWARF(section{".debug_info", elf.SHT_PROGBITS, 0, little(uint32(len(body))) + body})
}

func TestELFName(t *testing.T) {
	function := little(elf.Sym64{Name: 1, Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: 1, Value: textAt, Size: textSize})
	named := func(count, length int) input.File {
		return elfOf(
			section{".symtab", elf.SHT_SYMTAB, 0, little(elf.Sym64{}) + strings.Repeat(function, count)},
			section{".strtab", elf.SHT_STRTAB, 0, "\x00" + strings.Repeat("x", length) + "\x00"})
	}
	capped(t, "one", smallCap, func(t *testing.T) { refused(t, named(1, symtab.MaxName+1), "1 MiB", 8*miB) })
	capped(t, "shared by all", smallCap, func(t *testing.T) { refused(t, named(10_000, symtab.MaxName), "16 times", 8*miB) })
}

func TestCompressedSection(t *testing.T) {
	stating := func(size uint64, content string) input.File {
		header := little(elf.Chdr64{Type: uint32(elf.COMPRESS_ZSTD), Size: size})
		return withDWARF(section{".debug_info", elf.SHT_PROGBITS, elf.SHF_COMPRESSED, header + content})
	}
	zeros := string(packed(strings.Repeat("\x00", 4*miB)))
	capped(t, "size", smallCap, func(t *testing.T) {
		refused(t, stating(4*giB+1, strings.Repeat(zeros, 8*miB/len(zeros))), "4 GiB", miB)
	})
	capped(t, "ratio", smallCap, func(t *testing.T) { refused(t, stating(2*giB, strings.Repeat(zeros, 512)), "4 GiB and 1032 to 1", miB) })
	capped(t, "MiniDebugInfo", 4*giB, func(t *testing.T) {
		refused(t, elfOf(section{".gnu_debugdata", elf.SHT_PROGBITS, 0, strings.Repeat(zeros, 4096)}), "1 GiB", 8*miB)
	})
}
