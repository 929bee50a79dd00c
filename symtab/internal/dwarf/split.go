package dwarf

// A contribution is where one unit's data starts in each section of a .dwp package.
type contribution struct{ info, abbrev, strOffsets, rnglists, locations uint64 }

// withEntries returns the unit that has u's functions: its split half if it is a skeleton and that
// can be found, or else u, in which clang may have left a summary of the inlined calls.
func (t *table) withEntries(u *unit) *unit { return t.withEntriesFrom("", u) }

// withEntriesFrom is withEntries with a directory that the split file's name counts from.
func (t *table) withEntriesFrom(directory string, u *unit) *unit {
	if u.split != nil {
		return u.split
	}
	if !u.root.has(atDwoName) || u.file.Split == nil {
		return u
	}
	u.split = u
	u.file.Split(joinPath(directory, u.text(u.root.get(atDwoName))), func(f *File) bool {
		if t.splitFiles[f] == nil {
			t.splitFiles[f] = newReader(f, &t.effort)
		}
		split := t.splitFiles[f].splitUnit(u.dwoID)
		if split != nil {
			u.split, split.home = split, u
		}
		return split != nil
	})
	return u.split
}

// splitUnit returns the unit with this id in a .dwo or .dwp file, or nil.
func (r *reader) splitUnit(id uint64) *unit {
	if r.sections[secUnitIndex].size > 0 {
		part, found := r.findContribution(id)
		u := &unit{reader: r, start: part.info}
		if !found || !r.ok(u.parse(part)) || u.dwoID != id {
			return nil
		}
		return u
	}
	for position := 0; r.spend(1); position++ {
		offset, more := r.unitStart(position)
		if !more {
			break
		}
		if u := r.unitAt(offset); u != nil && u.root.role == roleUnit && u.dwoID == id {
			return u
		}
	}
	return nil
}

// findContribution looks id up in a package's hash table of units (DWARF 5, section 7.3.5.3).
func (r *reader) findContribution(id uint64) (part contribution, found bool) {
	const headerSize = 16
	sound := true
	read := func(offset uint64, size uint8) uint64 {
		number, err := r.sections[secUnitIndex].uint(offset, size)
		sound = sound && r.ok(err) && r.spend(1)
		return number
	}
	isVersion5, columns, slots := read(0, 2) == 5, read(4, 4), read(12, 4)
	rowNumbers, columnIDs := headerSize+8*slots, headerSize+12*slots
	var row uint64
	for slot, tries := id, slots; tries > 0 && sound && !found; slot, tries = slot+(id>>32|1), tries-1 {
		slot &= slots - 1
		if row = read(rowNumbers+4*slot, 4); row == 0 {
			break
		}
		found = read(headerSize+8*slot, 8) == id
	}
	for column := uint64(0); column < columns && found && sound; column++ {
		switch kind, offset := read(columnIDs+4*column, 4), read(columnIDs+4*(row*columns+column), 4); {
		case kind == 1:
			part.info = offset
		case kind == 3:
			part.abbrev = offset
		case kind == 5:
			part.locations = offset
		case kind == 6:
			part.strOffsets = offset
		case kind == 8 && isVersion5:
			part.rnglists = offset
		}
	}
	return part, found && sound
}
