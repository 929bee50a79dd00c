package pdb

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
	"github.com/symdrop/symdrop/symtab/internal/coff"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// The kinds of symbol record.
const (
	symThunk             = 0x1102
	symPublic            = 0x110e
	symLocalProcedure    = 0x110f
	symGlobalProcedure   = 0x1110
	symSeparatedCode     = 0x1132
	symLocalProcedureID  = 0x1146
	symGlobalProcedureID = 0x1147
	symInlineSite        = 0x114d
	symInlineSiteEnd     = 0x114e
	symInlineSite2       = 0x115d
)

// A reader lists the procedures of all object files, and decodes the rest of one only when it is hit.
type reader struct {
	*database
	sections   []coff.Section
	modules    []moduleStream
	procedures []procedure
	fileNames  func() (string, error)
	types      *typeNames
	budget     decode.NameBudget

	lineTables map[int]*lineTable
	cachedSize uint64

	name  string
	spans bodies.Spans
}

// A procedure is a range of code and where its records lie.
type procedure struct {
	start, size uint64
	module      int
	// The nested records, inline sites among them, are those from first up to end.
	first, end uint32
	// signature is a type index or, with hasID, an id index.
	signature uint32
	hasID     bool
}

func newReader(d *database, sections []coff.Section) *reader {
	return &reader{
		database: d, sections: sections, fileNames: sync.OnceValues(d.readFileNames),
		types: newTypeNames(d), budget: decode.NewNameBudget(d.stream(debugStream).file), lineTables: map[int]*lineTable{},
	}
}

// nextRecord splits off one record: a length, a kind and the content.
func nextRecord(b *decode.Buffer) (kind uint16, content decode.Buffer) {
	data := b.Bytes(uint64(b.U16()))
	content = decode.Buffer{Name: b.Name, Origin: b.Origin + uint64(b.Pos-len(data)), Data: data, Err: b.Err}
	return content.U16(), content
}

func (r *reader) Functions(builder *symtab.IndexBuilder) error {
	var err error
	r.modules, err = r.readModules()
	for i := range r.modules {
		err = cmp.Or(err, r.addProcedures(builder, i))
	}
	slices.SortStableFunc(r.procedures, func(a, b procedure) int { return cmp.Compare(a.start, b.start) })
	return cmp.Or(err, r.addPublics(builder), r.addEnds(builder))
}

func (r *reader) addProcedures(builder *symtab.IndexBuilder, module int) error {
	const signatureSize = 4
	m := r.modules[module]
	b := m.read(0, m.symbols.size, "an object file's symbols")
	b.Bytes(uint64(min(signatureSize, b.Left())))
	var owner procedure
	var ownerName []byte
	for b.Left() > 0 {
		kind, record := nextRecord(b)
		p := procedure{module: module}
		var name []byte
		var isCode bool
		switch kind {
		case symLocalProcedure, symGlobalProcedure, symLocalProcedureID, symGlobalProcedureID:
			name, isCode = r.readProcedure(&record, &p)
			p.first, p.hasID = uint32(b.Pos), kind >= symLocalProcedureID
			if p.first < owner.end { // No record may belong to two procedures, or each would be read many times.
				p.end = 0
			} else {
				owner, ownerName = p, name
			}
		case symThunk:
			record.Bytes(12)
			p.start, isCode = r.readAddress(&record)
			p.size, _ = uint64(record.U16()), record.U8()
			name = record.CString()
		case symSeparatedCode: // Rarely run code, moved away from the procedure whose record it follows.
			record.Bytes(8)
			size, _, offset, ownerOffset, section := record.U32(), record.U32(), record.U32(), record.U32(), record.U16()
			ownerStart, _ := coff.CodeAddress(r.sections, record.U16(), ownerOffset)
			p.start, isCode = coff.CodeAddress(r.sections, section, offset)
			p.size, p.signature, p.hasID, name = uint64(size), owner.signature, owner.hasID, ownerName
			isCode = isCode && ownerStart == owner.start
		}
		if err := cmp.Or(record.Err, r.budget.Spend(name)); err != nil {
			return err
		}
		if isCode && p.size > 0 {
			r.procedures = append(r.procedures, p)
			builder.Add(name, p.start, p.size, scopeOf(kind))
		}
	}
	return b.Err
}

func scopeOf(kind uint16) symtab.Kind {
	if kind == symGlobalProcedure || kind == symGlobalProcedureID {
		return symtab.Public
	}
	return symtab.Private
}

func (r *reader) readAddress(b *decode.Buffer) (address uint64, isCode bool) {
	offset, section := b.U32(), b.U16()
	return coff.CodeAddress(r.sections, section, offset)
}

func (r *reader) readProcedure(b *decode.Buffer, p *procedure) (name []byte, isCode bool) {
	_, p.end, _, p.size = b.U32(), b.U32(), b.U32(), uint64(b.U32())
	b.Bytes(8) // Where the prologue ends and the epilogue starts.
	p.signature = b.U32()
	p.start, isCode = r.readAddress(b)
	b.U8()
	return b.CString(), isCode
}

// firstAfter returns the position of the first procedure that starts above address.
func (r *reader) firstAfter(address uint64) int {
	return sort.Search(len(r.procedures), func(i int) bool { return r.procedures[i].start > address })
}

// addPublics adds the linker's names for the code that no procedure covers.
func (r *reader) addPublics(builder *symtab.IndexBuilder) error {
	const codeOrFunction = 3
	b := r.stream(uint32(r.recordStream)).readAll("the public symbols")
	for b.Left() > 0 {
		kind, record := nextRecord(b)
		if kind != symPublic {
			continue
		}
		flags := record.U32()
		address, isCode := r.readAddress(&record)
		name := record.CString()
		after := r.firstAfter(address)
		switch {
		case record.Err != nil:
			return record.Err
		case !isCode, after > 0 && address-r.procedures[after-1].start < r.procedures[after-1].size:
		// Assembly routines have no flags either, but then they have no C++ name.
		case flags&codeOrFunction == 0 && bytes.HasPrefix(name, []byte("?")):
			builder.End(address)
		default:
			builder.Add(coff.Undecorate(name, r.arch), address, symtab.Unsized, symtab.Public)
		}
	}
	return b.Err
}

// addEnds ends each public symbol with the piece of a section that its object file gave,
// which for most compilers is just that function.
func (r *reader) addEnds(builder *symtab.IndexBuilder) error {
	for _, s := range r.sections {
		builder.End(s.Address + s.Size)
	}
	const longEntries = 0xeffe0000 + 20140516
	b := r.readPart(r.contributions, "the section contributions")
	rest := uint64(16)
	if b.Left() > 0 && b.U32() == longEntries {
		rest += 4
	}
	for b.Left() > 0 {
		section, _, offset, size := b.U16(), b.U16(), b.U32(), b.U32()
		if start, isCode := coff.CodeAddress(r.sections, section, offset); isCode {
			builder.End(start + uint64(size))
		}
		b.Bytes(rest)
	}
	return b.Err
}
