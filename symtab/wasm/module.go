package wasm

import (
	"fmt"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
)

// A module is where a file's sections lie.
type module struct {
	file                          input.File
	imports, exports, code, names section
	debug                         dwarf.File

	buildID []byte
	// ownName is the module's name in its name section, and debugFile the URL of its separate DWARF.
	ownName, debugFile string
}

// A section is the range of a section's content, less the name of a custom one.
type section struct{ offset, size uint64 }

const (
	customSection = 0
	importSection = 2
	exportSection = 7
	codeSection   = 10

	// maxSections is far above what any tool writes; each costs a read.
	maxSections = 10_000
)

func (m *module) read(s section, name string) *decode.Buffer {
	data, err := decode.Range(m.file, s.offset, s.size, name)
	return &decode.Buffer{Name: name, Origin: s.offset, Data: data, Err: err}
}

func readName(b *decode.Buffer) []byte { return b.Bytes(b.ULEB()) }

// readModule returns, with an error, the sections before the damage.
func readModule(f input.File) (*module, error) {
	const enough = 1024 // For a section's header and the short content of those that name things.
	m, fileSize := &module{file: f}, uint64(f.Size)
	b := m.read(section{0, 8}, "the header")
	b.U32()
	if version := b.U32(); version != 1 {
		b.Failf("version %#x is not that of a core module; extract the modules of a component first", version)
	}
	for offset, count := uint64(8), 0; offset < fileSize && b.Err == nil; count++ {
		if count == maxSections {
			return m, fmt.Errorf("the sections are %w of 10,000", input.ErrLimit)
		}
		b = m.read(section{offset, min(enough, fileSize-offset)}, "the section")
		id, size := b.U8(), b.ULEB()
		s := section{offset + uint64(b.Pos), size}
		if size > fileSize-s.offset {
			b.Failf("it has %d of its %d bytes, so the file is cut short", fileSize-s.offset, size)
		}
		if b.Err == nil {
			m.addSection(id, s, decode.Buffer{Data: b.Bytes(min(size, uint64(b.Left())))})
		}
		offset = s.offset + size
	}
	return m, b.Err
}

// addSection takes a section and the start of its content.
func (m *module) addSection(id byte, s section, start decode.Buffer) {
	switch id {
	case importSection:
		m.imports = s
	case exportSection:
		m.exports = s
	case codeSection:
		// The section starts with a count, so address 0 is never code. Linkers put discarded functions there.
		m.code, m.debug.Code = s, []dwarf.Range{{Start: 1, End: s.size}}
	case customSection:
		name := string(readName(&start))
		s = section{s.offset + uint64(start.Pos), s.size - uint64(start.Pos)}
		switch name {
		case "name":
			if m.names = s; start.U8() == moduleNameSubsection {
				start.ULEB()
				m.ownName = string(readName(&start))
			}
		case "build_id":
			m.buildID = readName(&start)
		case "external_debug_info":
			m.debugFile = string(readName(&start))
		default:
			m.debug.Add(name, dwarf.Section{File: m.file, Offset: s.offset, Size: s.size})
		}
	}
}
