package dwarf

import "github.com/symdrop/symdrop/symtab/internal/decode"

// The types of unit in DWARF 5 whose headers differ.
const (
	unitType         = 2
	unitSkeleton     = 4
	unitSplitCompile = 5
	unitSplitType    = 6
)

const languageAssembler = 0x8001

// A unit is the header and root entry of one compilation unit.
type unit struct {
	*reader
	encoding
	// start is the offset of the header, first that of the root entry.
	start, first, end uint64
	abbrevs           *abbrevTable
	root              entry
	dwoID             uint64
	// home is the unit in the binary, which has the addresses and lines: for a split unit its
	// skeleton, otherwise the unit itself.
	home *unit
	// split is a skeleton's other half, once found.
	split *unit
	// part locates a split unit's share of a package's sections.
	part contribution
	// body holds the entries while the unit is being searched.
	body []byte
	// abbrevStart is the offset of the abbreviations, and tree is nil until an Entry is asked for.
	abbrevStart uint64
	tree        *tree
}

func (u *unit) parse(part contribution) error {
	u.home, u.part = u, part
	info := &u.sections[secInfo]
	start, end, offsetSize, err := info.record(u.start)
	if err != nil {
		return err
	}
	const longestHeader = 28
	b := info.buffer(start, min(end-start, longestHeader), &info.scratch)
	u.end, u.offsetSize = end, offsetSize
	abbrevOffset := u.parseHeader(&b)
	if u.first = start + uint64(b.Pos); b.Err != nil {
		return b.Err
	}
	u.abbrevStart = part.abbrev + abbrevOffset
	if u.abbrevs, err = u.abbrevsAt(u.abbrevStart, u.encoding); err != nil {
		return err
	}
	if u.first < u.end {
		err = u.entryAt(u.first, &u.root)
	}
	if u.root.has(atDwoID) {
		u.dwoID = u.root.get(atDwoID).number
	}
	return err
}

func (u *unit) parseHeader(b *decode.Buffer) (abbrevOffset uint64) {
	switch u.version = b.U16(); u.version {
	case 2, 3, 4:
		abbrevOffset, u.addrSize = b.Uint(int(u.offsetSize)), b.U8()
	case 5:
		kind := b.U8()
		u.addrSize, abbrevOffset = b.U8(), b.Uint(int(u.offsetSize))
		switch kind {
		case unitSkeleton, unitSplitCompile:
			u.dwoID = b.U64()
		case unitType, unitSplitType:
			b.Bytes(8 + uint64(u.offsetSize))
		}
	default:
		b.Failf("DWARF version %d is not one of 2 to 5", u.version)
	}
	if u.addrSize < 1 || u.addrSize > 8 {
		b.Failf("addresses of %d bytes are not supported", u.addrSize)
	}
	return abbrevOffset
}

// entryAt reads the entry at a section offset. A null entry has no attributes.
func (u *unit) entryAt(offset uint64, e *entry) error {
	e.abbrev = abbrev{}
	if u.body != nil {
		b := u.entries()
		b.MoveTo(offset - u.first)
		u.readEntry(&b, e)
		u.spend(b.Pos - int(offset-u.first))
		return b.Err
	}
	return u.sections[secInfo].decode(offset, func(b *decode.Buffer) {
		size := len(b.Data)
		if u.readEntry(b, e); b.Err == nil {
			size = b.Pos
		}
		u.spend(size)
	})
}

// load reads the unit's entries, into spare if they must be copied. They stay until unload.
func (u *unit) load(spare *[]byte) bool {
	if u.root.role != roleUnit || !u.root.hasChildren || !u.spend(int(u.end-u.first)) {
		return false
	}
	var err error
	u.body, err = u.sections[secInfo].read(u.first, u.end-u.first, spare)
	return u.ok(err)
}

func (u *unit) unload() { u.body = nil }

// entries returns a decoder of a loaded unit, placed at its root.
func (u *unit) entries() decode.Buffer {
	return decode.Buffer{Name: sectionNames[secInfo], Origin: u.first, Data: u.body, BigEndian: u.file.BigEndian}
}

// address returns the value of an address attribute.
func (u *unit) address(v value) uint64 {
	switch v.form {
	case 0, formAddr:
		return v.number
	case formAddrxOffset:
		return u.indexedAddress(v.number>>32) + v.number&0xffffffff
	}
	return u.indexedAddress(v.number)
}

// tombstone is an address at which there is never code.
const tombstone = ^uint64(0)

func (u *unit) indexedAddress(index uint64) uint64 {
	offset := u.home.root.get(atAddrBase).number + index*uint64(u.addrSize)
	address, err := u.home.sections[secAddr].uint(offset, u.addrSize)
	if !u.ok(err) {
		return tombstone
	}
	return address
}

// text returns the value of a string attribute of an entry, or "" if it cannot be had.
func (u *unit) text(v value) string { return u.textIn(secInfo, v) }

// textIn is text for a value that was read from any section.
func (u *unit) textIn(id sectionID, v value) string {
	from := u.reader
	switch v.form {
	case formString:
	case formStrp:
		id = secStr
	case formLineStrp:
		id = secLineStr
	case formStrpSup, formGNUStrpAlt:
		id, from = secStr, u.supplementary()
	case formStrx, formStrx1, formStrx2, formStrx3, formStrx4, formGNUStrIndex:
		offset, err := u.sections[secStrOffsets].uint(u.strOffsetsBase()+v.number*uint64(u.offsetSize), u.offsetSize)
		if !u.ok(err) {
			return ""
		}
		id, v.number = secStr, offset
	default:
		return ""
	}
	if from == nil || !u.spend(1) {
		return ""
	}
	text, err := from.sections[id].text(v.number)
	u.spend(len(text))
	u.ok(err)
	return text
}

func (u *unit) strOffsetsBase() uint64 {
	if u.home != u && u.version >= 5 {
		return u.part.strOffsets + 2*uint64(u.offsetSize) // Past the table's header.
	}
	return u.part.strOffsets + u.root.get(atStrOffsetsBase).number
}

// A reference is where an entry lies. The zero reference is nowhere.
type reference struct {
	unit   *unit
	offset uint64
}

// follow returns the entry that a reference attribute points to.
func (u *unit) follow(v value) reference {
	from := u.reader
	switch {
	case v.form.isLocalReference():
		return reference{u, u.start + v.number}
	case v.form == formRefAddr && v.number >= u.start && v.number < u.end:
		return reference{u, v.number}
	case v.form == formGNURefAlt || v.form == formRefSup4 || v.form == formRefSup8:
		from = u.supplementary()
	case v.form != formRefAddr:
		from = nil
	}
	if from == nil {
		return reference{}
	}
	target := from.unitHolding(v.number)
	if target == nil {
		return reference{}
	}
	if u.home != u && from == u.reader {
		target.home = u.home // With LTO, the units of one .dwo file refer to each other.
	}
	return reference{target, v.number}
}
