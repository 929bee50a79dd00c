package pdb

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/coff"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// The streams that have fixed numbers.
const (
	infoStream  = 1
	typeStream  = 2
	debugStream = 3 // DBI
	idStream    = 4
	noStream    = 0xffff
)

const infoHeaderSize, debugHeaderSize = 28, 64

// A database is a PDB's directory and the headers of its info and debug streams.
type database struct {
	streams []stream
	id      symtab.ID
	arch    string
	// stripped is set for a PDB that has only public symbols.
	stripped     bool
	recordStream uint16
	// These are parts of the debug stream.
	modules, contributions, extraStreams part
}

type part struct{ offset, size uint64 }

// stream returns an empty stream for a number that has none.
func (d *database) stream(number uint32) stream {
	if uint64(number) >= uint64(len(d.streams)) {
		return stream{}
	}
	return d.streams[number]
}

func (d *database) readPart(p part, name string) *decode.Buffer {
	return d.stream(debugStream).read(p.offset, p.size, name)
}

func readDatabase(f input.File) (*database, error) {
	streams, err := readStreams(f)
	if err != nil {
		return nil, err
	}
	d := &database{streams: streams}
	if d.stream(debugStream).size == 0 {
		return nil, errors.New("it holds only types, as a compiler's vc140.pdb does; add the PDB that the linker wrote")
	}
	info := d.stream(infoStream).read(0, infoHeaderSize, "the info stream")
	info.MoveTo(8)
	infoAge, guid := info.U32(), info.Bytes(16)

	b := d.readPart(part{0, debugHeaderSize}, "the debug stream's header")
	b.MoveTo(8)
	// Tools that edit a PDB raise the info stream's age. The binary records the debug stream's.
	d.id = coff.ID(guid, cmp.Or(b.U32(), infoAge))
	b.MoveTo(20)
	d.recordStream, _ = b.U16(), b.U16()
	d.modules = part{debugHeaderSize, uint64(b.U32())}
	d.contributions = part{d.modules.offset + d.modules.size, uint64(b.U32())}
	between := uint64(b.U32()) + uint64(b.U32()) + uint64(b.U32()) // The section map, source files and type servers.
	b.U32()
	d.extraStreams.size = uint64(b.U32())
	d.extraStreams.offset = d.contributions.offset + d.contributions.size + between + uint64(b.U32())
	const privateSymbolsStripped = 2
	d.stripped, d.arch = b.U16()&privateSymbolsStripped != 0, coff.Arch(b.U16())
	return d, cmp.Or(info.Err, b.Err)
}

// readSections returns the copy of the binary's section table, and whether a tool moved the code after linking.
func (d *database) readSections() (sections []coff.Section, rearranged bool, err error) {
	const addressMapPosition, sectionsPosition = 3, 5
	b := d.readPart(d.extraStreams, "the list of extra streams")
	b.MoveTo(2 * addressMapPosition)
	rearranged = d.stream(uint32(b.U16())).size > 0
	b.MoveTo(2 * sectionsPosition)
	table := d.stream(uint32(b.U16())).readAll("the section table")
	if sections = coff.ReadSections(table.Data); len(sections) == 0 {
		return nil, false, cmp.Or(b.Err, table.Err, errors.New("it has no section table"))
	}
	return sections, rearranged, b.Err
}

// A moduleStream holds one object file's symbol records and then its line information.
type moduleStream struct {
	stream
	symbols, lines part
}

func (d *database) readModules() ([]moduleStream, error) {
	b := d.readPart(d.modules, "the list of object files")
	var modules []moduleStream
	seen := map[uint16]bool{noStream: true}
	for b.Left() > 0 {
		b.Bytes(34)
		number, symbols, oldLines, lines := b.U16(), uint64(b.U32()), uint64(b.U32()), uint64(b.U32())
		b.Bytes(16)
		b.CString() // The object file's name, and then its library's.
		b.CString()
		align(b)
		if b.Err == nil && !seen[number] {
			seen[number] = true
			modules = append(modules, moduleStream{d.stream(uint32(number)), part{0, symbols}, part{symbols + oldLines, lines}})
		}
	}
	return modules, b.Err
}

func align(b *decode.Buffer) { b.Bytes(uint64(min(-b.Pos&3, b.Left()))) }

// readFileNames returns the text of the stream called /names, which the info stream finds by a hash table.
func (d *database) readFileNames() (string, error) {
	b := d.stream(infoStream).readAll("the info stream")
	b.MoveTo(infoHeaderSize)
	names := b.Bytes(uint64(b.U32()))
	count, _ := b.U32(), b.U32()
	b.Bytes(4 * uint64(b.U32())) // The buckets in use, and then the deleted ones.
	b.Bytes(4 * uint64(b.U32()))
	for ; count > 0 && b.Err == nil; count-- {
		if at, number := uint64(b.U32()), b.U32(); at < uint64(len(names)) && bytes.HasPrefix(names[at:], []byte("/names\x00")) {
			table := d.stream(number).readAll("the table of file names")
			table.MoveTo(8)
			text := table.Bytes(uint64(table.U32()))
			return string(text), table.Err
		}
	}
	return "", b.Err
}
