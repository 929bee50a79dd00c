package dwarf

import (
	"slices"

	"github.com/symdrop/symdrop/symtab"
)

// A batch is one call of Lookup. Its locations start as the symbol table's answers.
type batch struct {
	*table
	addrs     []uint64
	locations []symtab.Location
	states    []addressState
	// unlisted counts the addresses in that state.
	unlisted int

	// positions tells where in addrs each address of the current search is.
	positions []int
	search    search
	namer     namer
	// callers[i] is scope i as a frame, less its file and line; it is filled in on first need.
	callers []symtab.Frame
	// frames is the unused rest of the block from which chains are cut.
	frames []symtab.Frame
	// definedInUnit tells which of the names at an address the unit with its code defines as functions.
	definedInUnit map[namedStart]bool
}

type addressState uint8

const (
	// settled addresses are answered, or lie outside the code.
	settled addressState = iota
	// listed addresses lie in a unit whose ranges were known at the start; unlisted ones do not.
	listed
	unlisted
)

func newBatch(t *table, addrs []uint64, locations []symtab.Location) *batch {
	b := &batch{table: t, addrs: addrs, locations: locations, states: make([]addressState, len(addrs)), definedInUnit: map[namedStart]bool{}}
	b.search.code = &t.code
	b.namer = namer{&b.search, map[origin]symtab.Frame{}}
	for i, addr := range addrs {
		if t.code.contains(addr) {
			b.states[i] = unlisted
			b.unlisted++
		}
	}
	for _, ranges := range t.coverage {
		for _, i := range b.unsettledIn(ranges) {
			b.setState(i, listed)
		}
	}
	return b
}

func (b *batch) setState(i int, state addressState) {
	if b.states[i] == unlisted {
		b.unlisted--
	}
	b.states[i] = state
}

// unsettledIn returns, ascending, the positions of the addresses in ranges that have no answer yet.
func (b *batch) unsettledIn(ranges []Range) []int {
	b.positions = b.positions[:0]
	for _, r := range ranges {
		from, to := within(b.addrs, r)
		if !b.spend(to - from) {
			break
		}
		for i := from; i < to; i++ {
			if b.states[i] != settled {
				b.positions = append(b.positions, i)
			}
		}
	}
	slices.Sort(b.positions)
	b.positions = slices.Compact(b.positions)
	return b.positions
}

// resolve visits the units in file order. Every unit that used an inline function or template
// may describe its code, and the first is the one whose copy the linker kept.
func (b *batch) resolve() {
	for offset, ranges := range b.covered(func() bool { return b.unlisted > 0 }) {
		if len(b.unsettledIn(ranges)) == 0 {
			continue
		}
		b.main.sections[secInfo].passed(offset)
		if u := b.main.unitAt(offset); u != nil {
			b.resolveIn(u)
		}
	}
}

func (b *batch) resolveIn(u *unit) {
	s := &b.search
	s.addrs = s.addrs[:0]
	for _, i := range b.positions {
		s.addrs = append(s.addrs, b.addrs[i])
	}
	s.reset()
	if b.lines.open(u) {
		u.sections[secLine].passed(u.root.get(atStmtList).number)
		s.matchLines(&b.lines)
	}
	if u = b.withEntries(u); u.load(&b.spare) {
		defer u.unload()
		if s.matchScopes(u, false); s.missesFunction() {
			s.matchScopes(u, true)
		}
	}
	b.namer.reset()
	b.callers = append(b.callers[:0], make([]symtab.Frame, len(s.scopes))...)
	for j, i := range b.positions {
		if h := &s.hits[j]; (h.scope != 0 || h.hasLine) && b.answer(&b.locations[i], h) {
			b.setState(i, settled)
		}
	}
	b.noteFoldsIn(u)
}

// answer improves on what the symbol table said of an address, and reports whether it could.
func (b *batch) answer(location *symtab.Location, h *hit) bool {
	scopes := b.search.scopes
	if h.scope == 0 && len(location.Frames) == 0 && h.row.line == 0 || !b.spend(int(scopes[h.scope].depth)) {
		return false
	}
	chain := b.newChain(int(scopes[h.scope].depth) + 1)
	file, line := "", h.row.line
	if h.hasLine {
		file = b.lines.path(uint64(h.row.file))
	}
	for i, id := 0, h.scope; i < len(chain); i, id = i+1, scopes[id].parent {
		chain[i] = b.frameOf(id)
		chain[i].File, chain[i].Line = file, line
		if i+1 < len(chain) {
			file, line = b.lines.path(scopes[id].callFile), scopes[id].callLine
		}
	}
	if outer := &chain[len(chain)-1]; outer.Name == "" && len(location.Frames) > 0 {
		outer.Name = location.Frames[0].Name
	}
	if location.Frames = chain; h.scope != 0 {
		location.Start, location.Size = h.piece.Start, h.piece.End-h.piece.Start
	}
	return true
}

func (b *batch) frameOf(id uint32) symtab.Frame {
	if s := &b.search.scopes[id]; id != 0 && b.callers[id].Name == "" {
		if s.parent == 0 {
			b.callers[id] = b.namer.function(s)
		} else {
			b.callers[id] = b.namer.inlined(s)
		}
	}
	return b.callers[id]
}

func (b *batch) newChain(length int) []symtab.Frame {
	if length > len(b.frames) {
		b.frames = make([]symtab.Frame, max(length, min(2*len(b.addrs), 4096)))
	}
	chain := b.frames[:length:length]
	b.frames = b.frames[length:]
	return chain
}
