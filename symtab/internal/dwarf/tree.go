package dwarf

import (
	"cmp"
	"slices"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A tree holds what has been read of one unit's entries in full. Lookups never make one.
type tree struct {
	shapes  map[uint64]shape
	entries map[uint64]*Entry
	// branches lists the entries that have children, by offset.
	branches []branch
}

// A shape is an abbreviation with all of its attributes.
type shape struct {
	tag         Tag
	hasChildren bool
	fields      []field
}

type field struct {
	name Attr
	value
	// block holds the bytes of a block, an expression or a 16-byte constant.
	block []byte
}

// A branch is the extent of an entry together with its children.
type branch struct {
	start, end uint64
	// parent is a position in the same list, or -1.
	parent int
}

func (u *unit) readTree() *tree {
	if u.tree == nil {
		u.tree = &tree{entries: map[uint64]*Entry{}}
		u.ok(u.sections[secAbbrev].decode(u.abbrevStart, u.readShapes))
	}
	return u.tree
}

func (u *unit) readShapes(b *decode.Buffer) {
	u.tree.shapes = map[uint64]shape{}
	for code := b.ULEB(); code != 0; code = b.ULEB() {
		s := shape{tag: Tag(b.ULEB()), hasChildren: b.U8() != 0}
		for u.spend(8) {
			f := field{name: Attr(b.ULEB()), value: value{form: form(min(b.ULEB(), 0xffff))}}
			if f.name == 0 && f.form == 0 {
				break
			}
			if f.form == formImplicitConst {
				f.number = uint64(b.SLEB())
			}
			s.fields = append(s.fields, f)
		}
		u.tree.shapes[code] = s
	}
}

// read returns the entry at r. It is nil for the null entry that ends a list of children, and on damage.
func (r reference) read() *Entry {
	u := r.unit
	if u == nil || r.offset < u.first || r.offset >= u.end || !u.spend(1) {
		return nil
	}
	t := u.readTree()
	e, known := t.entries[r.offset]
	if !known {
		if !u.ok(u.sections[secInfo].decode(r.offset, func(b *decode.Buffer) { e = u.readFullEntry(b) })) {
			return nil
		}
		t.entries[r.offset] = e
	}
	return e
}

func (u *unit) readFullEntry(b *decode.Buffer) *Entry {
	code := b.ULEB()
	s, known := u.tree.shapes[code]
	if code != 0 && !known {
		b.Failf("abbreviation %d is not defined", code)
	}
	if !known || !u.spend(8*len(s.fields)) {
		return nil
	}
	e := &Entry{reference: reference{u, b.Origin}, shape: s}
	e.fields = slices.Clone(s.fields)
	for i := range e.fields {
		f := &e.fields[i]
		if size, isBlock := blockSize(b, f.form); isBlock {
			f.block = append([]byte{}, b.Bytes(size)...)
			u.spend(len(f.block))
		} else if f.form != formImplicitConst {
			f.value = u.readValue(b, f.form)
		}
	}
	e.next = b.Origin + uint64(b.Pos)
	return e
}

func blockSize(b *decode.Buffer, f form) (size uint64, isBlock bool) {
	switch f {
	case formExprloc, formBlock:
		return b.ULEB(), true
	case formBlock1:
		return b.Uint(1), true
	case formBlock2:
		return b.Uint(2), true
	case formBlock4:
		return b.Uint(4), true
	}
	return 16, f == formData16
}

// branches outlines the unit in one pass. Entries tell neither their parent nor, with clang, their end.
func (u *unit) branches() []branch {
	t := u.readTree()
	if t.branches != nil || !u.load(new([]byte)) {
		return t.branches
	}
	defer u.unload()
	var e entry
	b, open := u.entries(), -1
	for t.branches = []branch{}; b.Left() > 0; u.skipData(&b, roleNone) {
		switch isEntry := u.readEntry(&b, &e); {
		case isEntry && e.hasChildren:
			t.branches = append(t.branches, branch{e.offset, u.end, open})
			open = len(t.branches) - 1
		case !isEntry && open >= 0 && b.Err == nil:
			t.branches[open].end, open = b.Origin+uint64(b.Pos), t.branches[open].parent
		}
	}
	u.ok(b.Err)
	return t.branches
}

// branchFrom returns the position of the first branch that starts at or after e, and whether that is e.
func (e *Entry) branchFrom() (int, bool) {
	return slices.BinarySearchFunc(e.unit.branches(), e.offset, func(b branch, offset uint64) int { return cmp.Compare(b.start, offset) })
}

// Children returns the entries directly below e.
func (e *Entry) Children() []*Entry {
	if e == nil || !e.hasChildren {
		return nil
	}
	if u := e.unit; e.children == nil {
		for child := (reference{u, e.next}).read(); child != nil; child = (reference{u, child.end()}).read() {
			e.children = append(e.children, child)
		}
	}
	if !e.unit.spend(len(e.children)) {
		e.children = nil // It may be incomplete.
	}
	return e.children
}

// end returns the offset after e and all that is below it.
func (e *Entry) end() uint64 {
	if !e.hasChildren {
		return e.next
	}
	if at, found := e.branchFrom(); found {
		return e.unit.tree.branches[at].end
	}
	return e.unit.end
}

// Parent returns the entry that holds e, or nil.
func (e *Entry) Parent() *Entry {
	if e == nil {
		return nil
	}
	at, _ := e.branchFrom()
	branches := e.unit.tree.branches
	for at--; at >= 0 && e.unit.spend(1); at = branches[at].parent {
		if e.offset < branches[at].end {
			return reference{e.unit, branches[at].start}.read()
		}
	}
	return nil
}
